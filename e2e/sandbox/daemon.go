package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

// ClusterDomain is every daemon's first --cluster-domain.
const ClusterDomain = "example.org"

// DaemonOptions choose how a daemon runs. The zero value runs this checkout's
// daemon on all namespaces, with the role in docs/install.
type DaemonOptions struct {
	// Binary is another controller to run.
	Binary string
	// Namespace becomes --namespace, and the role is granted only there.
	Namespace string
	// Interval becomes --interval. The default is 250 ms.
	Interval time.Duration
	// Args are further flags.
	Args []string
	// Rules replace the role.
	Rules []rbacv1.PolicyRule
	// UseAPIServerFlag connects by --apiserver instead of by KUBECONFIG.
	UseAPIServerFlag bool
	// PodNamespace connects as a pod in that namespace does. It may fail with daemon.ErrNoMountNamespace.
	PodNamespace string
	// Identity replaces the daemon's own ServiceAccount and role.
	Identity *rest.Config
}

// NewDaemon prepares a daemon with a ServiceAccount of its own. The caller
// starts and closes it.
func (c *Cluster) NewDaemon(ctx context.Context, o DaemonOptions) (_ *daemon.Daemon, err error) {
	if o.Binary == "" {
		if o.Binary, err = c.Build(ctx, "stackset-controller"); err != nil {
			return nil, err
		}
	}
	if o.Rules == nil {
		if o.Rules, err = c.ShippedRules(); err != nil {
			return nil, err
		}
	}
	if o.Identity == nil {
		if o.Identity, err = c.NewIdentity(ctx, o.Namespace, o.Rules); err != nil {
			return nil, fmt.Errorf("create the daemon's identity: %w", err)
		}
	}

	args := []string{
		"--cluster-domain=" + ClusterDomain, "--interval=" + cmp.Or(o.Interval, 250*time.Millisecond).String(),
	}
	if o.Namespace != "" {
		args = append(args, "--namespace="+o.Namespace)
	}
	return daemon.New(ctx, c.group, daemon.Options{
		Binary:           o.Binary,
		Args:             append(args, o.Args...),
		Identity:         o.Identity,
		Revision:         c.Revision,
		UseAPIServerFlag: o.UseAPIServerFlag,
		PodNamespace:     o.PodNamespace,
	})
}
