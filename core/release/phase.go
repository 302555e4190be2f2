package release

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/experiment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// label sets the phase and its reason, and tells of those that no action has told of.
func (m *machine) label() {
	status, was := m.status, ptr.Deref(m.set.Status.Release, v1.ReleaseStatus{})
	status.Phase, status.Reason = m.phase()
	if !m.active() && status.Phase != v1.PhaseAborted {
		status.Candidate, status.Step, status.BaseReplicas = "", 0, 0
	}
	switch {
	case status.Phase == was.Phase && status.Reason == was.Reason && status.Step == was.Step:
	case status.Phase == v1.PhasePaused:
		m.tell(EventPaused, "%s", m.pauseMessage())
	case was.Phase == v1.PhaseAborting && !m.active():
		m.tell(EventAborted, "all traffic is back on %s", status.Stable)
	}
}

func (v *view) phase() (v1.Phase, v1.Reason) {
	status := v.status
	switch {
	case status.Overridden:
		return v1.PhasePaused, v1.ReasonOverridden
	case !v.active():
		return v.phaseAtRest()
	case status.Phase == v1.PhaseAborting:
		return status.Phase, status.Reason
	case status.Phase == v1.PhaseSettling:
		return status.Phase, v1.ReasonSettling
	}
	switch st := stageOf(status); {
	case status.Rollback:
		return v1.PhaseRollingBack, v1.ReasonScaling
	case st.last:
		return v1.PhasePromoting, v1.ReasonScaling
	case status.Held != "":
		return v1.PhasePaused, status.Held
	case undecided(status) != nil:
		return v1.PhasePaused, experiment.ReasonFor(undecided(status).Phase)
	case status.StepRoutedAt == nil:
		return v1.PhaseProgressing, v1.ReasonScaling
	case !passed(status.StepRun):
		return v1.PhaseProgressing, v1.ReasonAnalysing
	case !v.waited(&st):
		return v1.PhaseProgressing, v1.ReasonWaiting
	case st.Approve && !status.StepApproved:
		return v1.PhasePaused, v1.ReasonAwaitingApproval
	}
	return v1.PhaseProgressing, v1.ReasonAnalysing
}

func (v *view) phaseAtRest() (v1.Phase, v1.Reason) {
	switch record := v.targetRecord(); {
	case v.status.Pending:
		return v1.PhasePending, v1.ReasonReleasePending
	case Failed(record) && record.Outcome == v1.OutcomeRolledBack:
		return v1.PhaseRolledBack, record.Reason
	case Failed(record):
		return v1.PhaseAborted, record.Reason
	}
	return v1.PhaseStable, ""
}
