package core

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// observation folds the findings about a subject into conditions. As kstatus expects,
// Reconciling is never beside Stalled or Paused, and Ready is false while any of them is there.
func (r *reporter) observation(subject model.Object, previous *v1.Observation, atRest v1.Reason, further ...metav1.Condition) v1.Observation {
	ready := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionTrue, Reason: string(atRest)}
	conditions := []metav1.Condition{ready}
	for _, severity := range [...]change.Severity{change.Stalled, change.Paused, change.Reconciling} {
		switch trouble, troubled := r.condition(subject, severity); {
		case !troubled:
		case len(conditions) == 1 || severity == change.Paused:
			conditions = append(conditions, trouble)
		case trouble.Reason == string(v1.ReasonTrafficWaiting) && conditions[1].Type == v1.ConditionStalled:
			// It has been an event, which a new process would send again if no condition held its text.
			conditions[1].Message += "; " + trouble.Message
		}
	}
	if len(conditions) > 1 {
		conditions[0].Status, conditions[0].Reason, conditions[0].Message = metav1.ConditionFalse, conditions[1].Reason, conditions[1].Message
	}
	if warning, warned := r.condition(subject, change.Warning); warned {
		conditions = append(conditions, warning)
	}
	conditions = append(conditions, further...)
	for i := range conditions {
		condition := &conditions[i]
		condition.ObservedGeneration = subject.GetGeneration()
		if before := meta.FindStatusCondition(previous.Conditions, condition.Type); before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		} else {
			condition.LastTransitionTime = *r.Stored()
		}
	}
	return v1.Observation{ObservedGeneration: subject.GetGeneration(), Conditions: conditions}
}

// maxMessages keeps a condition within the size that its schema allows.
const maxMessages = 15

// condition has the reason of the first finding of a severity, and the messages of all.
func (r *reporter) condition(subject model.Object, severity change.Severity) (metav1.Condition, bool) {
	condition := metav1.Condition{Type: string(severity), Status: metav1.ConditionTrue}
	var messages []string
	for i := range r.Findings {
		if finding := &r.Findings[i]; finding.Severity == severity && finding.Subject.GetUID() == subject.GetUID() && len(messages) < maxMessages {
			if messages = append(messages, finding.Message); len(messages) == 1 {
				condition.Reason = string(finding.Reason)
			}
		}
	}
	condition.Message = strings.Join(messages, "; ")
	return condition, messages != nil
}

// sameObservation does not count what the object's CRD is known to prune.
func (r *reporter) sameObservation(subject model.Object, want, live *v1.Observation) bool {
	return want.ObservedGeneration == live.ObservedGeneration && slices.Equal(want.Conditions, live.Conditions) ||
		live.Conditions == nil && change.Pruned(r.c.Memo, subject)
}

// announced reports whether a finding stood in its subject's conditions before this pass.
func announced(finding *change.Finding) bool {
	return slices.ContainsFunc(model.Conditions(finding.Subject), func(condition metav1.Condition) bool {
		return strings.Contains(condition.Message, finding.Message)
	})
}
