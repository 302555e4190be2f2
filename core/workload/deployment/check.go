package deployment

import (
	"cmp"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckNew implements workload.Workload.
func (Workload) CheckNew(application *v1.Application) error {
	return cmp.Or(
		apirules.ReplicatedPodTemplate("podTemplate", &application.PodTemplate),
		// The progress deadline has to be longer.
		apirules.Between("minReadySeconds", application.MinReadySeconds, 0, math.MaxInt32-1),
		apirules.IfSet("strategy", application.Strategy, checkStrategy),
	)
}

func checkStrategy(path string, strategy *appsv1.DeploymentStrategy) error {
	const recreate = appsv1.RecreateDeploymentStrategyType
	return cmp.Or(
		apirules.OneOf(path+".type", strategy.Type, appsv1.RollingUpdateDeploymentStrategyType, recreate),
		apirules.Refuse(strategy.Type == recreate && strategy.RollingUpdate != nil, path+".rollingUpdate",
			"is set, but the type is Recreate: remove one of them"),
		apirules.IfSet(path+".rollingUpdate", strategy.RollingUpdate, checkRollingUpdate),
	)
}

func checkRollingUpdate(path string, rolling *appsv1.RollingUpdateDeployment) error {
	const remedy = "is no count: give 0 or more without quotes, or a percentage such as 25%"
	unset := intstr.FromString("25%")
	unavailableValue := ptr.Deref(rolling.MaxUnavailable, unset)
	surge, unavailable := countOf(ptr.Deref(rolling.MaxSurge, unset)), countOf(unavailableValue)
	return cmp.Or(
		apirules.Refuse(surge < 0, path+".maxSurge", remedy),
		apirules.Refuse(unavailable < 0, path+".maxUnavailable", remedy),
		apirules.Refuse(unavailableValue.Type == intstr.String && unavailable > 100, path+".maxUnavailable",
			"is above 100%: lower it"),
		apirules.Refuse(surge == 0 && unavailable == 0, path+".maxUnavailable",
			"and maxSurge are both 0, so no pod could be replaced: raise one of them"),
	)
}

// countOf returns a count, or the number of a percentage. It is negative for anything else.
func countOf(value intstr.IntOrString) int {
	count, err := intstr.GetScaledValueFromIntOrPercent(&value, 100, true)
	if err != nil || value.Type == intstr.String && len(validation.IsValidPercent(value.StrVal)) > 0 {
		return -1
	}
	return count
}
