package release

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These functions answer from a stored status alone, for those who show a release or steer it.

// Present holds the actual weight of each Stack that exists.
type Present map[types.UID]traffic.Weight

// WayBack returns the Stack that a rollback is for unless it names one, or "" if there is none. Traffic that is on its
// way back, or is kept ready to go back, has its Stack already. Otherwise it is the last one that was replaced.
func WayBack(status *v1.ReleaseStatus, present Present) string {
	if StateOf(status) == Watching {
		return status.Stable
	}
	if refuge := returnsTo(status, present); refuge != "" {
		return refuge
	}
	for _, record := range slices.Backward(status.History) {
		if _, exists := present[record.UID]; exists && record.Outcome == v1.OutcomeReplaced {
			return record.Stack
		}
	}
	return ""
}

// Refuge returns the Stack that takes the traffic of the failed and unhealthy ones, or "" if none is being left.
func Refuge(status *v1.ReleaseStatus, present Present) string {
	if len(history.Losses(status)) > 0 {
		return status.Stable
	}
	return returnsTo(status, present)
}

// returnsTo returns the Stack that an abort or a rollback has yet to give all traffic, if there is one.
func returnsTo(status *v1.ReleaseStatus, present Present) string {
	failedAndServes := func(record v1.ReleaseRecord) bool { return history.Failed(&record) && present[record.UID] > 0 }
	switch state := StateOf(status); {
	case state == RollingBack:
		return status.Candidate
	case state == Aborting, state == Idle && slices.ContainsFunc(status.History, failedAndServes):
		return status.Stable
	}
	return ""
}

// HealthLimits returns how many losses of health the attempt under way may have, and how long each may last.
func HealthLimits(status *v1.ReleaseStatus) (losses int32, recovery time.Duration) {
	v := view{status: status, state: StateOf(status)}
	return v.lossLimit(), deadlineOf(status.Plan, stepOf(status).Deadline)
}

// HealthPercent returns the share of its units that a Stack needs ready in the attempt under way.
func HealthPercent(set *v1.StackSet) int32 { return healthPercent(set, set.Status.Release.Plan) }
