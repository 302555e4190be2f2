package release

import (
	"time"

	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Offers reports whether a stored status gives a person cause for a command. The release has the last word, as it also
// knows the Stacks. It takes some commands that are not offered, such as a retry in the middle of an attempt.
func Offers(status *v1.ReleaseStatus, present Present, verb Verb) bool {
	v := view{status: status, state: StateOf(status)}
	mayGoOn := len(history.Losses(status)) == 0 && status.Reason != v1.ReasonScaledToZero
	switch verb {
	case Approve:
		return mayGoOn && v.asksForApproval()
	case Promote:
		return mayGoOn && v.hasStepsToSkip()
	case Pause:
		return v.state == Stepping && status.Held == ""
	case Resume:
		return v.isHeld()
	case Abort:
		return v.state.Advancing() || returnsTo(status, present) != ""
	case Retry:
		return v.hasFailedOrOutdatedPlan()
	default:
		return verb == Rollback && WayBack(status, present) != ""
	}
}

func (v *view) asksForApproval() bool {
	if (v.state == Stepping || v.state == Watching) && undecided(v.status) != nil {
		return true
	}
	return v.state == Stepping && stepOf(v.status).Approve && !v.status.StepApproved
}

func (v *view) isHeld() bool {
	return v.status.Held != "" || v.status.Overridden || v.state.Advancing() && undecided(v.status) != nil
}

func (v *view) hasStepsToSkip() bool {
	switch v.state {
	case Stepping, Settling:
		return true
	case Watching:
		return !v.status.Overridden
	case Promoting, RollingBack:
		return v.status.Overridden || v.restored()
	default:
		return false
	}
}

func (v *view) hasFailedOrOutdatedPlan() bool {
	failed := v.status.Phase == v1.PhaseAborted || v.status.Phase == v1.PhaseRolledBack
	return v.status.Target != v.status.Stable && (failed || v.status.Held == v1.ReasonPlanChanged)
}

// ShareOfWait returns how much of the current step's wait has gone by, from 0 to 1, if it has one and that has begun.
func ShareOfWait(status *v1.ReleaseStatus, now time.Time) (share float64, waits bool) {
	end, waits := EndOfWait(status)
	if !waits || !now.Before(end) {
		return 1, waits
	}
	start := waitStart(status).Time
	return max(float64(now.Sub(start))/float64(max(end.Sub(start), 1)), 0), true
}
