// Command outage breaks the pods of candidates on the real node, under load, and prints how soon their requests
// were taken from them. It fails if that took longer than the target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench/outage"
	"github.com/stackshift-io/stackshift/e2e/cmd/internal/command"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

func main() {
	o := outage.Options{Progress: os.Stderr}
	cases := flag.String("cases", strings.Join(outage.Cases(), ","), "what fails")
	routers := flag.String("routers", strings.Join(outage.Routers(), ","), "what the requests go through")
	fault := flag.String("fault", string(realnode.CrashLoop), "how the pods fail: crash or unready")
	flag.IntVar(&o.Rounds, "rounds", 3, "number of failures of each case, through each router")
	flag.IntVar(&o.Rate, "rate", 100, "requests a second")
	flag.DurationVar(&o.Target, "target", 100*time.Millisecond, "longest time from the last unready pod to the route")
	flag.BoolVar(&o.ControlPlaneFirst, "control-plane-first", false, "lower the priority of the node and of Traefik")
	flag.BoolVar(&o.Trace, "trace", false, "print the changes to the cluster in each round")
	flag.Parse()
	o.Cases, o.Routers, o.Fault = strings.Split(*cases, ","), strings.Split(*routers, ","), realnode.Fault(*fault)

	command.UntilInterrupted(func(ctx context.Context) error {
		if err := o.Validate(); err != nil {
			return err
		}
		if userns.IsChild() {
			return measure(ctx, o)
		}
		return rerunWithRealNode(ctx)
	})
}

func rerunWithRealNode(ctx context.Context) error {
	if err := userns.Check(ctx); err != nil {
		return fmt.Errorf("the real node needs root on Linux: %w", err)
	}
	for _, program := range append(slices.Clone(binaries.RealNode), binaries.Traefik) {
		if _, err := program.Install(ctx, os.Stderr); err != nil {
			return err
		}
	}
	fmt.Println("Building the real node's images")
	return sandbox.RunWithRealNode(ctx, sandbox.Rerun{
		Args: os.Args[1:], Commands: []string{"stackset-controller"}, Output: os.Stdout,
	})
}

func measure(ctx context.Context, o outage.Options) error {
	setup := command.Setup{
		Cluster: sandbox.Options{RealNode: true, EditCRDs: sandbox.WithGatewayCRDs(ctx, gateway.Resources...)},
		Daemon:  daemonOptions,
	}
	return command.Run(ctx, setup, func(ctx context.Context, cluster *sandbox.Cluster, _ *daemon.Daemon) error {
		results, err := outage.Run(ctx, cluster, o)
		if err != nil {
			return err
		}
		fmt.Print(results.Table().Markdown())
		return results.Misses(o.Target)
	})
}

// daemonOptions has the controller's own default interval, so that no tick stands in for a missed change.
func daemonOptions(_ context.Context, cluster *sandbox.Cluster) (sandbox.DaemonOptions, error) {
	rules, err := cluster.ShippedRules()
	groups, groupsErr := cluster.ComponentRules("groups")
	return sandbox.DaemonOptions{
		Interval: 10 * time.Second, Rules: append(rules, groups...), Args: []string{"--enable-group-support"},
	}, errors.Join(err, groupsErr)
}
