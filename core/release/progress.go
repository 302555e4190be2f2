package release

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// followProgress goes through as many steps as have passed, and ends an attempt that has nothing left to do.
func (m *machine) followProgress() {
	m.noteWeights()
	m.skipStepsIfFirstNeverReady()
	for m.mayProgress() {
		m.noteRouting()
		if !m.state.Advancing() || m.status.StepRoutedAt == nil {
			break
		}
		m.openRuns()
		if !m.stepPassed() {
			break
		}
		if (m.atLastStep() || m.state == Watching) && !passed(m.status.BackgroundRun) {
			// The background analysis is told when to end only now, and what follows waits for its verdict.
			m.status.BackgroundUntil = cmp.Or(m.status.BackgroundUntil, m.now())
			break
		}
		m.leaveStep()
	}
	if (m.state == Settling || m.state == Aborting) && m.stableIsComplete() {
		m.fire(Completed)
	}
	if stable := m.stable(); m.state == Idle && (stable == none || m.weights[stable] == traffic.Total) {
		m.status.Forced = false
	}
}

func (v *view) mayProgress() bool {
	return v.state.Advancing() && v.recovering() == nil && !v.standsStill()
}

// noteWeights records since when the weights have been what they are. A Stack that shrinks with them drains from then.
func (m *machine) noteWeights() {
	if !m.timesWeights() {
		m.status.WeightsHash, m.status.WeightsSince = "", nil
		return
	}
	if hash := m.weightsHash(); hash != m.status.WeightsHash {
		m.status.WeightsHash = hash
		m.status.WeightsSince = m.now()
	}
}

// noteRouting records when a step is first ready and routed, and aborts one that has missed its deadline for that.
func (m *machine) noteRouting() {
	status := m.status
	if status.StepRoutedAt != nil {
		return
	}
	step, goal := m.step(), m.goal(nil)
	m.noteGated(goal.stacks[goal.candidate].Size)
	lacking := m.lacking(&step, goal)
	status.StepMet = status.StepMet || lacking == ""
	deadline := deadlineOf(status.Plan, step.Deadline)
	switch {
	case status.Overridden:
		// The routes are a person's now, and so is the decision to give up.
	case lacking == "":
		status.StepRoutedAt = m.now()
		status.WaitingSince = nil
	case status.StepMet || !m.elapsed(status.StepStartedAt, deadline):
	case m.state == RollingBack && m.weights[goal.candidate] > 0:
		// Aborting would send what has moved back to the Stack that is being left, so the deadline calls for a person.
		status.WaitingSince = cmp.Or(status.WaitingSince, status.StepStartedAt)
	default:
		message := fmt.Sprintf("%s was not reached within %s: %s", m.stepName(), deadline, lacking)
		m.abort(Failure, v1.ReasonDeadlineExceeded, message)
	}
}

func (m *machine) leaveStep() {
	switch {
	case m.atLastStep():
		m.fire(LastStepPassed)
	case m.state == Stepping:
		m.fire(StepPassed)
	case m.state == RollingBack:
		m.makeStable(m.candidate(), v1.ReasonRolledBack)
		m.fire(TrafficMoved)
	case m.state == Watching:
		m.endWatch(WatchEnded)
	case m.watches():
		m.fire(WatchStarted)
	default:
		m.makeStable(m.candidate(), v1.ReasonPromoted)
		m.fire(TrafficMoved)
	}
}

func (v *view) atLastStep() bool { return int(v.status.Step) == len(v.status.Plan.Steps) }

// stepPassed reports whether a routed step may be left. It is judged, then waited for, and then approved.
func (v *view) stepPassed() bool {
	step := v.step()
	met := v.status.Held == "" && v.judgedWell() && v.waited(&step) && (!step.Approve || v.status.StepApproved)
	return met && v.withdrawn() == nil
}

// withdrawn says why the routes have stopped matching or mirroring for a step that was routed, if they have.
func (v *view) withdrawn() error {
	if v.state != Stepping || v.status.StepRoutedAt == nil || v.status.Overridden ||
		v.stable() == none || v.candidate() == none {
		return nil
	}
	return v.o.Routes.CheckMatchAndMirror(v.matchAndMirror(new(v.step().Step), v.candidate()))
}

func (v *view) waited(step *resolvedStep) bool {
	return step.Wait == nil || v.elapsed(waitStart(v.status), step.Wait.Duration)
}

// waitStart is when the step was both routed and judged.
func waitStart(status *v1.ReleaseStatus) *metav1.Time {
	if run := status.StepRun; run != nil && status.StepRoutedAt.Before(&run.Since) {
		return &run.Since
	}
	return status.StepRoutedAt
}

// EndOfWait returns when the wait of the step that a release is at ends, if it has one and that has begun.
func EndOfWait(status *v1.ReleaseStatus) (end time.Time, waits bool) {
	plan := status.Plan
	if plan == nil || status.StepRoutedAt == nil || !StateOf(status).Advancing() {
		return time.Time{}, false
	}
	wait := stepOf(status).Wait
	if wait == nil {
		return time.Time{}, false
	}
	return waitStart(status).Add(wait.Duration), true
}

// lacking says what keeps a step from being ready and routed. It is empty if nothing does.
func (v *view) lacking(step *resolvedStep, goal *goal) string {
	candidate := goal.candidate
	// A rollback may have moved all traffic without every unit. Settling waits for the rest.
	retreated := v.state == RollingBack && v.weights[candidate] == traffic.Total
	size := goal.stacks[candidate].Size
	hasNoRoom := goal.awaitsRoom(candidate) && size.Replicas == 0
	if why := v.shortfall(candidate, size); why != "" && !retreated && !hasNoRoom {
		return why
	}
	return v.lackingRoutes(step, goal)
}

// lackingRoutes says what keeps a step from being routed, once the candidate's own units are no reason.
func (v *view) lackingRoutes(step *resolvedStep, goal *goal) string {
	candidate, routes := goal.candidate, v.o.Routes
	switch {
	case v.awaitsFirst():
		return "nothing is routed yet"
	case goal.awaitsRoom(candidate) && goal.overspent != none:
		return v.whyAllowanceIsSpent(goal.overspent)
	case goal.awaitsRoom(candidate):
		return "maxSurge has not left it room yet"
	case goal.awaitsBackend:
		return "the route's maxBackends leaves no place for another Stack yet"
	case v.status.Overridden:
		return ""
	case routes.Unconfirmed() != "":
		return routes.Unconfirmed()
	case v.weights[candidate] != step.weight || routes.InTransit():
		return "the routes do not carry its weight yet"
	}
	asked := v.matchAndMirror(&step.Step, candidate)
	if err := routes.CheckMatchAndMirror(asked); err != nil {
		return err.Error()
	}
	if !routes.HasMatchAndMirror(asked) {
		return "the routes for " + asked.Subject() + " are not in place yet"
	}
	return ""
}

// stableIsComplete reports whether the stable Stack can do without the sizes that the release sets.
func (v *view) stableIsComplete() bool {
	stable, routes := v.stable(), v.o.Routes
	if v.state == Aborting && v.awaitsFirst() {
		return true // There is no traffic to return.
	}
	if v.parked() {
		return v.weights[stable] == traffic.Total // It has no units to wait for.
	}
	if v.hasRoundsLeft(stable) {
		return false
	}
	if v.state == Settling {
		return v.live(stable).Complete() && v.shortfall(stable, v.goal(nil).stacks[stable].Size) == ""
	}
	return v.weights[stable] == traffic.Total && !routes.InTransit() && routes.HasMatchAndMirror(router.MatchAndMirror{})
}
