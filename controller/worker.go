package controller

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"runtime/debug"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
)

const (
	firstBackoff = 50 * time.Millisecond
	lastBackoff  = time.Minute
	// slowPass is how long a failed pass must have taken to count as hanging.
	slowPass = 10 * time.Second
	// intervalsBehind is how long a watch may lack a write before the StackSet is read live.
	intervalsBehind = 3
)

// ownerState is what the process knows about one StackSet or free-standing experiment. All of it may be lost at any time.
// The queue gives a StackSet to one worker at a time, so only listed needs a lock.
type ownerState struct {
	listed bool

	applier     apply.Applier
	memo        model.Memo
	behindSince time.Time

	// After a failure the StackSet rests until retryAt, unless it changes from what has failed or gets a reading.
	backoff time.Duration
	retryAt time.Time
	failed  model.Fingerprint
	hanging bool
	// postponed means that the last pass left readings out, which count as new to the next.
	postponed bool
}

func (c *Controller) stateOf(owner model.Owner) *ownerState {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	state := c.owners[owner]
	if state == nil {
		state = &ownerState{applier: apply.Applier{API: c.Cluster, Now: time.Now, Observe: c.observe}}
		c.owners[owner] = state
	}
	return state
}

func (c *Controller) forget(owner model.Owner) {
	c.Metrics.Forget(owner)
	c.pool.Forget(owner)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.owners, owner)
}

// work makes one pass over a StackSet, from a view taken now that it has a worker.
func (c *Controller) work(ctx context.Context, turn *queue.Turn) {
	owner := turn.Owner
	state, began := c.stateOf(owner), time.Now()
	var container *model.Container
	defer func() {
		if cause := recover(); cause != nil {
			c.recovered(cause, container)
			c.backOff(owner, state, container, time.Time{})
		}
	}()
	if began.Before(state.retryAt) && !state.postponed && !c.pool.Unseen(owner) && c.unchanged(owner, state) {
		c.later(owner, state.retryAt)
		return
	}
	if state.hanging {
		select {
		case c.slowSlots <- struct{}{}:
			defer func() { <-c.slowSlots }()
		default:
			c.later(owner, began.Add(time.Second))
			return
		}
	}

	unsettled := state.applier.Settle(ctx)
	if container = c.view(ctx, owner, state); container == nil {
		state.hanging = unsettled != nil && time.Since(began) > slowPass
		return
	}
	container.Memo, container.Unsettled, container.Readings = state.memo, unsettled, c.pool.Readings(owner)
	// A StackSet that backs off would not come back for them in time.
	if state.backoff == 0 {
		c.postponeReadings(container, turn)
	}
	state.postponed = turn.Postponed
	result := Pass(ctx, container, &state.applier, time.Now)
	state.memo = result.Container.Memo
	failed := result.Failed || unsettled != nil
	c.wantProbes(owner, container, result.Probes, failed)
	c.publish(&result, turn.QueuedAt)

	took := time.Since(began)
	c.Metrics.PassDuration.Observe(took.Seconds())
	if state.hanging = failed && took > slowPass; failed {
		c.backOff(owner, state, result.Container, result.RecheckAt)
		return
	}
	state.backoff, state.retryAt = 0, time.Time{}
	c.later(owner, result.RecheckAt)
}

// view returns the container to plan, or nil if there is none yet or any more.
func (c *Controller) view(ctx context.Context, owner model.Owner, state *ownerState) *model.Container {
	container, err := c.source.Container(owner, &state.applier.Barrier)
	if !errors.Is(err, snapshot.ErrBehind) {
		state.behindSince = time.Time{}
	} else {
		// The event that lifts the barrier queues the StackSet again; failing that, the tick does.
		c.Metrics.BarrierWaits.Inc()
		if state.behindSince.IsZero() {
			state.behindSince = time.Now()
		}
		if watched := c.watched.Load(); watched != nil && time.Since(state.behindSince) > intervalsBehind*c.Interval {
			c.Metrics.LiveReads.Inc()
			ctx, cancel := context.WithTimeout(ctx, applyDeadline)
			defer cancel()
			if container, err = watched.Live(ctx, owner, &state.applier.Barrier); errors.Is(err, snapshot.ErrGone) {
				return nil // The barrier must last until the cache has seen that too.
			} else if err != nil && ctx.Err() == nil {
				c.readFailed(err)
			}
		}
	}
	if errors.Is(err, snapshot.ErrGone) {
		c.forget(owner)
	}
	return container
}

func (c *Controller) unchanged(owner model.Owner, state *ownerState) bool {
	container, err := c.source.Container(owner, &state.applier.Barrier)
	return errors.Is(err, snapshot.ErrBehind) || err == nil && fingerprint(container) == state.failed
}

// fingerprint changes with anything in a container but the statuses that the controller writes itself.
func fingerprint(c *model.Container) model.Fingerprint {
	hash := fnv.New64a()
	c.Each(func(obj model.Object) {
		version := obj.GetResourceVersion()
		if kind := model.KindOf(obj); kind == model.KindStackSet || kind == model.KindStack || kind == model.KindExperiment {
			version = fmt.Sprint(obj.GetGeneration(), obj.GetAnnotations())
		}
		hash.Write([]byte(string(obj.GetUID()) + version))
	})
	return model.Fingerprint(hash.Sum64())
}

func (c *Controller) backOff(owner model.Owner, state *ownerState, failed *model.Container, recheckAt time.Time) {
	state.backoff = min(max(2*state.backoff, firstBackoff), lastBackoff)
	if state.retryAt = time.Now().Add(state.backoff); !recheckAt.IsZero() && recheckAt.Before(state.retryAt) {
		state.retryAt = recheckAt
	}
	if failed != nil {
		state.failed = fingerprint(failed)
	}
	c.later(owner, state.retryAt)
}

// later asks for a pass at a time. One further off than the next tick is left to that tick to ask for.
func (c *Controller) later(owner model.Owner, at time.Time) {
	if wait := time.Until(at); !at.IsZero() && wait < 2*c.Interval && c.watched.Load() != nil {
		c.queue.AddAfter(owner, wait)
	}
}

func (c *Controller) publish(result *Result, queuedAt time.Time) {
	if result.Stacks != nil && !result.Container.Standalone() {
		c.Metrics.Record(result.Container.StackSet, result.Stacks)
	}
	if !result.SwitchedAt.IsZero() {
		c.Metrics.SwitchTime.Observe(result.SwitchedAt.Sub(queuedAt).Seconds())
	}
	for _, event := range result.Events {
		level := logrus.InfoLevel
		if event.Warning {
			level = logrus.WarnLevel
		}
		c.Log.WithFields(logFields(event.Subject)).WithField("reason", event.Reason).Log(level, event.Message)
		c.SendEvent(event)
		if strings.HasPrefix(string(event.Reason), release.EventPrefix) {
			c.Metrics.ReleaseEvents.WithLabelValues(string(event.Reason)).Inc()
		}
	}
}

func (c *Controller) observe(w *change.Write, outcome *change.Outcome) {
	c.Metrics.Writes.WithLabelValues(string(w.Key().Kind), string(w.Verb), string(outcome.Result)).Inc()
	if c.Log.IsLevelEnabled(logrus.DebugLevel) {
		c.Log.WithFields(logFields(w.Object())).WithFields(logrus.Fields{"verb": w.Verb, "result": outcome.Result, "error": outcome.Error}).Debug(diff(w))
	}
}

func (c *Controller) recovered(cause any, container *model.Container) {
	c.Metrics.Panics.Inc()
	log := c.Log.WithField("stack", string(debug.Stack()))
	message := change.Plain(fmt.Sprintf("recovered from a panic: %v", cause))
	if container != nil {
		log = log.WithFields(logFields(container.Owner))
		c.SendEvent(change.Event{Subject: container.Owner, Warning: true, Reason: change.EventFailedManageStackSet, Message: message})
	}
	log.Error(message)
}

func logFields(obj model.Object) logrus.Fields {
	return logrus.Fields{"kind": model.KindOf(obj), "namespace": obj.GetNamespace(), "name": obj.GetName()}
}
