package release

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestStepOf(t *testing.T) {
	weight := func(percent v1.Weight) *v1.Weight { return &percent }
	steps := []struct {
		name    string
		step    v1.Step
		percent traffic.Weight
		size    int32
	}{
		{"at least one replica", v1.Step{}, 0, 1},
		{"the size follows the weight, rounded up", v1.Step{Weight: weight(21)}, 21, 3},
		{"a count, with the last weight", v1.Step{Replicas: new(intstr.FromInt32(6))}, 21, 6},
		{"a size is kept", v1.Step{Weight: weight(30)}, 30, 6},
		{"a percentage, rounded up", v1.Step{Replicas: new(intstr.FromString("11%"))}, 30, 2},
		{"a size grows back to the weight", v1.Step{}, 30, 3},
		{"a weight of zero", v1.Step{Weight: weight(0)}, 0, 3},
	}
	status := &v1.ReleaseStatus{Plan: &v1.Release{}, BaseReplicas: 10}
	for _, c := range steps {
		status.Plan.Steps = append(status.Plan.Steps, c.step)
	}
	for _, c := range steps {
		status.Step++
		fixtures.Expect(t, c.name, stepOf(status), resolvedStep{c.step, c.percent * traffic.Percent, c.size})
	}
	status.Step++
	fixtures.Expect(t, "the promotion", stepOf(status), resolvedStep{weight: traffic.Total, size: 10})
}
