package controller

import (
	"context"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// tickBatch is how many StackSets a watched tick queues at once. The batches are spread over half an
// interval, so that an edit never has to share the processors with the planning of a whole fleet.
const tickBatch = 100

// tickUntilDone ticks at once, and then at every interval. The first tick and the early ones are not spread,
// because they follow a time in which nothing could be planned.
func (c *Controller) tickUntilDone(ctx context.Context) {
	ticker := time.NewTicker(c.Interval)
	defer ticker.Stop()
	c.tick(ctx, false)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			c.tick(ctx, c.watching())
		case <-c.earlyTick:
			c.tick(ctx, false)
		}
	}
}

// tickEarly asks for a tick now, and never blocks.
func (c *Controller) tickEarly() {
	select {
	case c.earlyTick <- struct{}{}:
	default:
	}
}

// tick queues every StackSet, and also those that may have gone, so that their workers forget them.
func (c *Controller) tick(ctx context.Context, spread bool) {
	owners, err := c.source.Tick(ctx)
	c.readError.Store(&err)
	if err != nil {
		// The watched source has reported the error when it met it.
		if !c.watching() && ctx.Err() == nil {
			c.readFailed(err)
		}
		return
	}
	owners = append(owners, c.missingFrom(owners)...)
	for i, owner := range owners {
		if spread && i > 0 && i%tickBatch == 0 {
			sleep(ctx, c.Interval/2*tickBatch/time.Duration(len(owners)))
		}
		c.queue.Add(owner, snapshot.Routine)
	}
	c.Metrics.Ticks.Inc()
}

// missingFrom returns the owners that have a state but are not among the listed ones.
// It marks the states and then sweeps them, which spares each tick a set as large as the fleet.
func (c *Controller) missingFrom(listed []model.Owner) []model.Owner {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, owner := range listed {
		if state := c.owners[owner]; state != nil {
			state.listed = true
		}
	}
	var missing []model.Owner
	for owner, state := range c.owners {
		if !state.listed {
			missing = append(missing, owner)
		}
		state.listed = false
	}
	return missing
}

// sleep returns after a duration, or as soon as the context ends.
func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
