package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// waitingReleases is how many releases wait for approval while the controller's rest is measured.
const waitingReleases = 200

// withReleases measures each source with releases that wait beside the standing fleet. The routes are theirs.
func (b *bench) withReleases(ctx context.Context, waiting fleet.Fleet, measure measurement) error {
	for _, source := range b.Sources {
		if err := b.seed(ctx, waiting, fleet.Fleet.StartReleases); err != nil {
			return err
		}
		err := b.atRest(ctx, source, func(ctx context.Context, c *controller, _ *fleet.Routes) error {
			defer waiting.MarkReady(ctx)()
			routes, err := waiting.WatchRoutes(ctx)
			if err != nil {
				return err
			}
			return measure(ctx, c, routes)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// releases measures what waiting releases cost.
func (b *bench) releases(ctx context.Context) error {
	waiting := b.scratch(min(waitingReleases, b.StackSets))
	return b.withReleases(ctx, waiting, func(ctx context.Context, c *controller, _ *fleet.Routes) error {
		_, err := b.rest(ctx, c, fmt.Sprintf("Idle with %d releases waiting", len(waiting.Names)))
		return err
	})
}

// approvals measures the time from an approval to the routes.
func (b *bench) approvals(ctx context.Context) error {
	waiting := b.scratch(b.samples())
	approve := func(ctx context.Context, name string, mark int) error {
		return waiting.Command(ctx, name, fmt.Sprint("approve attempt=1 step=", mark))
	}
	return b.endReleases(ctx, waiting, "Approval", fleet.Candidate, approve)
}

// withdrawals measures the time from the report that a candidate has no ready pod to the routes.
func (b *bench) withdrawals(ctx context.Context) error {
	waiting := b.scratch(b.samples())
	return b.endReleases(ctx, waiting, "Withdrawal of a dead candidate", fleet.Stable, waiting.BreakCandidate)
}

// endReleases times a deed that has one version get all the traffic. A real release gets it once, with the mark 1.
func (b *bench) endReleases(
	ctx context.Context, waiting fleet.Fleet, title string, winner int,
	deed func(ctx context.Context, name string, mark int) error,
) error {
	return b.withReleases(ctx, waiting, func(ctx context.Context, c *controller, routes *fleet.Routes) error {
		return b.besideItsFloor(ctx, c, routes, trial{
			title: title, on: waiting, versions: fleet.Candidate, records: true,
			measure: func(ctx context.Context, name string) (time.Duration, error) {
				return routes.Timed(ctx, name, winner, func() error { return deed(ctx, name, 1) })
			},
			ask: func(ctx context.Context, twin string, _, mark int) error { return deed(ctx, twin, mark) },
		})
	})
}
