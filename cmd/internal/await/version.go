package await

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/template"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Version waits for a version to be stable. It remembers what earlier states showed.
type Version struct {
	// Name is a version, or the name of a Stack. If it is empty, it becomes that of a referenced workload's template.
	Name string
	// Now is needed only for a referenced workload.
	Now func() time.Time
	// Stack is the one that the version stood for in the last state.
	Stack string

	// wasInSpec means that the spec has named the version during this wait.
	wasInSpec bool
	// hadRelease means that the spec has had a release during this wait.
	hadRelease bool
	// digest identifies the template that Name was taken from, if it was.
	digest string
	// stalledSince is when a stall was first seen in a status that does not speak of that template.
	stalledSince time.Time
}

// Progress is the Condition that the version is stable.
func (w *Version) Progress(a *view.App) (pending string, err error) {
	if pending, err = w.followTemplate(a); err != nil || pending != "" && a.Set.DeletionTimestamp == nil {
		return pending, err
	}
	return w.judge(a)
}

func (w *Version) judge(a *view.App) (string, error) {
	w.Stack = resolve(a, w.Name)
	if err := steer.CheckNotAnArm(a, w.Name); err != nil && a.Index(w.Stack) < 0 {
		return "", err
	}
	w.wasInSpec = w.wasInSpec || w.inSpec(a)
	w.hadRelease = w.hadRelease || a.Set.Spec.Release != nil
	switch {
	case a.Set.DeletionTimestamp != nil:
		return superseded("StackSet %s is being deleted", a.Set.Name)
	case a.Set.Spec.Release == nil:
		return w.withoutRelease(a)
	case a.Set.Status.ObservedGeneration < a.Set.Generation:
		return view.ChangeUnseen, nil
	case !targetIsCurrent(a):
		return unstarted(a, a.TemplateStack())
	}
	// What serves, or is about to, is not what the spec describes. A verdict on it says more, though.
	if ignored := warningFor(a, v1.ReasonTemplateIgnored); ignored != "" && w.inSpec(a) {
		if !history.Failed(a.Record(w.Stack)) {
			return stuck("an edit has had no effect: %s", ignored)
		}
	}
	return w.inRelease(a)
}

func (w *Version) inSpec(a *view.App) bool { return w.Stack == a.TemplateStack() }

func (w *Version) notInSpec(a *view.App) string {
	source := cmp.Or(a.Reference(), "the spec")
	return fmt.Sprintf("%s names version %s, not %s", source, template.Version(a.Set), w.Name)
}

func (w *Version) withoutRelease(a *view.App) (string, error) {
	switch {
	case w.hadRelease:
		return superseded("spec.release of StackSet %s was removed", a.Set.Name)
	case w.inSpec(a):
		return "", steer.ErrNoRelease(a)
	}
	return w.notInSpec(a), nil // The release may come with the version.
}

// inRelease judges the version by a status that speaks of the present spec.
func (w *Version) inRelease(a *view.App) (string, error) {
	status, record := a.Release(), a.Record(w.Stack)
	hasOpenCommand := func(s view.Stack) bool { return s.Eligible() && a.OpenCommand(s) != "" }
	switch {
	case status.Stable == w.Stack && restsAtZero(a):
		return "", nil
	case status.Stable == w.Stack:
		return w.whileStable(a)
	case w.inSpec(a) && status.Pending:
		return unstarted(a, w.Stack)
	case record != nil && record.Outcome == v1.OutcomeProgressing:
		return underWay(a, w.Stack)
	case slices.ContainsFunc(a.Stacks, hasOpenCommand):
		return "the controller has not dealt with a command yet", nil // It may be a retry.
	case history.Failed(record):
		return "", verdict(w.Stack, record)
	case w.inSpec(a):
		return notReleased(a, w.Stack)
	case w.wasInSpec:
		return superseded("%s was superseded: the spec went on to %s", w.Stack, status.Target)
	case record != nil && record.Outcome == v1.OutcomeReplaced:
		// That is no verdict: a revert to it may be on its way from Git.
		return fmt.Sprintf("%s, which was stable until %s", w.notInSpec(a), record.Message), nil
	}
	return w.notInSpec(a), nil
}

// restsAtZero reports whether the stable Stack is to have all traffic and no pod, so that there is none to wait for.
func restsAtZero(a *view.App) bool {
	return model.Parked(a.Set) && release.StateOf(a.Release()) == release.Idle && !a.Release().Overridden
}

func notReleased(a *view.App, stack string) (string, error) {
	remedy := "set another version"
	if a.Reference() != "" {
		remedy = a.WayToNewVersion()
	}
	if i := a.Index(stack); i >= 0 && a.Stacks[i].Live() {
		remedy = "retry it, or " + remedy
	}
	return stuck("%s is not being released, and %s is stable: %s", stack, a.Release().Stable, remedy)
}

// verdict returns the error for an attempt that failed.
func verdict(stack string, record *v1.ReleaseRecord) error {
	switch {
	case record.Reason == v1.ReasonSuperseded:
		return failure.New(failure.Superseded, "%s was superseded: %s", stack, record.Message)
	case record.Reason == v1.ReasonRolledBack:
		return failure.New(failure.Failed, "%s does not serve: %s", stack, record.Message)
	case record.Outcome == v1.OutcomeRolledBack:
		return failure.New(failure.Failed, "%s is rolled back (%s): %s", stack, record.Reason, record.Message)
	}
	return failure.New(failure.Failed, "the release of %s is aborted (%s): %s", stack, record.Reason, record.Message)
}

// whileStable judges the stable Stack. It must have the traffic that is its own, as after an abort it may not, and
// no Stack may be failing its requests.
func (w *Version) whileStable(a *view.App) (string, error) {
	i, state := a.Index(w.Stack), release.StateOf(a.Release())
	// A version that the spec has left may share the traffic with a newer one at its steps, or by a person's choice.
	mayShare := !w.inSpec(a) && (state == release.Stepping || state == release.Promoting || a.Release().Overridden)
	if i < 0 || a.Release().Phase == v1.PhaseRollingBack || !mayShare && a.Actual()[i] != traffic.Total {
		return underWay(a, w.Stack)
	}
	if dead := a.Dead(); dead >= 0 {
		return unready(a, dead)
	}
	switch record := a.Record(w.Stack); {
	case record != nil && record.NeverReady:
		return unready(a, i)
	case record != nil && record.Reason == v1.ReasonServing && w.inSpec(a):
		return unproven(a, i)
	}
	return "", nil
}

// unproven judges a Stack that is stable without any step having seen it routed, as the first one is.
// status.traffic gives that its weight even before it has a route, so only the conditions tell.
func unproven(a *view.App, stack int) (string, error) {
	summary := a.Summary()
	switch {
	case summary.Stacks[stack].State != view.Ready:
		return unready(a, stack)
	case summary.State == view.Waiting:
		return summary.Message, nil
	// A fault in the steps concerns the next version.
	case summary.State == view.Stalled && release.Validate(a.Set.Spec.Release) == nil:
		return stuck("the StackSet is stalled: %s", summary.Message)
	}
	return "", nil
}

// unready waits for a Stack, since pods may recover, unless it is known to need a person.
func unready(a *view.App, stack int) (string, error) {
	s := a.Summary().Stacks[stack]
	if s.State == view.Stalled {
		return underWay(a, s.Name)
	}
	return withWarning(a, s.Name+" is not ready: "+cmp.Or(s.Message, "none of its units is"), v1.ReasonUnhealthy), nil
}

// resolve returns the name of the Stack that a version stands for, which need not exist.
func resolve(a *view.App, version string) string {
	if version == template.Version(a.Set) {
		return a.TemplateStack()
	}
	plainName := a.StackOf(version)
	record := a.LastRecord(func(record *v1.ReleaseRecord) bool { return template.HasPlainName(record.Stack, plainName) })
	if record != nil {
		return record.Stack
	}
	if full := a.StackMeant(version); a.Index(plainName) < 0 && (a.Index(full) >= 0 || a.Record(full) != nil) {
		return full
	}
	return plainName
}

// targetIsCurrent reports whether status.release speaks of the present template. Conditions
// can be newer than it, when the spec is unreadable or the write of the release's progress failed.
func targetIsCurrent(a *view.App) bool {
	status := a.Release()
	if status == nil || !template.MayDescribe(a.Set, status.Target) {
		return false
	}
	ready := meta.FindStatusCondition(a.Set.Status.Conditions, v1.ConditionReady)
	if ready == nil {
		return true
	}
	reason := v1.Reason(ready.Reason)
	return reason != v1.ReasonUnreadable && (reason != v1.ReasonReleasePending || status.Pending)
}

// unstarted fails for a stall of the StackSet's own. That of another Stack does not keep a fix from shipping.
func unstarted(a *view.App, stack string) (string, error) {
	stall := view.Holding(&a.Set.Status.Observation, v1.ConditionStalled)
	if stall != nil && v1.Reason(stall.Reason) != v1.ReasonStackStalled {
		return stuck("the release is stalled: %s", stall.Message)
	}
	return "the release of " + stack + " has yet to start", nil
}

func underWay(a *view.App, stack string) (string, error) {
	summary := a.Summary()
	if i := a.Index(stack); i >= 0 && summary.Stacks[i].State == view.Stalled {
		return stuck("the release is stalled: %s: %s", stack, summary.Stacks[i].Message)
	}
	if summary.State == view.Stalled && summary.Reason == v1.ReasonOverdue {
		return stuck("the release is stalled: %s", summary.Message)
	}
	if summary.Release.WaitingFor == "" {
		return stack + " does not serve all traffic yet", nil
	}
	pending := "the release waits for " + summary.Release.WaitingFor
	if run := view.UndecidedRun(a.Release()); run != nil && run.Message != "" {
		pending += ": " + run.Message
	}
	return withWarning(a, pending, v1.ReasonCapacityShort, v1.ReasonUnhealthy), nil
}
