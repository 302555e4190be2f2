package app

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func waiting(format string, args ...any) Health {
	return Health{State: Waiting, Message: fmt.Sprintf(format, args...)}
}

// stale reports whether a status describes an earlier spec. Under a CRD that prunes the generation, nobody can tell.
func stale(object metav1.Object, status *v1.Observation) bool {
	return status.ObservedGeneration != 0 && status.ObservedGeneration < object.GetGeneration()
}

// holding returns the condition of a type if it is true.
func holding(status *v1.Observation, kind string) *metav1.Condition {
	if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil && condition.Status == metav1.ConditionTrue {
		return condition
	}
	return nil
}

// reported returns what an object says of itself, if anything.
func reported(object metav1.Object, status *v1.Observation) (Health, bool) {
	ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady)
	switch {
	case object.GetDeletionTimestamp() != nil:
		return Health{State: Deleting}, true
	case stale(object, status):
		return waiting("the controller has not acted on the latest change yet"), true
	case ready == nil:
		return Health{}, false
	}
	health := Health{State: Waiting, Reason: v1.Reason(ready.Reason), Message: ready.Message}
	switch {
	case holding(status, v1.ConditionStalled) != nil:
		health.State = Stalled
	case holding(status, v1.ConditionPaused) != nil:
		health.State = Paused
	case health.Reason == v1.ReasonScaledDown:
		health.State = Idle
	case ready.Status == metav1.ConditionTrue:
		health.State = Ready
	}
	if warning := holding(status, v1.ConditionWarning); warning != nil {
		health.Warning = warning.Message
	}
	return health, true
}

func (a *App) stackHealth(s Stack, gains bool) Health {
	switch {
	case s.Planned:
		return waiting("it has not been created yet")
	case s.Foreign:
		return Health{State: Idle, Warning: "it has the label of StackSet " + a.Set.Name + ", but is not owned by it"}
	}
	if health, known := reported(s, &s.Status.Observation); known {
		return health
	}
	return a.inferStackHealth(s, gains)
}

// inferStackHealth follows the controller's gate as far as the counts in a status allow.
func (a *App) inferStackHealth(s Stack, gains bool) Health {
	status := &s.Status
	needed := int64(status.DesiredReplicas)
	if percent := int64(a.Set.Spec.MinReadyPercent); percent > 0 && percent < 100 {
		needed = (needed*percent + 99) / 100
	}
	if gains && status.Prescaling.Active {
		needed = max(needed, int64(status.Prescaling.Replicas))
	}
	_, forwards := s.Annotations[v1.AnnotationForward]
	switch ready := int64(min(status.ReadyReplicas, status.UpdatedReplicas)); {
	case forwards:
		return Health{State: Ready}
	case status.LabelSelector == "":
		return waiting("the controller has not reported on it yet")
	case needed == 0 && (gains || status.ActualTrafficWeight > 0):
		return waiting("it has no %s", a.unitOf(s))
	case needed == 0:
		return Health{State: Idle}
	case ready < needed:
		return waiting("%d of the %d %s it needs are updated and ready", ready, needed, a.unitOf(s))
	}
	return Health{State: Ready}
}

func (a *App) health(stacks []StackSummary) Health {
	health, known := reported(a.Set, &a.Set.Status.Observation)
	if !known {
		return a.inferHealth(stacks)
	}
	if held := heldBy(stacks); held != "" && health.Reason == v1.ReasonTrafficWaiting {
		health.Message = held
	}
	return health
}

func (a *App) inferHealth(stacks []StackSummary) Health {
	if a.Set.Status.Stacks == 0 && a.Set.Status.ObservedStackVersion == "" {
		return waiting("no controller has reported on it yet: check that one runs and that its --controller-id matches, and read the events")
	}
	if problem := a.weightsProblem(); problem != "" {
		return Health{State: Stalled, Message: problem}
	}
	if held := heldBy(stacks); held != "" {
		return waiting("%s", held)
	}
	if !slices.Equal(a.Desired(), a.Actual()) {
		return waiting("the routes do not carry the desired weights yet")
	}
	for _, s := range stacks {
		if s.State == Waiting && (s.ActualWeight > 0 || s.Name == a.templateStack()) {
			return waiting("Stack %s is not ready", s.Name)
		}
	}
	return Health{State: Ready}
}

// heldBy names the Stacks that a switch waits for. It is empty if there is none.
func heldBy(stacks []StackSummary) string {
	var names []string
	for _, s := range stacks {
		if s.DesiredWeight > s.ActualWeight && s.State != Ready {
			names = append(names, s.Name)
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "no traffic moves until " + names[0] + " is ready"
	}
	return "no traffic moves until " + strings.Join(names, " and ") + " are ready"
}

// weightsProblem says why spec.traffic cannot be met as it stands. It is empty if it can.
func (a *App) weightsProblem() string {
	if !a.trafficCounts() {
		return ""
	}
	if a.negativeWeights() {
		return "spec.traffic has a negative weight: use 0 or more"
	}
	if strays := a.Strays(); len(strays) > 0 {
		return fmt.Sprintf("spec.traffic names %q, but the StackSet has no such Stack: correct or remove the entry", strays)
	}
	return ""
}
