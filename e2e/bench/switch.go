package bench

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// switches measures the time from an edit of spec.traffic to the routes.
func (b *bench) switches(ctx context.Context) error {
	return b.eachSource(ctx, func(ctx context.Context, c *controller, routes *fleet.Routes) error {
		err := b.besideItsFloor(ctx, c, routes, trial{
			title: "Switch", on: b.standing, versions: versions,
			measure: func(ctx context.Context, name string) (time.Duration, error) { return switchOnward(ctx, routes, name) },
			ask: func(ctx context.Context, twin string, to, _ int) error {
				return b.standing.AskForTraffic(ctx, twin, to)
			},
		})
		if err != nil {
			return err
		}
		used, err := c.usage()
		b.table.Set("Peak memory: start-up and switches", "MiB", c.source, used.peakMiB)
		return err
	})
}

// switchOnward moves all of a StackSet's traffic to its next version, or from the last to the first.
func switchOnward(ctx context.Context, routes *fleet.Routes, name string) (time.Duration, error) {
	from, err := routes.Serving(name)
	if err != nil {
		return 0, err
	}
	return routes.Switch(ctx, name, from%versions+1)
}

func switchEach(
	ctx context.Context, routes *fleet.Routes, names []string, gap time.Duration, enough <-chan struct{},
) ([]time.Duration, error) {
	return paced(ctx, len(names), gap, enough, func(ctx context.Context, i int) (time.Duration, error) {
		return switchOnward(ctx, routes, names[i])
	})
}

// paced starts a measurement after each gap, until enough is closed or there are count. None
// waits for the one before, or a slow controller would be given less to do.
func paced(
	ctx context.Context, count int, gap time.Duration, enough <-chan struct{},
	measure func(context.Context, int) (time.Duration, error),
) ([]time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	ticker := time.NewTicker(gap)
	defer ticker.Stop()
	times := make([]time.Duration, count)
	for i := range count {
		group.Go(func() (err error) {
			times[i], err = measure(ctx, i)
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
