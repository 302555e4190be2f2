// Package controlplane runs etcd, kube-apiserver, kube-controller-manager and
// kube-scheduler, on loopback or on the network of a real node.
package controlplane

import (
	"context"
	"net/netip"
	"path/filepath"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// ControlPlane is a running etcd and API server, and perhaps a controller manager and a scheduler.
type ControlPlane struct {
	group    *process.Group
	programs binaries.Paths
	pods     *PodNetwork
	gangs    bool
	address  netip.AddrPort
	admin    *rest.Config
	client   kubernetes.Interface

	etcd              *embed.Etcd
	store             *clientv3.Client
	apiServer         *process.Process
	controllerManager *process.Process
	scheduler         *process.Process
}

// Options choose what a control plane has.
type Options struct {
	// Pods is nil unless the cluster runs real ones.
	Pods *PodNetwork
	// Gangs turns on PodGroups in all three programs, which must be of Kubernetes 1.37.
	Gangs bool
}

// Start returns once the API server is ready.
func Start(ctx context.Context, group *process.Group, programs binaries.Paths, o Options) (_ *ControlPlane, err error) {
	c := &ControlPlane{group: group, programs: programs, pods: o.Pods, gangs: o.Gangs}
	if c.address, err = c.chooseAddress(ctx); err != nil {
		return nil, err
	}
	if err := c.writeCredentials(); err != nil {
		return nil, err
	}
	if c.client, err = kubernetes.NewForConfig(c.admin); err != nil {
		return nil, err
	}
	if c.etcd, err = startEtcd(ctx, c.file("etcd")); err != nil {
		return nil, err
	}
	c.store = v3client.New(c.etcd.Server)
	if err := c.startAPIServer(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Config returns an administrator's connection, with no rate limit.
func (c *ControlPlane) Config() *rest.Config { return rest.CopyConfig(c.admin) }

// Kubeconfig returns the path of the administrator's kubeconfig.
func (c *ControlPlane) Kubeconfig() string { return c.file(kubeconfigFile) }

// Store returns a view of etcd's changes.
func (c *ControlPlane) Store() clientv3.Watcher { return c.store }

// Revision returns etcd's revision, which is the resource version of the
// latest change to any object.
func (c *ControlPlane) Revision() int64 { return c.etcd.Server.KV().Rev() }

// Close stops everything. The data is thrown away, so nothing ends gracefully.
func (c *ControlPlane) Close() {
	for _, p := range []*process.Process{c.scheduler, c.controllerManager, c.apiServer} {
		if p != nil {
			p.Kill()
		}
	}
	_ = c.store.Close() // An in-process client reports only its own cancellation.
	c.etcd.Close()
}

// featureFlags returns the flags that all three programs must agree on.
func (c *ControlPlane) featureFlags() []string {
	if !c.gangs {
		return nil
	}
	return []string{"--feature-gates=GenericWorkload=true"}
}

func (c *ControlPlane) file(name string) string { return filepath.Join(c.group.Dir(), name) }
