package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// switches measures the time from an edit of spec.traffic to the routes, and the least that it could be.
func (b *bench) switches(ctx context.Context) error {
	names := b.standing.Names[:min(b.Switches, b.StackSets)]
	floor, err := b.floor(ctx, names)
	if err != nil {
		return fmt.Errorf("measure the floor: %w", err)
	}
	return b.eachSource(ctx, func(ctx context.Context, c *controller, routes *fleet.Routes) error {
		times, err := switchEach(ctx, routes, names, b.Gap, nil, nil)
		if err != nil {
			return err
		}
		for _, p := range []int{50, 99} {
			took, least := Percentile(times, p), Percentile(floor, p)
			b.table.Set(fmt.Sprintf("Switch: edit to routes written, p%d of %d", p, len(times)), "ms", c.source, took)
			b.table.Set(fmt.Sprintf("Switch: p%d as a ratio to its floor of %s ms", p, figure(least)), "", c.source, took/least)
		}
		used, err := c.usage()
		b.table.Set("Peak memory: start-up and switches", "MiB", c.source, used.peakMiB)
		return err
	})
}

// floor times switches with no controller.
// The segment writes follow the edit at once, and take a controller's way through a proxy.
func (b *bench) floor(ctx context.Context, names []string) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	unstarted, err := b.newController(ctx, DefaultSource)
	if err != nil {
		return nil, err
	}
	defer unstarted.Close()
	bare := b.standing
	if bare.Client, err = fleet.NewClient(unstarted.API.Config()); err != nil {
		return nil, err
	}
	// A controller has its connection open too.
	if _, err := bare.Kube.Discovery().ServerVersion(); err != nil {
		return nil, err
	}
	routes, err := b.standing.WatchRoutes(ctx)
	if err != nil {
		return nil, err
	}
	return switchEach(ctx, routes, names, b.Gap, nil, bare.MoveSegments)
}

// mover writes segments in place of a controller.
type mover func(ctx context.Context, name string, from, to int) error

// switchOnward moves all of a StackSet's traffic to its next version, or from the last to the first.
func switchOnward(ctx context.Context, routes *fleet.Routes, name string, move mover) (time.Duration, error) {
	from, err := routes.Serving(name)
	if err != nil {
		return 0, err
	}
	to := from%versions + 1
	if move == nil {
		return routes.Switch(ctx, name, to, nil)
	}
	return routes.Switch(ctx, name, to, func() error { return move(ctx, name, from, to) })
}

func switchEach(
	ctx context.Context, routes *fleet.Routes, names []string, gap time.Duration, enough <-chan struct{}, move mover,
) ([]time.Duration, error) {
	return paced(ctx, names, gap, enough, func(ctx context.Context, name string) (time.Duration, error) {
		return switchOnward(ctx, routes, name, move)
	})
}

// paced starts a measurement after each gap, until enough is closed or the names run out. None
// waits for the one before, or a slow controller would be given less to do.
func paced(
	ctx context.Context, names []string, gap time.Duration, enough <-chan struct{},
	measure func(context.Context, string) (time.Duration, error),
) ([]time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	ticker := time.NewTicker(gap)
	defer ticker.Stop()
	times := make([]time.Duration, len(names))
	for i, name := range names {
		group.Go(func() (err error) {
			times[i], err = measure(ctx, name)
			return err
		})
		select {
		case <-ticker.C:
		case <-enough:
			return times[:i+1], group.Wait()
		case <-ctx.Done():
			return nil, cmp.Or(group.Wait(), ctx.Err())
		}
	}
	return times, group.Wait()
}

// Percentile is by nearest rank, in milliseconds.
func Percentile(times []time.Duration, p int) float64 {
	rank := int(math.Ceil(float64(p*len(times)) / 100))
	return slices.Sorted(slices.Values(times))[rank-1].Seconds() * 1000
}
