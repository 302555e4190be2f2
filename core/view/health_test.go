package view_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Each case has app-a serving, and expects the start of "state: message" for the StackSet and for app-b.
func TestHealth(t *testing.T) {
	const held = "Waiting: no traffic moves until app-b is ready"
	resting, switching := view.Shares{100, 0, 0}, view.Shares{50, 50, 0}
	size := func(desired, ready int32) func(*viewtest.Fixture) {
		return func(f *viewtest.Fixture) {
			status := &f.Stacks[1].Status
			status.DesiredReplicas, status.UpdatedReplicas, status.ReadyReplicas = desired, desired, ready
		}
	}
	for name, test := range map[string]struct {
		desired    view.Shares
		edit       func(*viewtest.Fixture)
		set, stack string
	}{
		"at rest":       {resting, nil, "Ready", "Ready"},
		"scaled down":   {resting, size(0, 0), "Ready", "Idle"},
		"waking":        {switching, size(0, 0), held, "Waiting: it has no pods"},
		"short of pods": {switching, size(3, 2), held, "Waiting: 2 of the 3 pods"},
		"minReadyPercent": {switching, func(f *viewtest.Fixture) { size(10, 9)(f); f.Set.Spec.MinReadyPercent = 85 },
			"Waiting: the routes do not carry", "Ready"},
		"prescaling": {switching, func(f *viewtest.Fixture) {
			f.Stacks[1].Status.Prescaling = v1.PrescalingStatus{Active: true, Replicas: 5}
		},
			held, "Waiting: 2 of the 5 pods"},
		"forwarding": {resting, func(f *viewtest.Fixture) {
			size(0, 0)(f)
			f.Stacks[1].Annotations = map[string]string{v1.AnnotationForward: ""}
		},
			"Ready", "Ready"},
		"a serving Stack is down": {
			resting, func(f *viewtest.Fixture) { f.Stacks[0].Status.ReadyReplicas = 0 }, "Waiting: Stack app-a is not ready",
			"Ready",
		},
		"an unknown name": {
			resting, func(f *viewtest.Fixture) { f.Ask("typo", 1) }, `Stalled: spec.traffic names ["typo"]`, "Ready",
		},
		"no controller": {
			resting, func(f *viewtest.Fixture) { f.Set.Status, f.Stacks[1].Status = v1.StackSetStatus{}, v1.StackStatus{} },
			"Waiting: no controller has reported", "Waiting: the controller has not reported",
		},
		"only the CRD's default": {resting, func(f *viewtest.Fixture) {
			unseen := v1.Observation{ObservedGeneration: -1}
			f.Set.Status, f.Stacks[1].Status = v1.StackSetStatus{Observation: unseen}, v1.StackStatus{Observation: unseen}
		}, "Waiting: no controller has reported", "Waiting: the controller has not reported"},
		"deleting": {
			resting, func(f *viewtest.Fixture) { f.Stacks[1].DeletionTimestamp = &metav1.Time{} }, "Ready", "Deleting",
		},
		"conditions come before counts": {switching, func(f *viewtest.Fixture) {
			f.Set.Status.Observation = viewtest.Observed(
				2, v1.ConditionReconciling, v1.ReasonTrafficWaiting, "stacks not ready: app-b",
			)
			f.Stacks[1].Status.Observation = viewtest.Observed(1, v1.ConditionReconciling, v1.ReasonObjectsPending, "no Service")
		}, held, "Waiting: no Service"},
		"stale conditions": {resting, func(f *viewtest.Fixture) {
			f.Set.Status.Observation = viewtest.Observed(1, v1.ConditionReady, v1.ReasonReady, "")
		},
			"Waiting: the controller has not acted", "Ready"},
		"control characters": {resting, func(f *viewtest.Fixture) {
			f.Set.Status.Observation = viewtest.Observed(
				2, v1.ConditionStalled, v1.ReasonInvalidSpec, "a\x1b[2Jb\nc\u009bd\u202ee",
			)
			f.Stacks[1].Status.Observation = viewtest.Observed(1, v1.ConditionReady, v1.ReasonScaledDown, "\x07x")
		}, "Stalled: a [2Jb c d e", "Idle:  x"},
	} {
		t.Run(name, func(t *testing.T) {
			summary := viewtest.New(test.desired, resting).App(test.edit).Summary()
			check := func(health view.Health, want string) {
				if got := fmt.Sprintf("%s: %s", health.State, health.Message); !strings.HasPrefix(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
			check(summary.Health, test.set)
			check(summary.Stacks[1].Health, test.stack)
		})
	}
}
