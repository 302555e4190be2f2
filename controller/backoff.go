package controller

import (
	"errors"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

const (
	minBackoff = 50 * time.Millisecond
	maxBackoff = time.Minute
)

// backoff keeps a StackSet whose pass has failed from being tried again at once. It is zero after a success.
type backoff struct {
	// delay doubles with each failure in a row.
	delay time.Duration
	until time.Time
	// failedOn is the fingerprint of the container as the failed pass has left it.
	failedOn model.Fingerprint
	options  *model.Options
}

// backOff records a failure and asks for the next try, which is no later than the plan's own deadline, if it has one.
// The container is nil if the pass did not get as far as a view.
func (c *Controller) backOff(owner model.Owner, state *ownerState, container *model.Container, deadline time.Time) {
	b := &state.backoff
	b.delay = min(max(2*b.delay, minBackoff), maxBackoff)
	b.until, b.options = model.Sooner(time.Now().Add(b.delay), deadline), c.current.Load()
	if container != nil {
		b.failedOn = fingerprint(container)
	}
	c.queueAt(owner, b.until)
}

// backingOff reports whether a StackSet is to be left alone for now. A new reading, news of its pods, new options or a
// change to its container ends the wait early, because the next pass may then come out differently.
// Nothing ends a wait that the API server has asked for.
func (c *Controller) backingOff(owner model.Owner, state *ownerState, now time.Time) bool {
	if now.Before(state.applier.RetryAt) {
		return true
	}
	if !now.Before(state.backoff.until) || state.backoff.options != c.current.Load() {
		return false
	}
	if state.postponed || c.pool.Unseen(owner) || c.inspector.Unseen(owner) {
		return false
	}
	container, err := c.source.Container(owner, &state.applier.Barrier)
	if err != nil {
		return errors.Is(err, snapshot.ErrBehind)
	}
	return fingerprint(container) == state.backoff.failedOn
}

// fingerprint changes with every object of a container, and with what it knows of the rest of the cluster.
func fingerprint(c *model.Container) (sum model.Fingerprint) {
	add := func(text string) {
		hash := fnv.New64a()
		hash.Write([]byte(text))
		sum += model.Fingerprint(hash.Sum64())
	}
	addObject := func(obj model.Object) { add(string(obj.GetUID()) + obj.GetResourceVersion()) }
	c.Each(addObject)
	for _, route := range c.Neighbours {
		addObject(route)
	}
	add(fmt.Sprint(c.Outages, c.Clashes))
	return sum
}
