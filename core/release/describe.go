package release

import (
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// EventPrefix starts the reason of every event of a release.
const EventPrefix = "Release"

// The reasons of a release's events.
const (
	EventStarted        change.EventReason = "ReleaseStarted"
	EventStep           change.EventReason = "ReleaseStepStarted"
	EventPaused         change.EventReason = "ReleasePaused"
	EventApproved       change.EventReason = "ReleaseApproved"
	EventResumed        change.EventReason = "ReleaseResumed"
	EventPromoting      change.EventReason = "ReleasePromoting"
	EventSucceeded      change.EventReason = "ReleaseSucceeded"
	EventRollingBack    change.EventReason = "ReleaseRollingBack"
	EventAborting       change.EventReason = "ReleaseAborting"
	EventAborted        change.EventReason = "ReleaseAborted"
	EventCommandRefused change.EventReason = "ReleaseCommandRefused"
	EventStalled        change.EventReason = "ReleaseStalled"
)

func (m *machine) tell(reason change.EventReason, format string, args ...any) {
	m.events = append(m.events, change.Event{Subject: m.set, Reason: reason, Message: change.Plain(fmt.Sprintf(format, args...))})
}

func (v *view) stepName() string {
	switch steps := len(v.status.Plan.Steps); {
	case v.status.Rollback:
		return "the rollback"
	case int(v.status.Step) > steps:
		return "the promotion"
	default:
		return fmt.Sprintf("step %d of %d", v.status.Step, steps)
	}
}

func (v *view) pauseMessage() string {
	switch {
	case v.status.Overridden || !v.active():
		return "spec.traffic sets the weights: resume to hand them back to the release"
	case v.status.Reason == v1.ReasonPlanChanged:
		return fmt.Sprintf("spec.release was edited during %s of %s: resume to go on with the old plan, or retry to start again with the new", v.stepName(), v.status.Candidate)
	case v.status.Held == "" && undecided(v.status) != nil:
		run := undecided(v.status)
		return fmt.Sprintf("experiment %s ended %s: %s. Resume to run it again, approve to go on without it, or abort", run.Experiment, run.Phase, run.Message)
	case v.status.Reason == v1.ReasonAwaitingApproval:
		return fmt.Sprintf("%s of %s waits for approval", v.stepName(), v.status.Candidate)
	}
	return fmt.Sprintf("%s is paused at %s: resume or abort it", v.status.Candidate, v.stepName())
}

// describe turns the recorded status into findings. Their texts change only with it, so waiting costs no writes.
func (v *view) describe(in *Intent) {
	status := v.status
	problem := Validate(v.set.Spec.Release)
	if target := v.find(status.Target); status.Pending && target != none && in.stable != none {
		record := v.record(target)
		problem = v.obstacle(target, record != nil && record.WasStable)
	}
	if problem != nil {
		v.Stall(v.set, v1.ReasonInvalidSpec, EventStalled, "%v", problem)
	}
	v.describeRationing(in)
	switch record := v.targetRecord(); {
	case status.Phase == v1.PhasePaused:
		v.Pause(v.set, status.Reason, "%s", v.pauseMessage())
	case v.find(v.Container.CurrentStack) == none && !Failed(record) && v.set.Status.ObservedStackVersion == v.Container.CurrentVersion():
		v.Stall(v.set, v1.ReasonUnknownStack, EventStalled, "%s, which the spec names, was deleted: set a new version", v.Container.CurrentStack)
	case status.Phase == "" || status.Phase == v1.PhasePending || status.Target != v.Container.CurrentStack:
		v.Wait(v.set, v1.ReasonReleasePending, "", "the release of %s has yet to start", v.Container.CurrentStack)
	case v.active():
		v.describeAttempt()
	case Failed(record):
		v.Stall(v.set, record.Reason, "", "%s does not serve, as %s. Retry it, or set another version", record.Stack, record.Message)
	}
}

func (v *view) describeAttempt() {
	status, st := v.status, stageOf(v.status)
	var doing string
	switch {
	case status.Phase == v1.PhaseAborting:
		doing = fmt.Sprintf("the release of %s is aborted, and the traffic is to return to %s", status.Candidate, status.Stable)
	case status.Phase == v1.PhaseSettling:
		doing = status.Stable + " is stable, and gets its own size back once all its pods are updated and ready"
	case status.Reason == v1.ReasonAnalysing && len(runsOf(status)) > 0:
		run := status.StepRun
		if passed(run) && status.BackgroundRun != nil {
			run = status.BackgroundRun
		}
		doing = fmt.Sprintf("%s of %s waits for experiment %s", v.stepName(), status.Candidate, run.Experiment)
	case status.StepRoutedAt != nil && st.Wait != nil:
		doing = fmt.Sprintf("%s of %s lasts until %s", v.stepName(), status.Candidate, v.waitStart().Add(st.Wait.Duration).UTC().Format(time.RFC3339))
	default:
		doing = fmt.Sprintf("%s is being scaled and routed for %s", status.Candidate, v.stepName())
	}
	// There is nothing safer to fall back to from here, so the deadline calls for a person.
	if deadline := deadlineOf(status.Plan, nil); status.WaitingSince != nil && v.elapsed(status.WaitingSince, deadline) {
		v.Stall(v.set, v1.ReasonOverdue, EventStalled, "%s, but %s have passed: see the conditions of the Stacks", doing, deadline)
	} else {
		v.Wait(v.set, status.Reason, "", "%s", doing)
	}
}

func (v *view) describeRationing(in *Intent) {
	if in.wanted == nil || in.candidate == none || v.Live[in.candidate].Podless {
		return
	}
	if st := stageOf(v.status); !st.last && in.wanted[in.candidate] < st.size {
		v.Warn(v.set, v1.ReasonSizeLimited, EventStalled, "%s asks for %d replicas, but spec.release.maxSurge leaves room for %d", v.stepName(), st.size, in.wanted[in.candidate])
	}
	for i, wanted := range in.wanted {
		if _, isArm := in.arms[i]; isArm && wanted < armSize(&v.Container.Stacks[i]) {
			v.Warn(v.set, v1.ReasonSizeLimited, EventStalled, "spec.release.maxSurge leaves no room for all of arm %s: raise it, or give the arms more weight", v.name(i))
		}
	}
}
