// Package history reads what a StackSet's releases have recorded about each Stack.
package history

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Of returns the record of a Stack, or nil. A Stack that was made again under the same name starts afresh.
func Of(status *v1.ReleaseStatus, stack metav1.Object) *v1.ReleaseRecord {
	if status == nil {
		return nil
	}
	for i := range status.History {
		if status.History[i].UID == stack.GetUID() {
			return &status.History[i]
		}
	}
	return nil
}

// Failed reports whether a Stack was aborted or rolled back, and has not been retried. The record may be nil.
func Failed(record *v1.ReleaseRecord) bool {
	return record != nil && (record.Outcome == v1.OutcomeAborted || record.Outcome == v1.OutcomeRolledBack)
}

// ByName returns the last record of a Stack of some name, whether or not that exists, or nil.
func ByName(status *v1.ReleaseStatus, stack string) *v1.ReleaseRecord {
	if status == nil {
		return nil
	}
	for i := range slices.Backward(status.History) {
		if status.History[i].Stack == stack {
			return &status.History[i]
		}
	}
	return nil
}

// Losses returns the losses of health from which a Stack has yet to recover, oldest first. The status may be nil.
func Losses(status *v1.ReleaseStatus) []v1.Loss {
	if status == nil || status.Health == nil {
		return nil
	}
	return status.Health.Lost
}

// Lost reports whether the Stack of some name has such a loss.
func Lost(status *v1.ReleaseStatus, stack string) bool {
	return slices.ContainsFunc(Losses(status), func(loss v1.Loss) bool { return loss.Stack == stack })
}

// InAttempt reports whether a release or a person may ask for pods of another Stack than the stable one.
func InAttempt(status *v1.ReleaseStatus) bool {
	return status != nil && (status.Plan != nil || status.Overridden)
}
