// Command sandbox runs a cluster with the daemon until it is interrupted. It takes --gateway, --prometheus,
// --real-node and --image itself, and passes its other arguments to the daemon.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/stackshift-io/stackshift/e2e/cmd/internal/command"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

func main() {
	command.UntilInterrupted(func(ctx context.Context) error { return run(ctx, os.Args[1:]) })
}

func run(ctx context.Context, args []string) error {
	s := &site{options: parseOptions(args)}
	if netns.IsChild() {
		return s.runInNamespace(ctx)
	}
	if err := s.installPrograms(ctx); err != nil {
		return err
	}
	if s.realNode {
		return rerunWithRealNode(ctx, args, s.images)
	}
	if s.gateway {
		return rerunInNamespace(ctx, args)
	}
	return command.Run(ctx, command.Setup{Daemon: s.prepareDaemon}, s.stayUp)
}

// site is one run of the sandbox.
type site struct {
	options
	// hostPorts is nil unless the sandbox is in a network namespace.
	hostPorts *hostPorts
	// prometheusURL and traefik are set once those run.
	prometheusURL string
	traefik       *gateway.Traefik
}

func (s *site) runInNamespace(ctx context.Context) (err error) {
	// A real node sets up its own network.
	if !s.realNode {
		if err := netns.Enter(nodes.PodRange); err != nil {
			return err
		}
	}
	s.hostPorts, err = inheritHostPorts()
	if err != nil {
		return err
	}
	cluster := sandbox.Options{RealNode: s.realNode}
	if s.gateway {
		cluster.EditCRDs = sandbox.WithGatewayCRDs(ctx, gateway.Resources...)
	}
	return command.Run(ctx, command.Setup{Cluster: cluster, Daemon: s.prepareDaemon}, s.stayUp)
}

func (s *site) prepareDaemon(ctx context.Context, cluster *sandbox.Cluster) (o sandbox.DaemonOptions, err error) {
	o = sandbox.DaemonOptions{Interval: time.Second, Args: s.daemonArgs}
	o.Rules, err = rulesFor(cluster.Path("docs/install"), s.daemonArgs)
	if err != nil || !s.prometheus {
		return o, err
	}
	fmt.Println("Starting Prometheus")
	s.prometheusURL, err = cluster.Prometheus(ctx)
	if err != nil || hasFlag(s.daemonArgs, "--analysis-endpoints") {
		return o, err
	}
	endpoints := filepath.Join(cluster.Dir(), "endpoints.yaml")
	o.Args = append(o.Args, "--analysis-endpoints="+endpoints)
	return o, os.WriteFile(endpoints, fmt.Appendf(nil, "endpoints: [{name: main, url: %q}]\n", s.prometheusURL), 0o600)
}

func (s *site) stayUp(ctx context.Context, cluster *sandbox.Cluster, controller *daemon.Daemon) (err error) {
	if s.gateway {
		fmt.Println("Starting Traefik")
		s.traefik, err = cluster.StartDefaultGateway(ctx, "default")
		if err != nil {
			return err
		}
		defer s.traefik.Close()
	}
	if err := s.greet(cluster, controller); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-controller.Exited():
		return fmt.Errorf("the daemon ended:\n%s", controller.Log())
	}
}
