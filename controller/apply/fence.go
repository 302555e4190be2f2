package apply

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// unansweredWrite is a write that may have been made, or may be yet.
type unansweredWrite struct {
	// object has the version that the write was conditional on. It has no UID if the write was a creation.
	object *model.Stub
	// needsFence means that the write would do harm if it were made after a later plan's writes.
	needsFence bool
	// uncached means that no view shows the object.
	uncached bool
	sentAt   time.Time
}

// lateLimit is how long a write is feared to arrive late. It is far beyond the API server's own timeout
// for a request, and ends the wait for an object that cannot be fenced.
const lateLimit = 5 * time.Minute

// rememberUnanswered keeps a write for Settle. Of two writes on one version of an object at most one can be made,
// and one fence stops both, so they share an entry.
func (a *Applier) rememberUnanswered(w *change.Write, version string) {
	late := unansweredWrite{
		object: stubAt(w.Object(), version), needsFence: w.HarmfulIfLate(), uncached: w.Uncached, sentAt: a.Now(),
	}
	earlier := slices.IndexFunc(a.unanswered, func(other unansweredWrite) bool {
		return model.KeyOf(other.object) == w.Key() && other.object.ResourceVersion == version
	})
	if earlier >= 0 {
		late.needsFence = late.needsFence || a.unanswered[earlier].needsFence
		a.unanswered = slices.Delete(a.unanswered, earlier, earlier+1)
	}
	a.unanswered = append(a.unanswered, late)
}

// canStillApply reports whether an object, which is nil if it does not exist, has the version that the write needs.
func (w unansweredWrite) canStillApply(live model.Object) bool {
	return live != nil && live.GetResourceVersion() == w.object.ResourceVersion
}

// Settle finds out what became of the unanswered writes, and raises the barrier to it. A write
// that has not been made is fenced: its object gets a new version, so that it can only conflict.
// Settle returns the objects that it could not settle. It must run before each view is taken.
func (a *Applier) Settle(ctx context.Context) []model.Key {
	if len(a.unanswered) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var unsettled []model.Key
	var remaining []unansweredWrite
	for _, late := range a.unanswered {
		if a.settle(ctx, late) {
			a.Barrier.Touch(a.Now())
			continue
		}
		remaining = append(remaining, late)
		unsettled = append(unsettled, model.KeyOf(late.object))
	}
	a.unanswered = remaining
	return unsettled
}

// settle reports whether a write can no longer surprise a later plan.
func (a *Applier) settle(ctx context.Context, late unansweredWrite) bool {
	live, known := a.read(ctx, late)
	if !known {
		return false
	}
	if !late.needsFence || !late.canStillApply(live) || a.Now().Sub(late.sentAt) > lateLimit {
		return true
	}
	return a.fence(ctx, late, live)
}

// fence gives an object a new version, and reports whether it is certain to have one now.
func (a *Applier) fence(ctx context.Context, late unansweredWrite, live model.Object) bool {
	version := live.GetResourceVersion()
	// The version is new to this annotation, so the write is never one that the server drops as a no-op.
	fenced := stubAt(live, version)
	fenced.Annotations = map[string]string{v1.AnnotationFence: version}

	barrier := a.Barrier
	write := change.Write{Verb: change.Update, Live: late.object, Want: fenced}
	write.Uncached = late.uncached
	outcome := a.send(ctx, &write, version)
	if outcome.Result == change.Applied {
		return outcome.Object.GetResourceVersion() != version
	}
	// A fence that fails must not make every list look too old to plan from.
	a.Barrier = barrier
	if outcome.Cause != change.Stale {
		return false
	}
	// Another write has come first, perhaps the unanswered one itself.
	live, known := a.read(ctx, late)
	return known && !late.canStillApply(live)
}

// read gets the object of a write, and raises the barrier to its present state.
// The object is nil if it does not exist, and known is false if the read failed.
func (a *Applier) read(ctx context.Context, late unansweredWrite) (live model.Object, known bool) {
	live, err := a.API.Get(ctx, model.KeyOf(late.object))
	a.noteRetryAfter(err)
	switch {
	case err == nil:
		if !late.uncached {
			a.Barrier.Require(live)
		}
		return live, true
	case apierrors.IsNotFound(err):
		if late.object.UID != "" {
			a.Barrier.RequireGone(late.object)
		}
		return nil, true
	}
	return nil, false
}
