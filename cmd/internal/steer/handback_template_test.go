package steer

import (
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHandbackListsBudgetsMetricsAndDots(t *testing.T) {
	a := viewtest.MidRelease(func(f *viewtest.Fixture) {
		f.Set.Spec.StackTemplate.Spec.Version = "1.4.2"
		f.Set.Spec.StackTemplate.Spec.DisruptionBudget = &v1.DisruptionBudget{}
		f.Ask("app-1.4.2", 1)
		f.Stacks[1].Spec.Autoscaler = &v1.Autoscaler{Metrics: []v1.Metric{{Type: v1.MetricExternal}}}
	})
	var got []string
	for _, obstacle := range NewHandback(a).Obstacles {
		got = append(got, obstacle.Stack+":"+obstacle.Field)
	}
	want := []string{
		":spec.stackTemplate.spec.disruptionBudget", ":spec.stackTemplate.spec.version", ":spec.traffic[].stackName",
		"app-b:spec.autoscaler.metrics[].type",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
