// Package churn creates, switches and deletes StackSets for a long time,
// to show that the controller keeps nothing of them.
package churn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

const (
	// In each round this many StackSets live their whole life, and this many lasting ones replace their Stack.
	passing, lasting = 4, 2
	roundDeadline    = 3 * time.Minute
)

// Options say how long and how hard to churn.
type Options struct {
	// Binary is the controller. The default is this checkout's.
	Binary string
	// A round starts at most once in each Pace. The run lasts for Duration, and for no fewer rounds than a verdict needs.
	Duration, Pace time.Duration
	Progress       io.Writer
}

type run struct {
	controller *daemon.Daemon
	lasting    fleet.Fleet
}

// Run churns on a cluster that has only an API server, and returns a sample for each round.
func Run(ctx context.Context, cluster *sandbox.Cluster, o Options) (samples Samples, err error) {
	client, err := fleet.NewClient(cluster.Config())
	if err != nil {
		return nil, err
	}
	r := run{lasting: client.Fleet("lasting", "app", lasting)}
	r.controller, err = cluster.NewDaemon(ctx, sandbox.DaemonOptions{Binary: o.Binary, Args: []string{"--pprof"}})
	if err != nil {
		return nil, err
	}
	defer r.controller.Close()
	defer r.lasting.MarkReady(ctx)()
	defer r.passing(0).MarkReady(ctx)()
	if err := errors.Join(r.controller.Start(ctx), r.lasting.Create(ctx)); err != nil {
		return nil, err
	}

	end := time.Now().Add(o.Duration)
	err = wait.PollUntilContextCancel(ctx, o.Pace, true, func(ctx context.Context) (bool, error) {
		round := len(samples) + 1
		sample, err := r.round(ctx, round)
		if err != nil {
			return false, fmt.Errorf("round %d: %w", round, err)
		}
		samples = append(samples, sample)
		fmt.Fprintf(o.Progress, "Round %d: %s\n", round, sample)
		return round >= leastSamples && time.Now().After(end), nil
	})
	return samples, err
}

// passing has new names in each round, so that what is kept by name shows too.
func (r run) passing(round int) fleet.Fleet {
	return r.lasting.Fleet("passing", fmt.Sprint("round-", round), passing)
}

// round ends with as many objects as the round before it.
func (r run) round(ctx context.Context, round int) (Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, roundDeadline)
	defer cancel()
	passing := r.passing(round)
	for _, step := range []func() error{
		func() error { return passing.Create(ctx) },
		func() error { return replaceVersion(ctx, passing, 1) },
		func() error { return passing.Clear(ctx) },
		func() error { return replaceVersion(ctx, r.lasting, round) },
		func() error { return r.controller.AwaitPasses(ctx, 2) },
	} {
		if err := step(); err != nil {
			return Sample{}, err
		}
	}
	return r.sample(ctx)
}

// replaceVersion adds the next version to a fleet of single Stacks, switches to it, and deletes the old one.
func replaceVersion(ctx context.Context, f fleet.Fleet, old int) error {
	if err := f.AwaitStacks(ctx, 1); err != nil {
		return err
	}
	routes, err := f.WatchRoutes(ctx)
	if err != nil {
		return err
	}
	if err := f.SetVersion(ctx, old+1); err != nil {
		return err
	}
	if err := f.AwaitStacks(ctx, 2); err != nil {
		return err
	}
	for _, name := range f.Names {
		if _, err := routes.Switch(ctx, name, old+1); err != nil {
			return err
		}
	}
	if err := f.RemoveVersion(ctx, old); err != nil {
		return err
	}
	return f.AwaitStacks(ctx, 1)
}

func (r run) sample(ctx context.Context) (Sample, error) {
	// Asking for this profile collects the garbage first. The second time also empties the pools.
	var profile []byte
	for range 2 {
		var err error
		if _, profile, err = r.controller.Get(ctx, "/debug/pprof/heap?gc=1&debug=1"); err != nil {
			return Sample{}, err
		}
	}
	metrics, err := r.controller.Metrics(ctx)
	if err != nil {
		return Sample{}, err
	}
	var heap int
	_, rest, _ := strings.Cut(string(profile), "\n# HeapAlloc = ")
	if _, err := fmt.Sscan(rest, &heap); err != nil {
		return Sample{}, fmt.Errorf("read HeapAlloc from the heap profile: %w", err)
	}
	goroutines, found := metrics.Sum("go_goroutines", nil)
	if found == 0 {
		return Sample{}, errors.New("/metrics lacks go_goroutines")
	}
	// A counter of writes appears with the first of its kind and result, such as a rare conflict. There are few of those.
	_, counters := metrics.Sum("stackset_writes_total", nil)
	return Sample{HeapKiB: heap / 1024, Goroutines: int(goroutines), Series: len(metrics) - counters}, nil
}
