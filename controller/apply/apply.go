// Package apply is the only place that writes. It knows no rule of any kind of object.
package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// API is the writing half of the API server.
type API interface {
	Get(ctx context.Context, key model.Key) (model.Object, error)
	Create(ctx context.Context, obj model.Object) (model.Object, error)
	Patch(ctx context.Context, key model.Key, patch []byte, subresource ...string) (model.Object, error)
	// Rehearse is a server-side dry run: it answers as Patch would, and stores nothing.
	Rehearse(ctx context.Context, key model.Key, patch []byte) (model.Object, error)
	Delete(ctx context.Context, key model.Key, uid types.UID, version string) error
}

const (
	// writeTimeout outlasts the default timeout of an admission webhook, whose error says more than ours.
	writeTimeout = 15 * time.Second
	// shutdownGrace lets a write in flight finish at shutdown, so that the next process meets no late one.
	shutdownGrace = 2 * time.Second
	// maxRetryAfter is more than the API server's flow control ever asks for, and bounds how long an abort can be held up.
	maxRetryAfter = time.Minute
)

// Applier makes the writes of one StackSet, and keeps what its later passes must know of them.
// It serves one pass at a time.
type Applier struct {
	API API
	Now func() time.Time
	// Observe, if set, is told of each write that was sent.
	Observe func(*change.Write, *change.Outcome)

	// Overtaken, if set, reports whether something more urgent than the present pass waits to be planned.
	Overtaken func() bool
	// Barrier holds what a view must show before the next pass may plan from it.
	Barrier snapshot.Barrier
	// RetryAt is the end of the longest wait that the API server has asked for. No pass may start before it.
	RetryAt    time.Time
	unanswered []unansweredWrite
}

// Apply sends writes in order. One that fails drops those that depend on it, and no others.
// Nothing is retried: a new plan is made from a new view instead.
func (a *Applier) Apply(ctx context.Context, writes []change.Write) []change.Outcome {
	outcomes, _ := a.apply(ctx, writes, nil)
	return outcomes
}

// ApplyUnlessOvertaken is Apply for writes that can wait. Once the pass is overtaken it skips the
// rest, and reports that. Any write may be a process's last, so any may also be the last of a pass.
func (a *Applier) ApplyUnlessOvertaken(
	ctx context.Context, writes []change.Write,
) (outcomes []change.Outcome, overtaken bool) {
	return a.apply(ctx, writes, a.Overtaken)
}

func (a *Applier) apply(
	ctx context.Context, writes []change.Write, stop func() bool,
) (outcomes []change.Outcome, stopped bool) {
	outcomes = make([]change.Outcome, len(writes))
	versions := map[model.Key]string{}
	for i := range writes {
		w := &writes[i]
		stopped = stopped || stop != nil && stop()
		if stopped || ctx.Err() != nil || !dependenciesApplied(w, outcomes) {
			outcomes[i].Result = change.Skipped
			continue
		}
		// A second write to one object builds on the version that the first one made.
		version, rewritten := versions[w.Key()]
		if !rewritten && w.Live != nil {
			version = w.Live.GetResourceVersion()
		}
		outcomes[i] = a.send(ctx, w, version)
		if outcomes[i].Result == change.Unknown {
			a.rememberUnanswered(w, version)
		}
		if obj := outcomes[i].Object; obj != nil {
			versions[w.Key()] = obj.GetResourceVersion()
		}
	}
	return outcomes, stopped
}

func dependenciesApplied(w *change.Write, outcomes []change.Outcome) bool {
	return !slices.ContainsFunc(w.After, func(id change.ID) bool { return outcomes[id].Result != change.Applied })
}

// send makes one write on condition that its object has a version, and raises the barrier to what came of it.
func (a *Applier) send(ctx context.Context, w *change.Write, version string) change.Outcome {
	call, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	stopGrace := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	defer stopGrace()

	stored, err := a.call(call, w, version)
	a.noteRetryAfter(err)
	outcome := outcomeOf(w, stored, err)
	outcome.At = a.Now()
	a.Barrier.Touch(outcome.At)
	if outcome.Result == change.Applied && !w.Uncached {
		if w.Verb == change.Delete {
			a.Barrier.Require(stubAt(w.Live, version))
			a.Barrier.RequireGone(w.Live)
		} else {
			a.Barrier.Require(stored)
		}
	}
	if a.Observe != nil {
		a.Observe(w, &outcome)
	}
	return outcome
}

// noteRetryAfter moves RetryAt to the end of the wait that an answer's Retry-After asks for, if it has one.
func (a *Applier) noteRetryAfter(err error) {
	if seconds, asked := apierrors.SuggestsClientDelay(err); asked && seconds > 0 {
		wait := min(time.Duration(seconds)*time.Second, maxRetryAfter)
		a.RetryAt = model.Later(a.RetryAt, a.Now().Add(wait))
	}
}

func (a *Applier) call(ctx context.Context, w *change.Write, version string) (model.Object, error) {
	switch w.Verb {
	case change.Create:
		return a.API.Create(ctx, w.Want)
	case change.Delete:
		return nil, a.API.Delete(ctx, w.Key(), w.Live.GetUID(), version)
	default:
		return a.patch(ctx, w, version)
	}
}

func (a *Applier) patch(ctx context.Context, w *change.Write, version string) (model.Object, error) {
	patch, err := mergePatch(w, version)
	if err != nil {
		return nil, fmt.Errorf("making the patch: %w", err)
	}
	if w.Rehearse {
		if err := a.rehearse(ctx, w, patch); err != nil {
			return nil, err
		}
	}
	if w.Verb == change.UpdateStatus {
		return a.API.Patch(ctx, w.Key(), patch, "status")
	}
	return a.API.Patch(ctx, w.Key(), patch)
}

// stubAt returns a stub of an object at some version.
func stubAt(obj model.Object, version string) *model.Stub {
	stub := model.StubOf(obj)
	stub.ResourceVersion = version
	return stub
}
