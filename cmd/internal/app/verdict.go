package app

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/template"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// VersionWait judges one state after another for somebody who waits for a version to be stable.
type VersionWait struct {
	// Version is a version, or the name of a Stack.
	Version string
	// Stack is the one that the version stood for in the last state.
	Stack string

	// named means that the spec has named the version during this wait, and releasing that it has had a release.
	named, releasing bool
}

// Progress says what the version still waits for, which is nothing once it is stable.
// An error means that waiting is of no use.
func (w *VersionWait) Progress(a *App) (pending string, err error) {
	w.Stack = a.resolve(w.Version)
	if a.index(w.Stack) < 0 {
		if err := a.refuseArm(w.Version); err != nil {
			return "", err
		}
	}
	named := w.Stack == a.templateStack()
	w.named, w.releasing = w.named || named, w.releasing || a.Set.Spec.Release != nil
	switch {
	case a.Set.DeletionTimestamp != nil:
		return "", Fail(Superseded, "StackSet %s is being deleted", a.Set.Name)
	case a.Set.Spec.Release == nil && w.releasing:
		return "", Fail(Superseded, "spec.release of StackSet %s was removed", a.Set.Name)
	case a.Set.Spec.Release == nil && named:
		return "", a.errNoRelease()
	case a.Set.Spec.Release == nil:
		return w.unnamed(a), nil // The release may come with the version.
	case a.Set.Status.ObservedGeneration < a.Set.Generation:
		return "the controller has not acted on the latest change yet", nil
	case !a.targetIsCurrent():
		return a.unstarted(a.templateStack())
	}

	status, record := a.release(), a.recordOf(w.Stack)
	switch {
	case status.Stable == w.Stack:
		return a.serving(w.Stack, named)
	case named && status.Pending:
		return a.unstarted(w.Stack)
	case record != nil && record.Outcome == v1.OutcomeProgressing:
		return a.underWay(w.Stack)
	case slices.ContainsFunc(a.Stacks, func(s Stack) bool { return s.Eligible() && a.openCommand(s) != "" }):
		return "the controller has not dealt with a command yet", nil // It may be a retry.
	case history.Failed(record) && record.Reason == v1.ReasonSuperseded:
		return "", Fail(Superseded, "%s was superseded: %s", w.Stack, record.Message)
	case history.Failed(record) && record.Outcome == v1.OutcomeRolledBack:
		return "", Fail(Failed, "%s does not serve: %s", w.Stack, record.Message)
	case history.Failed(record):
		return "", Fail(Failed, "the release of %s is aborted (%s): %s", w.Stack, record.Reason, record.Message)
	case named:
		return "", Fail(Stuck, "%s is not being released, and %s is stable: retry it, or set another version", w.Stack, status.Stable)
	case w.named:
		return "", Fail(Superseded, "%s was superseded: the spec went on to %s", w.Stack, status.Target)
	case record != nil && record.Outcome == v1.OutcomeReplaced:
		// That is no verdict: a revert to it may be on its way from Git.
		return fmt.Sprintf("%s, which was stable until %s", w.unnamed(a), record.Message), nil
	}
	return w.unnamed(a), nil
}

func (w *VersionWait) unnamed(a *App) string {
	return fmt.Sprintf("the spec names version %s, not %s", template.Version(a.Set), w.Version)
}

// resolve returns the name of the Stack that a version stands for, which need not exist.
func (a *App) resolve(version string) string {
	if version == template.Version(a.Set) {
		return a.templateStack()
	}
	plainName := a.Set.Name + "-" + version
	if record := a.lastRecord(func(record *v1.ReleaseRecord) bool { return inFamily(record.Stack, plainName) }); record != nil {
		return record.Stack
	}
	if a.index(plainName) < 0 && (a.index(version) >= 0 || a.recordOf(version) != nil) {
		return version
	}
	return plainName
}

// targetIsCurrent reports whether status.release speaks of the present template. Conditions
// can be newer than it, when the spec is unreadable or the write of the release's progress failed.
func (a *App) targetIsCurrent() bool {
	status := a.release()
	if status == nil || !a.ofTemplateVersion(status.Target) {
		return false
	}
	ready := meta.FindStatusCondition(a.Set.Status.Conditions, v1.ConditionReady)
	return ready == nil || v1.Reason(ready.Reason) != v1.ReasonUnreadable && (v1.Reason(ready.Reason) != v1.ReasonReleasePending || status.Pending)
}

// unstarted fails for a stall of the StackSet's own. That of another Stack does not keep a fix from shipping.
func (a *App) unstarted(stack string) (string, error) {
	if stall := holding(&a.Set.Status.Observation, v1.ConditionStalled); stall != nil && v1.Reason(stall.Reason) != v1.ReasonStackStalled {
		return "", Fail(Stuck, "the release is stalled: %s", stall.Message)
	}
	return "the release of " + stack + " has yet to start", nil
}

func (a *App) underWay(stack string) (string, error) {
	summary := a.Summary()
	if i := a.index(stack); i >= 0 && summary.Stacks[i].State == Stalled {
		return "", Fail(Stuck, "the release is stalled: %s: %s", stack, summary.Stacks[i].Message)
	}
	if summary.State == Stalled && summary.Reason == v1.ReasonOverdue {
		return "", Fail(Stuck, "the release is stalled: %s", summary.Message)
	}
	if summary.Release.WaitingFor == "" {
		return stack + " does not serve all traffic yet", nil
	}
	pending := "the release waits for " + summary.Release.WaitingFor
	if run := undecidedRun(a.release()); run != nil && run.Message != "" {
		pending += ": " + run.Message
	}
	return pending, nil
}

// serving judges the stable Stack. One that the spec names must also have all traffic, as after an abort it may not.
func (a *App) serving(stack string, named bool) (string, error) {
	status, i := a.release(), a.index(stack)
	if i < 0 || status.Phase == v1.PhaseRollingBack || named && a.Actual()[i] != traffic.Total {
		return a.underWay(stack)
	}
	// The first Stack is stable without having passed any gate.
	if record := a.recordOf(stack); named && record != nil && record.Reason == v1.ReasonServing {
		switch health := a.stackHealth(a.Stacks[i], false); health.State {
		case Ready:
		case Stalled:
			return a.underWay(stack)
		default:
			return stack + " is not ready: " + health.Message, nil
		}
	}
	return "", nil
}
