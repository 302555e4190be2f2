package release

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// report turns the recorded status into findings. Their texts change only with it, so waiting costs no writes.
func report(b *change.Builder, v *view, g *goal) {
	if err := v.invalid(); err != nil && !v.awaitsReferent() {
		b.Stall(v.set, v1.ReasonInvalidSpec, EventStalled, "%v", err)
	}
	if err := v.withdrawn(); err != nil {
		b.Stall(v.set, v1.ReasonInvalidSpec, EventStalled, "%s cannot go on: %v", v.stepName(), err)
	}
	reportLackOfRoom(b, v, g)
	reportHealth(b, v)
	reportPhase(b, v)
}

// Headline returns what a status that is about to be recorded says of the release, if that is news. It never has
// an event, which is for the report to send.
func Headline(scope *change.Scope, o *observed.State, next *v1.ReleaseStatus) (finding change.Finding, news bool) {
	was := o.StackSet.Status.Release
	if was == nil || next == nil ||
		was.Phase == next.Phase && was.Reason == next.Reason && was.Attempt == next.Attempt && was.Step == next.Step {
		return change.Finding{}, false
	}
	b, v := scope.Builder(), newView(scope, o, next)
	reportPhase(b, &v)
	if len(b.Findings) == 0 || b.Findings[0].Event != "" {
		b.Wait(v.set, v1.ReasonObjectsPending, "", "the release is %s, and the Stacks have yet to follow", next.Phase)
	}
	return b.Findings[len(b.Findings)-1], true
}

// reportPhase makes one finding, or none if the release is at rest.
func reportPhase(b *change.Builder, v *view) {
	status, current, record := v.status, v.o.CurrentStack, v.targetRecord()
	deleted := v.o.FindVersion(current) == none && v.set.Status.ObservedStackVersion == v.o.CurrentVersion()
	switch {
	case status.Phase == v1.PhasePaused && v.canTakeCommands():
		b.Pause(v.set, status.Reason, "%s", v.pauseMessage())
	case deleted && !history.Failed(record):
		b.Stall(v.set, v1.ReasonUnknownStack, EventStalled,
			"%s, which the spec names, was deleted: set a new version", current)
	case status.Phase == "" || status.Phase == v1.PhasePending || status.Target != current:
		b.Wait(v.set, v1.ReasonReleasePending, "", "the release of %s has yet to start", current)
	case v.state != Idle:
		reportAttempt(b, v)
	case history.Failed(record):
		b.Stall(v.set, record.Reason, "", "%s does not serve, as %s. %s",
			record.Stack, record.Message, v.adviceAfterFailure())
	}
}

// invalid says what is wrong with spec.release or, if a version waits to start, what keeps it from doing so.
func (v *view) invalid() error {
	if target := v.target(); v.status.Pending && target != none && v.stable() != none {
		return v.obstacle(target, v.wasStable(target))
	}
	return Validate(v.set.Spec.Release)
}

func reportAttempt(b *change.Builder, v *view) {
	if v.overdue() {
		b.Stall(v.set, v1.ReasonOverdue, EventStalled,
			"%s, but %s have passed: see the conditions of the Stacks", v.activity(), deadlineOf(v.status.Plan, nil))
	} else {
		b.Wait(v.set, v.status.Reason, "", "%s", v.activity())
	}
}

// overdue reports whether a wait has outlasted its deadline that has nothing
// safer to fall back to. Such a wait cannot abort, and so calls for a person.
func (v *view) overdue() bool {
	since := v.status.WaitingSince
	return since != nil && v.elapsed(since, deadlineOf(v.status.Plan, nil))
}

func reportLackOfRoom(b *change.Builder, v *view, g *goal) {
	if g.surgeTargets == nil || g.candidate == none || v.live(g.candidate).Podless {
		return
	}
	if g.overspent != none {
		b.Warn(v.set, v1.ReasonSizeLimited, EventStalled, "%s: mend the others, or raise it and retry",
			v.whyAllowanceIsSpent(g.overspent))
	}
	// With no surge, the size that a weight takes may be rounded down. That is no limit that anybody has to lift.
	step, room := v.step(), g.surgeTargets[g.candidate]
	if asked := step.size; v.state == Stepping && room < asked && asked > sizeFor(v.status.BaseReplicas, step.weight) {
		b.Warn(v.set, v1.ReasonSizeLimited, EventStalled,
			"%s asks for %d replicas, but spec.release.maxSurge leaves room for %d", v.stepName(), asked, room)
	}
	for i, room := range g.surgeTargets {
		if g.isArm(i) && room < armSize(&v.o.Stacks[i]) {
			b.Warn(v.set, v1.ReasonSizeLimited, EventStalled,
				"spec.release.maxSurge leaves no room for all of arm %s: raise it, or give the arms more weight", v.name(i))
		}
	}
}

// activity says what an attempt that is not paused is doing.
func (v *view) activity() string {
	status, step := v.status, v.step()
	switch {
	case v.standsStill():
		return fmt.Sprintf("%s of %s starts again once spec.replicas is above 0", v.stepName(), status.Candidate)
	case v.recovering() != nil:
		loss := v.recovering()
		return fmt.Sprintf("%s waits until %s for %s to recover", v.stepName(),
			loss.Since.Add(v.recoveryTime()).UTC().Format(time.RFC3339), loss.Stack)
	case v.state == Aborting:
		return fmt.Sprintf("the release of %s is aborted, and the traffic is to return to %s",
			status.Candidate, status.Stable)
	case v.state == Settling:
		return status.Stable + " is stable, and gets its own size back once all its pods are updated and ready"
	case status.Reason == v1.ReasonAnalysing && len(runsOf(status)) > 0:
		return v.analysingMessage()
	case status.StepRoutedAt != nil && step.Wait != nil:
		end := waitStart(v.status).Add(step.Wait.Duration).UTC().Format(time.RFC3339)
		return fmt.Sprintf("%s of %s lasts until %s", v.stepName(), status.Candidate, end)
	}
	return fmt.Sprintf("%s is being scaled and routed for %s", status.Candidate, v.stepName())
}

// analysingMessage names the experiment that a step waits for.
func (v *view) analysingMessage() string {
	run := v.status.StepRun
	if passed(run) && v.status.BackgroundRun != nil {
		run = v.status.BackgroundRun
	}
	message := fmt.Sprintf("%s of %s waits for experiment %s", v.stepName(), v.status.Candidate, run.Experiment)
	if e := v.o.Experiment(run.Experiment); e != nil && e.UID == run.UID && analysis.Throttling(&e.Status) != "" {
		message += ", in which " + analysis.Throttling(&e.Status)
	}
	return message
}

func (v *view) pauseMessage() string {
	status, run := v.status, undecided(v.status)
	switch {
	case status.Overridden || v.state == Idle:
		return "spec.traffic sets the weights: resume to hand them back to the release"
	case status.Reason == v1.ReasonRestored:
		return fmt.Sprintf("%s was being released before a restore, and stays at %s%%: resume to start %s anew, or abort",
			status.Candidate, v.step().weight, v.stepName())
	case status.Reason == v1.ReasonFieldReset && v.o.Referent != nil:
		return fmt.Sprintf("%s was changed during %s of %s: resume or abort it",
			cmp.Or(v.o.Referent.Disturbed, "a borrowed field"), v.stepName(), status.Candidate)
	case status.Reason == v1.ReasonPlanChanged:
		return fmt.Sprintf("spec.release was edited during %s of %s: %s", v.stepName(), status.Candidate, v.adviceAfterEdit())
	case status.Held == "" && run != nil:
		return fmt.Sprintf("experiment %s ended %s: %s. %s", run.Experiment, run.Phase, run.Message, v.adviceWhenUndecided())
	case status.Reason == v1.ReasonAwaitingApproval:
		return fmt.Sprintf("%s of %s waits for approval", v.stepName(), status.Candidate)
	}
	return fmt.Sprintf("%s is paused at %s: resume or abort it", status.Candidate, v.stepName())
}

func (v *view) stepName() string {
	switch v.state {
	case RollingBack:
		return "the rollback"
	case Watching:
		return "the watch"
	case Promoting:
		return "the promotion"
	default:
		return fmt.Sprintf("step %d of %d", v.status.Step, len(v.status.Plan.Steps))
	}
}
