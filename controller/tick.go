package controller

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// With the watched source, a StackSet whose last pass had nothing to do rests. A change, a deadline or an answer
// wakes it, and the ticks pass it over. It is still planned once in each cycle, in case a wake-up is ever missed.
const (
	ticksInCycle = 60
	longestCycle = 10 * time.Minute
)

// tickUntilDone ticks at once, and then at every interval.
func (c *Controller) tickUntilDone(ctx context.Context) {
	ticker := time.NewTicker(c.Interval)
	defer ticker.Stop()
	c.tick(ctx, c.queueAll)
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.earlyTick:
			c.tick(ctx, c.queueAll)
		case <-ticker.C:
			c.tick(ctx, c.queueUnlessResting)
		}
	}
}

// tickEarly asks for a tick that wakes every StackSet, and never blocks.
func (c *Controller) tickEarly() {
	select {
	case c.earlyTick <- struct{}{}:
	default:
	}
}

// tick brings the view up to date, and has its owners queued.
func (c *Controller) tick(ctx context.Context, queue func([]model.Owner)) {
	owners, err := c.source.Tick(ctx)
	c.readError.Store(&err)
	if err != nil {
		// The watched source has reported the error when it met it.
		if !c.watching() && ctx.Err() == nil {
			c.readFailed(err)
		}
		return
	}
	queue(owners)
	c.Metrics.Ticks.Inc()
}

// queueAll also queues the StackSets that have gone unseen, so that their workers forget them.
func (c *Controller) queueAll(owners []model.Owner) {
	if watched := c.watched.Load(); watched != nil {
		for owner, urgency := range watched.Pressing() {
			c.queue.Add(owner, urgency)
		}
	}
	for _, owner := range append(owners, c.missingFrom(owners)...) {
		c.queue.Add(owner, snapshot.Routine)
	}
}

// missingFrom returns the owners that have a state but are not among the listed ones.
func (c *Controller) missingFrom(listed []model.Owner) []model.Owner {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	missing := maps.Clone(c.owners)
	for _, owner := range listed {
		delete(missing, owner)
	}
	return slices.Collect(maps.Keys(missing))
}

func (c *Controller) queueUnlessResting(owners []model.Owner) {
	if !c.watching() {
		c.queueAll(owners)
		return
	}
	now := time.Now()
	for _, owner := range owners {
		switch until := c.restsUntil(owner); {
		case now.Before(until):
		case now.Before(until.Add(c.Interval)):
			c.queue.Add(owner, snapshot.Background)
		default:
			c.queue.Add(owner, snapshot.Routine)
		}
	}
}

// restsUntil is zero for a StackSet that does not rest.
func (c *Controller) restsUntil(owner model.Owner) time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if state := c.owners[owner]; state != nil {
		return state.restsUntil
	}
	return time.Time{}
}

// setResting records whether a StackSet rests. Each has a moment of its own in the cycle, which spreads the fleet.
func (c *Controller) setResting(owner model.Owner, state *ownerState, rests bool) {
	var until time.Time
	if rests {
		cycle, now := min(ticksInCycle*c.Interval, longestCycle), time.Now()
		moment := time.Duration(float64(cycle) * float64(crc32.ChecksumIEEE([]byte(owner.UID))) / (1 << 32))
		until = now.Add(cycle - (time.Duration(now.UnixNano())-moment)%cycle)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	state.restsUntil = until
}
