package view_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestArmsAreNotAmongTheStacks(t *testing.T) {
	a := viewtest.MidRelease(viewtest.WithArm, func(f *viewtest.Fixture) {
		f.Stacks[0].Annotations = map[string]string{v1.AnnotationArm: "only annotated"}
	})
	want := []view.ArmSummary{{Arm: "baseline", Experiment: "now", StackSummary: view.StackSummary{
		Name: "app-x", Version: "x", DesiredWeight: 5, ActualWeight: 5, DesiredReplicas: 2, ReadyReplicas: 2,
		Health: view.Health{State: view.Ready},
	}}}
	if diff := cmp.Diff(want, a.Summary().Arms); diff != "" || len(a.Stacks) != 3 {
		t.Error(len(a.Stacks), diff)
	}
}
