package status

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxMessages keeps a condition within the size that its schema allows, also with as many again that lead.
const maxMessages = 16

// observation folds the findings about a subject into its conditions, and adds some further ones.
func (r *reporter) observation(
	subject model.Object, previous *v1.Observation, atRest v1.Reason, further ...metav1.Condition,
) v1.Observation {
	ready := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionTrue, Reason: string(atRest)}
	troubles := r.troubles(subject)
	if troubles != nil {
		ready.Status = metav1.ConditionFalse
		ready.Reason, ready.Message = troubles[0].Reason, troubles[0].Message
	}
	conditions := append([]metav1.Condition{ready}, troubles...)
	if warning, warned := r.condition(subject, change.Warning); warned {
		conditions = append(conditions, warning)
	}
	if trouble, troubled := r.condition(subject, podTrouble); troubled {
		conditions = append(conditions, trouble)
	}
	if refusal, refused := r.weightsRefused(subject); refused {
		conditions = append(conditions, refusal)
	}
	conditions = append(conditions, further...)
	for i := range conditions {
		condition := &conditions[i]
		condition.ObservedGeneration = subject.GetGeneration()
		before := meta.FindStatusCondition(previous.Conditions, condition.Type)
		if before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		} else {
			condition.LastTransitionTime = *r.Clock.Stored()
		}
	}
	return v1.Observation{ObservedGeneration: subject.GetGeneration(), Conditions: conditions}
}

// troubles returns the conditions that keep a subject from being ready,
// the gravest first. As kstatus expects, Reconciling never stands beside Stalled or Paused.
func (r *reporter) troubles(subject model.Object) []metav1.Condition {
	stalled, isStalled := r.condition(subject, change.Stalled)
	paused, isPaused := r.condition(subject, change.Paused)
	reconciling, isReconciling := r.condition(subject, change.Reconciling)
	var troubles []metav1.Condition
	if isStalled {
		// What the gate waits for has been an event, which a new process would send again if no condition held its text.
		if isReconciling && reconciling.Reason == string(v1.ReasonTrafficWaiting) {
			stalled.Message += "; " + reconciling.Message
		}
		troubles = append(troubles, stalled)
	}
	if isPaused {
		troubles = append(troubles, paused)
	}
	if isReconciling && troubles == nil {
		troubles = append(troubles, reconciling)
	}
	return troubles
}

// condition has the reason of the first finding of a severity, and the messages of all. Those that lead come first.
func (r *reporter) condition(subject model.Object, severity change.Severity) (metav1.Condition, bool) {
	condition := metav1.Condition{Type: string(severity), Status: metav1.ConditionTrue}
	var messages []string
	for _, leading := range [2]bool{true, false} {
		limit := len(messages) + maxMessages
		for i := range r.Findings {
			finding := &r.Findings[i]
			ofCondition := finding.Severity == severity && finding.Subject.GetUID() == subject.GetUID()
			if !ofCondition || finding.Leads() != leading || len(messages) == limit {
				continue
			}
			if messages == nil {
				condition.Reason = string(finding.Reason)
			}
			messages = append(messages, finding.Message)
		}
	}
	condition.Message = strings.Join(messages, "; ")
	return condition, messages != nil
}

// weightsRefused singles out the refusal that stops a switch. Stalled
// cannot tell: its reason is the same for every object, and is that of the first finding only.
func (r *reporter) weightsRefused(subject model.Object) (metav1.Condition, bool) {
	for i := range r.refused {
		refusal := &r.refused[i]
		if r.now != nil && refusal.Subject.GetUID() == subject.GetUID() && r.now.Routes.CarriesWeights(refusal.Key) {
			return metav1.Condition{
				Type: v1.ConditionWeightsRefused, Status: metav1.ConditionTrue,
				Reason: string(refusal.Reason), Message: refusal.Message,
			}, true
		}
	}
	return metav1.Condition{}, false
}

// unlessPruned returns the observation to compare with a live one, for an object whose CRD has dropped conditions.
// If the live one has conditions again, the CRD has been updated since, and the comparison is the ordinary one.
func unlessPruned(want, live v1.Observation) v1.Observation {
	if live.Conditions == nil {
		return live
	}
	return want
}
