package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
)

// A site's directory holds these, so that another process can use it.
const (
	userFile       = "bench-user.kubeconfig"
	controllerFile = "bench-controller.kubeconfig"
	storeFile      = "bench-etcd.url"
)

// Site is an API server that nothing writes to but the benchmark and the controller that it runs.
type Site struct {
	*sandbox.Cluster
}

// StartSite returns an empty site. The caller closes it.
func StartSite(ctx context.Context, shape fleet.Shape, progress io.Writer) (*Site, error) {
	options := sandbox.Options{APIServerOnly: true, Progress: progress}
	if shape.HTTPRoutes {
		options.EditCRDs = sandbox.WithGatewayCRDs(ctx, "httproutes")
	}
	cluster, err := sandbox.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	site := &Site{cluster}
	if err := site.writeConnections(ctx); err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	return site, nil
}

func (s *Site) writeConnections(ctx context.Context) error {
	rules, err := s.ShippedRules()
	if err != nil {
		return err
	}
	// Other controllers replace objects where this one patches them.
	for i := range rules {
		if slices.Contains(rules[i].Verbs, "patch") {
			rules[i].Verbs = append(rules[i].Verbs, "update")
		}
	}
	groups, err := s.ComponentRules("groups")
	if err != nil {
		return err
	}
	identity, err := s.NewIdentity(ctx, "", append(rules, groups...))
	if err != nil {
		return err
	}
	return errors.Join(
		controlplane.WriteKubeconfig(filepath.Join(s.Dir(), userFile), s.Config()),
		controlplane.WriteKubeconfig(filepath.Join(s.Dir(), controllerFile), identity),
		os.WriteFile(filepath.Join(s.Dir(), storeFile), []byte(s.StoreURL()), 0o600),
	)
}

// connection reads one of a site's files. It falls back on nothing, as the benchmark deletes what it finds.
func connection(dir, file string) (*rest.Config, error) {
	config, err := clientcmd.LoadFromFile(filepath.Join(dir, file))
	if err != nil {
		return nil, fmt.Errorf("%s is not the directory of a cluster that --keep has left up: %w", dir, err)
	}
	return clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
}

// openStore connects to a site's etcd.
func openStore(dir string) (*clientv3.Client, error) {
	url, err := os.ReadFile(filepath.Join(dir, storeFile))
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: []string{string(url)}, Logger: zap.NewNop()})
}
