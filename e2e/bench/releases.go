package bench

import (
	"context"
	"fmt"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// waitingReleases is how many releases wait for approval beside the standing fleet.
const waitingReleases = 200

// releases measures what waiting releases cost, and the time from an approval to the routes.
func (b *bench) releases(ctx context.Context) error {
	waiting := b.scratch(min(waitingReleases, b.StackSets))
	return b.eachSourceWith(ctx, waiting, func(ctx context.Context, c *controller, _ *fleet.Routes) error {
		if err := waiting.StartReleases(ctx); err != nil {
			return err
		}
		if err := c.awaitRest(ctx); err != nil {
			return err
		}
		b.say("%d releases wait for approval", len(waiting.Names))
		if _, err := b.rest(ctx, c, fmt.Sprintf("Idle with %d releases waiting", len(waiting.Names))); err != nil {
			return err
		}
		routes, err := waiting.WatchRoutes(ctx)
		if err != nil {
			return err
		}
		times, err := paced(ctx, waiting.Names, b.Gap, nil, routes.Approve)
		if err != nil {
			return err
		}
		for _, p := range []int{50, 99} {
			b.table.Set(fmt.Sprintf("Approval to routes written, p%d of %d", p, len(times)), "ms", c.source,
				Percentile(times, p))
		}
		return nil
	})
}
