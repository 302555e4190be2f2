package app

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fixture is the StackSet "app" at generation 2, with Stacks app-a, app-b and app-c of two ready pods each.
type fixture struct {
	set    *v1.StackSet
	stacks []*v1.Stack
}

// newFixture has no conditions, as under an old CRD.
func newFixture(desired, actual Shares) *fixture {
	f := &fixture{set: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app", UID: "set", Generation: 2}}}
	f.set.Spec.Ingress = &v1.Ingress{}
	f.set.Spec.StackTemplate.Spec.Version, f.set.Status.ObservedStackVersion, f.set.Status.Stacks = "c", "c", 3
	for i, name := range []string{"app-a", "app-b", "app-c"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1, OwnerReferences: []metav1.OwnerReference{model.Reference(f.set)}}}
		stack.Status = v1.StackStatus{
			DesiredReplicas: 2, ReadyReplicas: 2, UpdatedReplicas: 2, LabelSelector: "stackset=app",
			DesiredTrafficWeight: desired[i], ActualTrafficWeight: actual[i],
		}
		if desired[i] == 0 && actual[i] == 0 {
			stack.Status.NoTrafficSince = &metav1.Time{}
		}
		f.stacks = append(f.stacks, stack)
		f.ask(name, desired[i])
		f.set.Status.Traffic = append(f.set.Status.Traffic, v1.ActualTraffic{StackName: name, ServiceName: name, Weight: actual[i]})
	}
	return f
}

func (f *fixture) ask(name string, weight v1.Weight) {
	f.set.Spec.Traffic = append(f.set.Spec.Traffic, v1.DesiredTraffic{StackName: name, Weight: weight})
}

func (f *fixture) app(edit func(*fixture)) *App {
	if edit != nil {
		edit(f)
	}
	return New(f.set, f.stacks)
}

// observed returns the conditions that the controller writes for a state.
func observed(generation int64, kind string, reason v1.Reason, message string) v1.Observation {
	holds := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: string(reason), Message: message}
	conditions := []metav1.Condition{holds}
	if kind != v1.ConditionReady {
		conditions = append(conditions, metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: holds.Reason, Message: message})
	}
	return v1.Observation{ObservedGeneration: generation, Conditions: conditions}
}

func wantError(t *testing.T, err error, kind Kind, text string) {
	t.Helper()
	if known, is := errors.AsType[*Error](err); !is || known.Kind != kind || !strings.Contains(known.Message, text) {
		t.Errorf("got %#v, want an error of kind %d with %q", err, kind, text)
	}
}
