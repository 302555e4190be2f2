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

// unanswered is a write that may have been made, or may be yet.
type unanswered struct {
	// object has the version that the write was conditional on. It has no UID if the write was a creation.
	object *model.Stub
	fence  bool
	sent   time.Time
}

// lateLimit is far beyond the API server's own timeout for a request. It ends the wait for an object that takes no fence.
const lateLimit = 5 * time.Minute

func (a *Applier) await(w *change.Write, version string) {
	late := unanswered{object: withVersion(w.Object(), version), fence: w.HarmfulIfLate(), sent: a.Now()}
	// Of two writes on one version at most one can be made, and one fence stops both.
	a.unanswered = slices.DeleteFunc(a.unanswered, func(earlier unanswered) bool {
		same := model.KeyOf(earlier.object) == w.Key() && earlier.object.ResourceVersion == version
		late.fence = late.fence || same && earlier.fence
		return same
	})
	a.unanswered = append(a.unanswered, late)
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
	a.unanswered = slices.DeleteFunc(a.unanswered, func(late unanswered) bool {
		if a.settle(ctx, late) {
			a.Barrier.Touch(a.Now())
			return true
		}
		unsettled = append(unsettled, model.KeyOf(late.object))
		return false
	})
	return unsettled
}

func (a *Applier) settle(ctx context.Context, late unanswered) bool {
	live, known := a.read(ctx, late)
	if !known || live == nil || !late.fence || live.GetResourceVersion() != late.object.ResourceVersion || a.Now().Sub(late.sent) > lateLimit {
		return known
	}
	// The version is new to this annotation, so the write is never one that the server drops as a no-op.
	fenced := withVersion(live, live.GetResourceVersion())
	fenced.Annotations = map[string]string{v1.AnnotationFence: live.GetResourceVersion()}
	// A fence that fails must not make every list look too old to plan from.
	barrier := a.Barrier
	outcome := a.send(ctx, &change.Write{Verb: change.Update, Live: late.object, Want: fenced}, live.GetResourceVersion())
	if outcome.Result == change.Applied {
		return outcome.Object.GetResourceVersion() != live.GetResourceVersion()
	}
	a.Barrier = barrier
	if outcome.Cause == change.Stale {
		live, known = a.read(ctx, late)
		return known && (live == nil || live.GetResourceVersion() != late.object.ResourceVersion)
	}
	return false
}

// read raises the barrier to the object's present state. The object is nil if it does not exist.
func (a *Applier) read(ctx context.Context, late unanswered) (live model.Object, known bool) {
	live, err := a.API.Get(ctx, model.KeyOf(late.object))
	switch {
	case err == nil:
		a.Barrier.Require(live)
		return live, true
	case apierrors.IsNotFound(err):
		if late.object.UID != "" {
			a.Barrier.RequireGone(late.object)
		}
		return nil, true
	}
	return nil, false
}
