// Package release is the state machine that takes a new Stack through the steps of spec.release.
//
// Advance works out the next status.release from the recorded one and from what is live. Desire turns the
// recorded status into weights, sizes, match and mirror, which then pass the gate like any others.
// Nothing is acted on before it is recorded, so any write may be a process's last.
//
// This file has the states and all transitions between them. Five facts are fields of the status and not states:
// Pending (a version waits to start), Held (a pause), Overridden (weights by hand), Parking and a loss of health.
package release

import (
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// State is where a StackSet's release stands.
type State string

const (
	// Idle means that no attempt is under way. The stable Stack has all traffic, and every Stack its own size.
	Idle State = "Idle"
	// Stepping means that a candidate is at one of the plan's steps.
	Stepping State = "Stepping"
	// Promoting means that it has passed them all, and is to take all traffic.
	Promoting State = "Promoting"
	// Watching means that it has all traffic, and that the stable Stack is kept to return to until the watch ends.
	Watching State = "Watching"
	// RollingBack means that a Stack which was stable before is to take all traffic, without any steps.
	RollingBack State = "RollingBack"
	// Settling means that the candidate has become stable, and is kept at the base size until all its units are ready.
	Settling State = "Settling"
	// Aborting means that the candidate has failed, and that its traffic is returning to the stable Stack.
	Aborting State = "Aborting"
)

// Trigger is something that may move a release to another state.
type Trigger string

const (
	// Start is a new version in the spec, or the command retry.
	Start Trigger = "Start"
	// StartWithoutSteps is the same under a plan that has no steps.
	StartWithoutSteps Trigger = "StartWithoutSteps"
	// StartRollback is the command rollback, or a version in the spec that was stable before.
	StartRollback Trigger = "StartRollback"
	// StepPassed means that a step other than the last was routed, judged, waited for and approved.
	StepPassed Trigger = "StepPassed"
	// LastStepPassed is the same for the last step, once the background analysis has passed too.
	LastStepPassed Trigger = "LastStepPassed"
	// StableNeverReady means that the candidate is ready, while the first Stack has never been.
	StableNeverReady Trigger = "StableNeverReady"
	// PromoteCommand skips the remaining steps, takes the weights back from an override, or ends a watch or the settling.
	PromoteCommand Trigger = "PromoteCommand"
	// TrafficMoved means that the candidate is ready at the base size, and that the routes give it all traffic.
	TrafficMoved Trigger = "TrafficMoved"
	// WatchStarted is TrafficMoved under a plan that has a watch.
	WatchStarted Trigger = "WatchStarted"
	// WatchEnded means that the watch has passed, or that the spec has gone on from a healthy candidate to a new version.
	WatchEnded Trigger = "WatchEnded"
	// StableReplaced means that the stable Stack was deleted, and that the candidate has most of the traffic left.
	StableReplaced Trigger = "StableReplaced"
	// Failure is a failed analysis, a missed deadline, a loss of health beyond the limits, or a deleted candidate.
	Failure Trigger = "Failure"
	// Superseded means that the spec has gone on to another version.
	Superseded Trigger = "Superseded"
	// AbortCommand is the command abort, or one that starts an attempt for another Stack.
	AbortCommand Trigger = "AbortCommand"
	// Completed means that the stable Stack has all traffic, and no longer needs the release's sizes.
	Completed Trigger = "Completed"
	// Overridden means that a person has edited spec.traffic.
	Overridden Trigger = "Overridden"
	// Abandoned means that there is nothing left to finish: the stable Stack is lost,
	// a person has given the candidate all traffic, or the status was damaged.
	Abandoned Trigger = "Abandoned"
)

// Transition says that a trigger takes a release from any of some states to another.
type Transition struct {
	From []State
	On   Trigger
	To   State
}

// Transitions returns the table of all transitions. A trigger has no effect in a
// state for which it has no row. What happens on entering each state is in enter.go.
func Transitions() []Transition {
	var (
		withCandidate = []State{Stepping, Promoting, Watching, RollingBack}
		ending        = []State{Settling, Aborting}
		underWay      = slices.Concat(withCandidate, ending)
		all           = slices.Concat([]State{Idle}, underWay)
	)
	return []Transition{
		{all, Start, Stepping},
		{all, StartWithoutSteps, Promoting},
		{all, StartRollback, RollingBack},

		{[]State{Stepping}, StepPassed, Stepping},
		{[]State{Stepping}, LastStepPassed, Promoting},
		{[]State{Stepping}, StableNeverReady, Promoting},
		{[]State{Stepping, Promoting}, PromoteCommand, Promoting},
		{[]State{RollingBack}, PromoteCommand, RollingBack},
		{[]State{Promoting, RollingBack}, TrafficMoved, Settling},
		{[]State{Promoting}, WatchStarted, Watching},
		{[]State{Watching}, WatchEnded, Settling},
		{[]State{Watching}, PromoteCommand, Settling},
		{withCandidate, StableReplaced, Settling},

		{withCandidate, Failure, Aborting},
		{withCandidate, Superseded, Aborting},
		{withCandidate, AbortCommand, Aborting},

		{ending, Completed, Idle},
		{[]State{Settling}, PromoteCommand, Idle},
		{ending, Overridden, Idle},
		{underWay, Abandoned, Idle},
	}
}

// On returns the state that a trigger leads to, if it has any effect in this one.
func (s State) On(trigger Trigger) (State, bool) {
	for _, transition := range Transitions() {
		if transition.On == trigger && slices.Contains(transition.From, s) {
			return transition.To, true
		}
	}
	return s, false
}

// Advancing reports whether a Stack is on its way to being stable.
func (s State) Advancing() bool {
	return s == Stepping || s == Promoting || s == Watching || s == RollingBack
}

// StateOf reads the state from a stored status, which may be nil. This is
// the only place where the status's phase is an input; elsewhere it is a label.
func StateOf(status *v1.ReleaseStatus) State {
	switch {
	case status == nil || status.Plan == nil:
		return Idle
	case status.Phase == v1.PhaseAborting:
		return Aborting
	case status.Phase == v1.PhaseSettling:
		return Settling
	case int(status.Step) <= len(status.Plan.Steps):
		return Stepping
	case status.Plan.Watch != nil && status.Step == watchStep(status.Plan):
		return Watching
	case status.Rollback:
		return RollingBack
	}
	return Promoting
}
