// Package sandbox runs a real Kubernetes cluster on loopback, without Docker
// or root. Only its nodes and OpenKruise are simulated. As root on Linux, it
// can have a real node instead.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sirupsen/logrus"
	routegroupv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	"github.com/stackshift-io/stackshift/e2e/sandbox/router"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
	"github.com/stackshift-io/stackshift/pkg/client/clientset/versioned"
)

// Options choose what a cluster has. The zero value suits most tests.
type Options struct {
	// APIServerOnly leaves out the controller manager, the nodes, Kruise and the
	// router, so that nothing but the caller and its daemons writes.
	APIServerOnly bool
	// Scheduler has kube-scheduler place the pods. Without it all go to one node, whatever they ask for.
	Scheduler bool
	// Gangs is Scheduler with Kubernetes' own gang scheduling. Only the build from source has that, so it is used
	// whatever STACKSHIFT_KUBERNETES says. It does not go with RealNode.
	Gangs bool
	// RealNode runs the pods as containers, on one node with the scheduler. Only a process that
	// RunWithRealNode has started may ask for it, and only once.
	RealNode bool
	// Autoscaling runs the HPA controller, as RealNode does too. Short of
	// StartExternalMetrics it has no metrics, so it only enforces each HPA's bounds.
	Autoscaling bool
	// EditCRDs gets the default CRDs and returns those to install.
	EditCRDs func(CRDs) (CRDs, error)
	// Progress is told about downloads and builds of Kubernetes.
	Progress io.Writer
}

// Cluster is a running sandbox. Its clients are an administrator's.
type Cluster struct {
	*controlplane.ControlPlane
	*manifest.Applier

	Kube    kubernetes.Interface
	Zalando versioned.Interface
	Dynamic dynamic.Interface
	// Router is nil with APIServerOnly.
	Router *router.Router
	// Node is nil without RealNode.
	Node *realnode.Node

	repository string
	group      *process.Group
	nodes      *nodes.Nodes
	kruise     *kruise.Controller
	building   sync.Mutex

	monitoring sync.Mutex
	prometheus string
}

// Start returns a ready cluster with no daemon. ctx bounds only the start.
func Start(ctx context.Context, o Options) (_ *Cluster, err error) {
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	find := binaries.Find
	if o.Gangs {
		find, o.Scheduler = binaries.FromSource, true
	}
	if o.RealNode {
		if err := realnode.Enter(); err != nil {
			return nil, err
		}
	}
	programs, err := find(ctx, o.Progress)
	if err != nil {
		return nil, err
	}
	c := new(Cluster)
	if c.repository, err = moduleDir(ctx, productModule); err != nil {
		return nil, err
	}
	if c.group, err = process.NewGroup(); err != nil {
		return nil, err
	}
	if err := c.start(ctx, programs, o); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, programs binaries.Paths, o Options) (err error) {
	plane := controlplane.Options{Pods: o.podNetwork(), Gangs: o.Gangs}
	if c.ControlPlane, err = controlplane.Start(ctx, c.group, programs, plane); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	if err := c.installCRDs(ctx, o.EditCRDs); err != nil {
		return fmt.Errorf("install CRDs: %w", err)
	}
	if o.APIServerOnly {
		return nil
	}
	if err := c.StartControllerManager(ctx, o.Autoscaling || o.RealNode); err != nil {
		return err
	}
	if o.Scheduler || o.RealNode {
		if err := c.StartScheduler(ctx); err != nil {
			return err
		}
	}
	if c.kruise, err = kruise.Start(ctx, c.Kube, c.Dynamic); err != nil {
		return err
	}
	if o.RealNode {
		return c.startRealNode(ctx)
	}
	if c.nodes, err = nodes.Start(ctx, c.Kube, !o.Scheduler); err != nil {
		return err
	}
	c.Router, err = router.Start(ctx, router.Options{Config: c.Config(), Revision: c.Revision, Resolve: c.nodes.Resolve})
	return err
}

func (c *Cluster) connect() (err error) {
	if c.Kube, err = kubernetes.NewForConfig(c.Config()); err != nil {
		return err
	}
	if c.Zalando, err = versioned.NewForConfig(c.Config()); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config()); err != nil {
		return err
	}
	c.Applier, err = manifest.NewApplier(c.Config())
	return err
}

func (c *Cluster) installCRDs(ctx context.Context, edit func(CRDs) (CRDs, error)) error {
	crds, err := c.defaultCRDs(ctx)
	if err == nil && edit != nil {
		crds, err = edit(crds)
	}
	if err != nil {
		return err
	}
	return c.Apply(ctx, "", crds...)
}

// Dir returns a directory that is removed with the cluster. It holds the logs.
func (c *Cluster) Dir() string { return c.group.Dir() }

// Target describes a request for host to the cluster's router.
func (c *Cluster) Target(host string) load.Target {
	return load.Target{Router: c.Router.Address(), Host: host}
}

// Received returns how many requests for a path have reached the pods of a
// version, whether or not a client got their answer. Only simulated pods count them.
func (c *Cluster) Received(namespace, version, path string) int {
	return c.nodes.Received(namespace, version, path)
}

// AddNodes registers more simulated nodes. Only Options.Scheduler puts pods on them.
func (c *Cluster) AddNodes(ctx context.Context, pool nodes.Pool) error { return c.nodes.Add(ctx, pool) }

// Record starts recording every change in a namespace, or in all if it is empty.
// CloneSets, ScaledObjects, VirtualServices and the PodGroups of CRDs are unstructured.
func (c *Cluster) Record(namespace string) *history.Recorder {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(kubescheme.AddToScheme, zv1.AddToScheme, routegroupv1.AddToScheme, gwv1.Install)
	utilruntime.Must(kinds.AddToScheme(scheme))
	scheme.AddKnownTypeWithName(kruise.Kind, &unstructured.Unstructured{})
	scheme.AddKnownTypeWithName(virtualServiceKind(), &unstructured.Unstructured{})
	for _, kind := range podGroupKinds() {
		scheme.AddKnownTypeWithName(kind, &unstructured.Unstructured{})
	}
	scaledObject := schema.GroupVersionKind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}
	scheme.AddKnownTypeWithName(scaledObject, &unstructured.Unstructured{})
	return history.Record(c.ControlPlane, scheme, namespace)
}

// Close stops everything, daemons included, and removes the cluster's files.
func (c *Cluster) Close() error {
	if c.Router != nil {
		c.Router.Close()
	}
	if c.kruise != nil {
		c.kruise.Close()
	}
	if c.nodes != nil {
		c.nodes.Close()
	}
	if c.Node != nil {
		c.Node.Close()
	}
	if c.ControlPlane != nil {
		c.ControlPlane.Close()
	}
	return c.group.Close()
}

// LogTo redirects what Skipper and client-go log, for the whole process. Call
// it before Start.
func LogTo(w io.Writer) {
	logrus.SetOutput(w)
	logrus.SetLevel(logrus.WarnLevel)
	klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(w))))
}
