package budget

import (
	"cmp"
	"strconv"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Check refuses settings from which no budget can be made. The error starts with "disruptionBudget".
func Check(settings *v1.DisruptionBudget) error {
	if settings == nil {
		return nil
	}
	return cmp.Or(
		apirules.Refuse((settings.MinAvailable == nil) == (settings.MaxUnavailable == nil), "disruptionBudget",
			"needs one of minAvailable and maxUnavailable: set exactly one"),
		apirules.IfSet("disruptionBudget.minAvailable", settings.MinAvailable, checkBound),
		apirules.IfSet("disruptionBudget.maxUnavailable", settings.MaxUnavailable, checkBound),
		apirules.OneOf("disruptionBudget.unhealthyPodEvictionPolicy", ptr.Deref(settings.UnhealthyPodEvictionPolicy, ""),
			policyv1.IfHealthyBudget, policyv1.AlwaysAllow),
	)
}

func checkBound(path string, bound *intstr.IntOrString) error {
	valid := bound.IntVal >= 0
	if bound.Type == intstr.String {
		digits, isPercent := strings.CutSuffix(bound.StrVal, "%")
		percent, err := strconv.ParseUint(digits, 10, 8)
		valid = isPercent && err == nil && percent <= 100
	}
	return apirules.Refuse(!valid, path, "is no count: give 0 or more without quotes, or a percentage from 0% to 100%")
}
