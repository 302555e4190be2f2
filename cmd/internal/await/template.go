package await

import (
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// stallPatience is how long a stall may be older than an edit of a referenced workload. No generation tells.
const stallPatience = 30 * time.Second

// followTemplate deals with a referenced workload. Nothing is pending once the status speaks of its present template.
func (w *Version) followTemplate(a *view.App) (pending string, err error) {
	if err := w.checkReferent(a); err != nil || !a.OptedIn() {
		return "", err
	}
	r := a.Referent
	if r.Unobserved {
		return unobserved(a), nil
	}
	if w.Name == "" {
		w.digest = r.Digest
	}
	// A template gets another version if the workload rolls it out by itself.
	if w.digest == r.Digest {
		w.Name = r.Latest
	}
	if !a.TemplateUnseen() {
		w.stalledSince = time.Time{}
		return "", nil
	}
	w.wasInSpec = w.wasInSpec || resolve(a, w.Name) == a.TemplateStack()
	return w.unseen(a)
}

// checkReferent fails a wait for a template that cannot be read, or that nothing would release.
func (w *Version) checkReferent(a *view.App) error {
	switch r := a.Referent; {
	case r == nil, a.OptedIn(), a.Set.DeletionTimestamp != nil, r.Problem != "" && w.Name != "":
		return nil
	case r.Problem != "":
		return steer.ErrUnread(a)
	case r.Workload == nil:
		return failure.New(failure.Stuck, "there is no %s: create it", a.Reference())
	}
	return failure.New(failure.Stuck, "%s has not opted in: give it the label %s=%s",
		a.Reference(), v1.LabelReleasedBy, a.Set.Name)
}

func unobserved(a *view.App) string {
	return "the controller of " + a.Reference() + " has not acted on its latest change yet"
}

// unseen gives up only on a stall that lasts, and that is not the outcome of the earlier release.
func (w *Version) unseen(a *view.App) (string, error) {
	pending := "the controller has not taken up the pod template of " + a.Reference() + " yet"
	stall := view.Holding(&a.Set.Status.Observation, v1.ConditionStalled)
	if stall == nil || v1.Reason(stall.Reason) == v1.ReasonStackStalled ||
		a.Release() != nil && a.Release().Reason == v1.Reason(stall.Reason) {
		w.stalledSince = time.Time{}
		return pending, nil
	}
	if w.stalledSince.IsZero() {
		w.stalledSince = w.Now()
	}
	if w.Now().Sub(w.stalledSince) >= stallPatience {
		return stuck("the release is stalled: %s", stall.Message)
	}
	return pending + ", and last said: " + stall.Message, nil
}
