package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Restate returns a StackSet's conditions for the write that records its release's progress. That write comes before
// the plan and the report, so the conditions would otherwise tell of a phase that has ended, or still say Ready.
// The headline replaces what they said of the release. They keep their generation, which only the report moves on.
func Restate(set *v1.StackSet, headline *change.Finding, now metav1.Time) []metav1.Condition {
	ready := meta.FindStatusCondition(set.Status.Conditions, v1.ConditionReady)
	if ready == nil {
		return set.Status.Conditions
	}
	told := metav1.Condition{
		Type: string(headline.Severity), Status: metav1.ConditionTrue,
		Reason: string(headline.Reason), Message: headline.Message,
		ObservedGeneration: ready.ObservedGeneration, LastTransitionTime: now,
	}
	stall := meta.FindStatusCondition(set.Status.Conditions, v1.ConditionStalled)
	stallStays := stall != nil && stall.Reason != string(set.Status.Release.Reason) &&
		stall.Reason != string(v1.ReasonOverdue)
	conditions := slices.DeleteFunc(slices.Clone(set.Status.Conditions), func(c metav1.Condition) bool {
		outdated := c.Type == v1.ConditionPaused || c.Type == v1.ConditionReconciling ||
			c.Type == v1.ConditionStalled && !stallStays
		return outdated && c.Type != told.Type
	})
	if !stallStays || headline.Severity == change.Paused {
		meta.SetStatusCondition(&conditions, told)
	}
	if !stallStays {
		told.Type, told.Status = v1.ConditionReady, metav1.ConditionFalse
		meta.SetStatusCondition(&conditions, told)
	}
	return conditions
}
