package release

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// label stores the state, with what holds it up, as the status's phase and reason. It also tells of a pause,
// and of the end of an abort, as only the comparison with the recorded status shows those.
func (m *machine) label() {
	status, was := m.status, ptr.Deref(m.set.Status.Release, v1.ReleaseStatus{})
	status.Phase, status.Reason = m.phase()
	if m.state == Idle && status.Phase != v1.PhaseAborted {
		status.Candidate = ""
		status.Step, status.BaseReplicas = 0, 0
	}
	switch {
	case status.Phase == was.Phase && status.Reason == was.Reason && status.Step == was.Step:
	case status.Phase == v1.PhasePaused:
		m.tell(EventPaused, "%s", m.pauseMessage())
	case was.Phase == v1.PhaseAborting && m.state == Idle && !status.Overridden:
		m.tell(EventAborted, "all traffic is back on %s", status.Stable)
	}
}

func (v *view) phase() (v1.Phase, v1.Reason) {
	if v.status.Overridden && !v.overrideOnlyLeavesFailure() {
		return v1.PhasePaused, v1.ReasonOverridden
	}
	if v.restored() {
		return v1.PhasePaused, v1.ReasonRestored
	}
	phase, reason := v.phaseOfState()
	if v.recovering() != nil && phase != v1.PhasePaused {
		reason = v1.ReasonUnhealthy
	}
	if v.standsStill() && phase != v1.PhasePaused {
		reason = v1.ReasonScaledToZero
	}
	return phase, reason
}

// overrideOnlyLeavesFailure reports whether spec.traffic just gives everything to the stable Stack, while
// the spec names a failed version. The failure is then what matters, and a pause would hide it.
func (v *view) overrideOnlyLeavesFailure() bool {
	elsewhere := func(entry v1.DesiredTraffic) bool {
		return v.o.StackMeant(entry.StackName) != v.status.Stable && entry.Weight > 0
	}
	return v.state == Idle && history.Failed(v.targetRecord()) && !slices.ContainsFunc(v.set.Spec.Traffic, elsewhere)
}

func (v *view) phaseOfState() (v1.Phase, v1.Reason) {
	switch v.state {
	case Stepping:
		return v.phaseOfStep()
	case Promoting:
		return v1.PhasePromoting, v1.ReasonScaling
	case Watching:
		return v.phaseOfWatch()
	case RollingBack:
		return v1.PhaseRollingBack, v1.ReasonScaling
	case Settling:
		return v1.PhaseSettling, v1.ReasonSettling
	case Aborting:
		return v1.PhaseAborting, v.status.Reason
	default:
		return v.phaseWhenIdle()
	}
}

// phaseOfStep names the first thing that keeps a step from passing.
func (v *view) phaseOfStep() (v1.Phase, v1.Reason) {
	status, step := v.status, v.step()
	switch {
	case status.Held != "":
		return v1.PhasePaused, status.Held
	case undecided(status) != nil:
		return v1.PhasePaused, experiment.ReasonFor(undecided(status).Phase)
	case status.StepRoutedAt == nil:
		return v1.PhaseProgressing, v1.ReasonScaling
	case !passed(status.StepRun):
		return v1.PhaseProgressing, v1.ReasonAnalysing
	case !v.waited(&step):
		return v1.PhaseProgressing, v1.ReasonWaiting
	case step.Approve && !status.StepApproved:
		return v1.PhasePaused, v1.ReasonAwaitingApproval
	}
	return v1.PhaseProgressing, v1.ReasonAnalysing // Only the background analysis is left.
}

func (v *view) phaseOfWatch() (v1.Phase, v1.Reason) {
	if run := undecided(v.status); run != nil {
		return v1.PhasePaused, experiment.ReasonFor(run.Phase)
	}
	if v.status.BackgroundUntil != nil {
		return v1.PhaseWatching, v1.ReasonAnalysing
	}
	return v1.PhaseWatching, v1.ReasonWatching
}

// phaseWhenIdle says what has become of the version that the spec names.
func (v *view) phaseWhenIdle() (v1.Phase, v1.Reason) {
	record := v.targetRecord()
	switch {
	case v.status.Pending:
		return v1.PhasePending, v1.ReasonReleasePending
	case !history.Failed(record):
		return v1.PhaseStable, ""
	case record.Outcome == v1.OutcomeRolledBack:
		return v1.PhaseRolledBack, record.Reason
	}
	return v1.PhaseAborted, record.Reason
}
