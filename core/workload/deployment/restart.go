package deployment

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Replacement implements workload.Workload. It rounds as the Deployment controller does.
func (Workload) Replacement(application *v1.Application, size int32) workload.Replacement {
	strategy := ptr.Deref(application.Strategy, appsv1.DeploymentStrategy{})
	if strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return workload.Replacement{Field: "strategy", Down: size}
	}
	count := func(bound *intstr.IntOrString, roundUp bool) int {
		bound = intstr.ValueOrDefault(bound, intstr.FromString("25%"))
		scaled, _ := intstr.GetScaledValueFromIntOrPercent(bound, int(size), roundUp) // The API server refuses a bad one.
		return scaled
	}
	rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	down := count(rolling.MaxUnavailable, false)
	if count(rolling.MaxSurge, true) == 0 {
		down = max(down, 1)
	}
	return workload.Replacement{Field: "strategy", Down: int32(min(down, int(size)))}
}
