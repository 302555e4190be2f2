// Command bench measures a controller on a real API server, and prints a Markdown table.
// Arguments after -- are passed to the controller.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

type settings struct {
	bench.Options
	cluster string
	keep    bool
}

func main() {
	s := settings{Options: bench.Options{Progress: os.Stderr}}
	flag.StringVar(&s.Binary, "binary", "", "controller to measure (default: built from this checkout)")
	flag.BoolVar(&s.UseAPIServerFlag, "use-apiserver-flag", false,
		"connect the controller by --apiserver instead of by KUBECONFIG")
	sources := flag.String("sources", bench.DefaultSource+","+bench.ListSource,
		"values of the controller's --source; "+bench.DefaultSource+" passes none")
	phases := flag.String("phases", strings.Join(bench.Phases(), ","), "phases to run")
	flag.IntVar(&s.StackSets, "n", 1000, "number of StackSets")
	flag.IntVar(&s.Samples, "samples", 1000,
		"number of switches, approvals and withdrawals, each on a StackSet of its own")
	flag.BoolVar(&s.Shape.HTTPRoutes, "httproutes", false, "route by the Gateway API instead of by Ingresses")
	flag.BoolVar(&s.Shape.LargePods, "large-pods", false, "give each StackSet a pod template of 10 kB")
	flag.StringVar(&s.Plugin, "plugin", "", "kubectl-stackset, for the dashboard (default: built from this checkout)")
	flag.IntVar(&s.Analyses, "analyses", 500, "number of running analyses")
	flag.DurationVar(&s.AnalysisInterval, "analysis-interval", 30*time.Second,
		"time between the measurements of one analysis")
	flag.IntVar(&s.Foreign, "foreign", 10000, "number of foreign Deployments")
	flag.IntVar(&s.Groups, "groups", 100, "number of leader/worker groups, of 8 pods each")
	flag.DurationVar(&s.PodGap, "pod-gap", 50*time.Millisecond, "least time between two pods of groups becoming ready")
	flag.DurationVar(&s.Interval, "interval", 10*time.Second, "the controller's --interval")
	flag.DurationVar(&s.Gap, "gap", 100*time.Millisecond, "time between a sample and that of its floor")
	flag.DurationVar(&s.Idle, "idle", time.Minute, "time measured at rest; 10m has each StackSet planned once")
	flag.DurationVar(&s.Patience, "patience", 30*time.Minute, "longest time for one run of the controller")
	flag.BoolVar(&s.keep, "keep", false, "leave the cluster up until interrupted, for runs with --cluster")
	flag.StringVar(&s.cluster, "cluster", "", "directory of a cluster that --keep has left up")
	flag.Parse()
	s.Args, s.Sources, s.Phases = flag.Args(), strings.Split(*sources, ","), strings.Split(*phases, ",")

	sandbox.LogTo(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) (err error) {
	if err := s.Validate(); err != nil {
		return err
	}
	if s.cluster != "" {
		if s.Binary == "" || s.keep {
			return errors.New("--cluster needs --binary, and cannot go with --keep")
		}
		return measure(ctx, s.cluster, s.Options)
	}
	site, err := bench.StartSite(ctx, s.Shape, os.Stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	if s.Binary == "" {
		if s.Binary, err = site.Build(ctx, "stackset-controller"); err != nil {
			return err
		}
	}
	if s.Plugin == "" {
		if s.Plugin, err = site.Build(ctx, "kubectl-stackset"); err != nil {
			return err
		}
	}
	err = measure(ctx, site.Dir(), s.Options)
	if s.keep && ctx.Err() == nil {
		if err != nil {
			fmt.Fprintln(os.Stderr, "Error:", err)
		}
		fmt.Fprintf(os.Stderr, "The cluster stays up for --cluster=%s --n=%d. Ctrl-C ends it.\n", site.Dir(), s.StackSets)
		<-ctx.Done()
	}
	return err
}

func measure(ctx context.Context, site string, o bench.Options) error {
	table, err := bench.Run(ctx, site, o)
	if len(table.Rows) > 0 {
		fmt.Print(table.Markdown())
	}
	return err
}
