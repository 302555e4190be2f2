package view

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/gate"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Two things that an application often waits for.
const (
	ChangeUnseen = "the controller has not acted on the latest change yet"
	RoutesBehind = "the routes do not carry the desired weights yet"
)

func waiting(format string, args ...any) Health {
	return Health{State: Waiting, Message: fmt.Sprintf(format, args...)}
}

// Stale reports whether the StackSet's status describes an earlier spec.
func (a *App) Stale() bool { return stale(a.Set, &a.Set.Status.Observation) }

// Reported tells whether the controller has ever written the Stack's status.
func (s Stack) Reported() bool { return s.Status.LabelSelector != "" }

// stale reports whether a status describes an earlier spec. Under a CRD that prunes the generation, nobody can tell.
// The CRD's default of -1 describes no spec at all.
func stale(object metav1.Object, status *v1.Observation) bool {
	return status.ObservedGeneration > 0 && status.ObservedGeneration < object.GetGeneration()
}

// Holding returns the condition of a type if it is true.
func Holding(status *v1.Observation, kind string) *metav1.Condition {
	condition := meta.FindStatusCondition(status.Conditions, kind)
	if condition != nil && condition.Status == metav1.ConditionTrue {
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
		return waiting(ChangeUnseen), true
	case ready == nil:
		return Health{}, false
	}
	health := Health{State: Waiting, Reason: v1.Reason(ready.Reason), Message: ready.Message}
	switch {
	case Holding(status, v1.ConditionStalled) != nil:
		health.State = Stalled
	case Holding(status, v1.ConditionPaused) != nil:
		health.State = Paused
	case health.Reason == v1.ReasonScaledDown:
		health.State = Idle
	case ready.Status == metav1.ConditionTrue:
		health.State = Ready
	}
	if warning := Holding(status, v1.ConditionWarning); warning != nil {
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

// inferStackHealth is for a status without conditions. It asks the gate, as far as the counts in a status allow.
func (a *App) inferStackHealth(s Stack, gains bool) Health {
	readiness := gate.ReadinessOf(&s.Status, a.Set.Spec.MinReadyPercent, gains)
	_, forwards := s.Annotations[v1.AnnotationForward]
	switch {
	case forwards:
		return Health{State: Ready}
	case !s.Reported():
		return waiting("the controller has not reported on it yet")
	case readiness.Needed == 0 && (gains || s.Status.ActualTrafficWeight > 0):
		return waiting("it has no %s", a.unitOf(s))
	case readiness.Needed == 0:
		return Health{State: Idle}
	case readiness.Ready < readiness.Needed:
		return waiting("%s", readiness.Describe(a.unitOf(s).String()))
	}
	return Health{State: Ready}
}

func (a *App) health(stacks []StackSummary) Health {
	health, known := reported(a.Set, &a.Set.Status.Observation)
	if !known {
		return a.inferHealth(stacks)
	}
	if health.State == Ready && a.TemplateUnseen() {
		return waiting(ChangeUnseen)
	}
	if held := heldBy(stacks); held != "" && health.Reason == v1.ReasonTrafficWaiting {
		health.Message = held
	}
	return health
}

func (a *App) inferHealth(stacks []StackSummary) Health {
	if a.Set.Status.Stacks == 0 && a.Set.Status.ObservedStackVersion == "" {
		return waiting("no controller has reported on it yet: " +
			"check that one runs and that its --controller-id matches, and read the events")
	}
	if problem := a.WeightsProblem(); problem != "" {
		return Health{State: Stalled, Message: problem}
	}
	if held := heldBy(stacks); held != "" {
		return waiting("%s", held)
	}
	if !slices.Equal(a.Desired(), a.Actual()) {
		return waiting(RoutesBehind)
	}
	for _, s := range stacks {
		if s.State == Waiting && (s.ActualWeight > 0 || s.Name == a.TemplateStack()) {
			return waiting("Stack %s is not ready", s.Name)
		}
	}
	return Health{State: Ready}
}

// heldBy names the Stacks that a switch waits for. It is empty if there is none.
func heldBy(stacks []StackSummary) string {
	var names []string
	for _, s := range stacks {
		if s.Gains() && s.State != Ready {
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
