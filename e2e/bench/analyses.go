package bench

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// analysisRounds is how many intervals of each healthy analysis are timed, at the least.
const analysisRounds = 3

// analyses measures how well analyses keep their interval beside endpoints that hang, and what they cost the switches.
func (b *bench) analyses(ctx context.Context) error {
	for _, source := range b.Sources {
		if err := b.analysesOn(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) analysesOn(ctx context.Context, source string) error {
	running := b.scratch(b.Analyses)
	servers := startEndpoints(running.Names)
	defer servers.close()
	file := filepath.Join(b.group.Dir(), "endpoints.yaml")
	if err := errors.Join(servers.writeFile(file), b.store.Empty(ctx, scratchNamespace)); err != nil {
		return err
	}
	withEndpoints := b.passing("--analysis-endpoints=" + file)
	return withEndpoints.atRest(ctx, source, func(ctx context.Context, c *controller, routes *fleet.Routes) error {
		if err := running.StartAnalyses(ctx, servers.of, b.AnalysisInterval); err != nil {
			return err
		}
		// The first round belongs to their creation, with its statuses and events.
		if err := b.awaitAsked(ctx, running, servers, 2); err != nil {
			return err
		}
		b.say("%d analyses run, %d of them against endpoints that hang", b.Analyses, len(servers.hanging))
		before, err := c.usage()
		if err != nil {
			return err
		}
		times, err := switchEach(ctx, routes, b.standing.Names[:b.samples()], b.Gap, nil)
		if err != nil {
			return err
		}
		// Waiting for every analysis makes one that starves count, however late it is.
		if err := b.awaitAsked(ctx, running, servers, 1+analysisRounds); err != nil {
			return err
		}
		after, err := c.usage()
		if err := errors.Join(err, running.CheckAnalyses(ctx)); err != nil {
			return err
		}

		title := fmt.Sprintf("%d analyses every %s: ", b.Analyses, b.AnalysisInterval)
		deviations := servers.deviations(b.AnalysisInterval)
		b.say("%d intervals were timed", len(deviations))
		b.table.Set(title+"deviation of an interval, p99", "ms", source, Percentile(deviations, 99))
		b.table.Set(title+"deviation of an interval, largest", "ms", source, Percentile(deviations, 100))
		for _, p := range []int{50, 99} {
			b.table.Set(fmt.Sprintf("%sswitch meanwhile, p%d of %d", title, p, len(times)), "ms", source, Percentile(times, p))
		}
		b.table.Set(title+"controller CPU, switches included", "s/min", source, after.cpuSince(before))
		b.table.Set(title+"peak memory", "MiB", source, after.peakMiB)
		return nil
	})
}

// awaitAsked returns once each healthy analysis has asked that often, and some other has been left hanging.
func (b *bench) awaitAsked(ctx context.Context, running fleet.Fleet, servers *endpoints, times int) error {
	checked := time.Now()
	err := wait.PollUntilContextCancel(ctx, b.AnalysisInterval/100, false, func(ctx context.Context) (bool, error) {
		hung := slices.ContainsFunc(servers.hanging, func(analysis string) bool {
			return servers.allAsked([]string{analysis}, 1)
		})
		done := hung && servers.allAsked(servers.healthy, times)
		if done || time.Since(checked) < (1+analysisRounds)*b.AnalysisInterval {
			return done, nil
		}
		// It is overdue, so a list no longer disturbs a good figure.
		checked = time.Now()
		return false, running.CheckAnalyses(ctx)
	})
	if err != nil {
		return fmt.Errorf("wait for measurement %d of every analysis: %w", times, err)
	}
	return nil
}
