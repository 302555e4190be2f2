package sandbox

import (
	"context"
	"path/filepath"
	"time"

	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// GatewayCRDs returns CRDs of the Gateway API's standard channel, by names such as "httproutes".
// No cluster has them by default.
func GatewayCRDs(ctx context.Context, resources ...string) (CRDs, error) {
	module, err := moduleDir(ctx, "sigs.k8s.io/gateway-api")
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(resources))
	for i, resource := range resources {
		paths[i] = filepath.Join(module, "config/crd/standard/gateway.networking.k8s.io_"+resource+".yaml")
	}
	return manifest.Read(paths...)
}

// WithGatewayCRDs returns an Options.EditCRDs that adds some of GatewayCRDs.
func WithGatewayCRDs(ctx context.Context, resources ...string) func(CRDs) (CRDs, error) {
	return func(crds CRDs) (CRDs, error) {
		more, err := GatewayCRDs(ctx, resources...)
		return append(crds, more...), err
	}
}

// StartGateway runs Traefik as a namespace's Gateway. The cluster must have the
// CRDs of gateway.Resources, and be in a network namespace. The caller closes it.
// It follows changes faster than Traefik does by default, which keeps scenarios short.
func (c *Cluster) StartGateway(ctx context.Context, namespace string) (*gateway.Traefik, error) {
	return c.startGateway(ctx, namespace, 50*time.Millisecond)
}

// StartDefaultGateway is StartGateway with Traefik's own timing.
func (c *Cluster) StartDefaultGateway(ctx context.Context, namespace string) (*gateway.Traefik, error) {
	return c.startGateway(ctx, namespace, 0)
}

func (c *Cluster) startGateway(
	ctx context.Context, namespace string, throttle time.Duration,
) (*gateway.Traefik, error) {
	return gateway.Start(ctx, c.group, gateway.Options{
		Kubeconfig: c.Kubeconfig(),
		Applier:    c.Applier,
		Namespace:  namespace,
		Throttle:   throttle,
	})
}
