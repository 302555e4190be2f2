package controller

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// hangingPass is how long a failed pass must have taken for its StackSet to count as hanging.
	hangingPass = 10 * time.Second
	// costlyPlanning is how long the planning of a pass must have taken for the same, whether or not it failed.
	costlyPlanning = time.Second
	// hangingRetry is when a hanging StackSet tries again to get one of the workers that such StackSets share.
	hangingRetry = time.Second
	// maxOvertaken is how many passes in a row may be cut short, so that a stream of edits starves no write.
	maxOvertaken = 3
)

// ownerState is what the process knows about one StackSet. All of it may be lost at any time.
// The queue gives a StackSet to one worker at a time, so only restsUntil needs the controller's mutex.
type ownerState struct {
	// restsUntil is when a tick is next to queue the StackSet, or zero if every tick is.
	restsUntil time.Time

	applier apply.Applier
	memo    model.Memo
	backoff backoff
	// behindSince is since when the source has lacked one of the StackSet's writes, or zero if it has them all.
	behindSince time.Time
	// hanging means that the last pass failed, and took longer than hangingPass to do so, or was costly to plan.
	hanging bool
	// postponed means that the last pass left readings out, which count as new to the next.
	postponed bool
	// overtaken counts the latest passes that were cut short.
	overtaken int
}

func (c *Controller) stateOf(owner model.Owner) *ownerState {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	state := c.owners[owner]
	if state == nil {
		state = &ownerState{applier: apply.Applier{API: c.Cluster, Now: time.Now, Observe: c.observeWrite}}
		state.applier.Overtaken = func() bool { return state.overtaken < maxOvertaken && c.queue.EditWaits(owner) }
		c.owners[owner] = state
	}
	return state
}

// forget drops all that the process holds for a StackSet that is gone.
func (c *Controller) forget(owner model.Owner) {
	c.Metrics.Forget(owner)
	c.pool.Forget(owner)
	c.deliveries.Forget(owner)
	c.inspector.Forget(owner)
	c.queue.Forget(owner)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.owners, owner)
}

// dispatch gives each queued StackSet a worker as soon as one is free. It returns when
// the queue is closed and the passes in flight have ended.
func (c *Controller) dispatch(ctx context.Context) {
	var workers errgroup.Group
	workers.SetLimit(c.Workers)
	for {
		turn := c.queue.Next()
		if turn == nil || ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			c.workWhileDue(ctx, turn)
			return nil
		})
	}
	_ = workers.Wait() // Workers return no errors: one StackSet's trouble is not the group's.
}

// workWhileDue is a worker. After its first turn it takes others, for as long as the queue has one ready.
func (c *Controller) workWhileDue(ctx context.Context, turn *queue.Turn) {
	for turn != nil && ctx.Err() == nil {
		if turn.Urgency == snapshot.Edited {
			c.work(kube.WithPriority(ctx), turn)
		} else {
			c.work(ctx, turn)
		}
		turn = c.queue.Done(turn)
	}
}

// work makes one pass over a StackSet, from a view taken now that it has a worker.
func (c *Controller) work(ctx context.Context, turn *queue.Turn) {
	owner := turn.Owner
	state := c.stateOf(owner)
	began := time.Now()
	var container *model.Container
	var result Result
	defer func() {
		c.setResting(owner, state, result.Rests && !result.Failed)
		if cause := recover(); cause != nil {
			c.reportPanic(cause, container)
			c.backOff(owner, state, container, time.Time{})
		}
	}()

	if c.backingOff(owner, state, began) {
		c.queueAt(owner, model.Later(state.backoff.until, state.applier.RetryAt))
		return
	}
	if state.hanging {
		select {
		case c.hangingSlots <- struct{}{}:
			defer func() { <-c.hangingSlots }()
		default:
			c.queueAt(owner, began.Add(hangingRetry))
			return
		}
	}

	unsettled := state.applier.Settle(ctx)
	container = c.view(ctx, owner, state)
	if container == nil {
		turn.Unserved = !state.behindSince.IsZero()
		state.hanging = unsettled != nil && time.Since(began) > hangingPass
		return
	}
	container.Unsettled = unsettled
	result = c.planAndApply(ctx, turn, state, container)

	took := time.Since(began)
	c.Metrics.PassDuration.Observe(took.Seconds())
	state.hanging = result.Failed && took > hangingPass || result.Planning > costlyPlanning
	if result.Failed {
		c.backOff(owner, state, result.withStatuses(), result.RecheckAt)
		return
	}
	state.backoff = backoff{}
	c.queueAt(owner, result.RecheckAt)
}

// planAndApply adds to a container what only this process knows, makes the pass, and hands on what came of it.
// The pass also counts as failed if a write of an earlier one is still unsettled.
func (c *Controller) planAndApply(
	ctx context.Context, turn *queue.Turn, state *ownerState, container *model.Container,
) Result {
	container.Options, container.Watched = c.current.Load(), c.watching()
	container.Memo = state.memo
	container.Readings = c.pool.Readings(turn.Owner)
	container.Receivers, container.Receipts = *c.receivers.Load(), c.deliveries.Receipts(turn.Owner)
	container.Pods = c.inspector.Reports(turn.Owner)
	container.Listed = ListPods(ctx, c.Cluster, container)
	// A StackSet that backs off would not come back in time for postponed readings.
	if state.backoff.delay == 0 {
		c.postponeReadings(container, turn)
	}
	state.postponed = turn.Postponed

	result := Pass(ctx, container, &state.applier, time.Now)
	result.Failed = result.Failed || container.Unsettled != nil

	state.memo = result.Container.Memo
	state.overtaken++
	if !result.Overtaken {
		state.overtaken = 0
	}
	c.wantMeasurements(turn.Owner, container, result.Measurements, result.Failed)
	c.wantDeliveries(turn.Owner, &result)
	c.inspector.Want(turn.Owner, result.PodQueries)
	c.publish(&result, turn.QueuedAt)
	return result
}

// queueAt asks for a pass at a time, unless that is zero.
func (c *Controller) queueAt(owner model.Owner, at time.Time) {
	if !at.IsZero() && c.watching() {
		c.queue.AddAfter(owner, time.Until(at))
	}
}
