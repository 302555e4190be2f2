package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// SourceMode is how the cluster is read.
type SourceMode string

// The modes. SourceAuto watches if the role allows it, and lists otherwise.
const (
	SourceAuto  SourceMode = "auto"
	SourceWatch SourceMode = "watch"
	SourceList  SourceMode = "list"
)

const (
	// connectRetry is the longest pause between attempts to reach an API server that does not answer at the start.
	connectRetry = 2 * time.Second
	// intervalsBehind is for how many intervals a watch may lack a write before the StackSet is read from lists.
	intervalsBehind = 3
)

// chooseSource returns SourceWatch or SourceList. It waits for an API server that does not answer.
func (c *Controller) chooseSource(ctx context.Context) (SourceMode, error) {
	for c.Source != SourceList && ctx.Err() == nil {
		err := c.checkWatch(ctx)
		if err == nil {
			c.Log.Info("Using the watched source: changes are planned at once")
			return SourceWatch, nil
		}
		if errors.Is(err, snapshot.ErrCannotWatch) {
			if c.Source == SourceWatch {
				return "", fmt.Errorf("%w; grant the role watch, or use --source=auto", err)
			}
			c.Log.WithError(err).Warnf("Watching is off, so a change waits up to %s for the next tick", c.Interval)
			break
		}
		if ctx.Err() == nil {
			c.readError.Store(&err)
			c.readFailed(err)
			sleep(ctx, min(c.Interval, connectRetry))
		}
	}
	c.Log.Info("Using the listed source")
	return SourceList, nil
}

func (c *Controller) checkWatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, applyDeadline)
	defer cancel()
	return snapshot.CheckWatch(ctx, c.Scope())
}

// useWatchedSource makes a watched source the controller's own. The caller has to run it.
func (c *Controller) useWatchedSource() *snapshot.Watched {
	listener := snapshot.Listener{Changed: c.queue.Add, Synced: c.tickEarly, Failed: c.readFailed}
	watched := snapshot.NewWatched(c.Scope(), listener)
	c.source = watched
	c.watched.Store(watched)
	c.queue.LimitRoutine()
	return watched
}

// watching reports whether changes and deadlines bring passes forward. With the listed source only ticks start them.
func (c *Controller) watching() bool { return c.watched.Load() != nil }

func (c *Controller) readFailed(err error) {
	c.Metrics.ReadErrors.Inc()
	c.Metrics.Errors.Inc()
	c.Log.WithError(err).Error("Cannot read the cluster; nothing is planned until it can be")
}

// view returns the container to plan, or nil if there is none yet or any more.
func (c *Controller) view(ctx context.Context, owner model.Owner, state *ownerState) *model.Container {
	container, err := c.source.Container(owner, &state.applier.Barrier)
	if errors.Is(err, snapshot.ErrBehind) {
		return c.viewWhileBehind(ctx, owner, state)
	}
	state.behindSince = time.Time{}
	if errors.Is(err, snapshot.ErrGone) {
		c.forget(owner)
	}
	return container
}

// viewWhileBehind is for a StackSet whose last writes the source does not show yet. It normally returns nil: the
// event that lifts the barrier queues the StackSet again, and failing that the tick does. Only if a watch has been
// behind for several intervals is the container read from lists.
func (c *Controller) viewWhileBehind(ctx context.Context, owner model.Owner, state *ownerState) *model.Container {
	c.Metrics.BarrierWaits.Inc()
	if state.behindSince.IsZero() {
		state.behindSince = time.Now()
	}
	watched := c.watched.Load()
	if watched == nil || time.Since(state.behindSince) <= intervalsBehind*c.Interval {
		return nil
	}

	c.Metrics.LiveReads.Inc()
	ctx, cancel := context.WithTimeout(ctx, applyDeadline)
	defer cancel()
	container, err := watched.Live(ctx, owner, &state.applier.Barrier)
	// A StackSet that is gone is not forgotten yet, as its barrier must last until the cache has seen that too.
	if err != nil && !errors.Is(err, snapshot.ErrGone) && ctx.Err() == nil {
		c.readFailed(err)
	}
	return container
}

// sleep returns after a duration, or as soon as the context ends.
func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
