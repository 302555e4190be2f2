package autoscaler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The API server's bounds on an HPA's behavior.
const (
	maxWindowSeconds = 3600
	maxPeriodSeconds = 1800
)

// CheckNew refuses a Stack from whose settings no HPA can be made. The error starts with "autoscaler".
func CheckNew(s *model.Stack) error {
	settings := s.Spec.Autoscaler
	if settings == nil {
		return nil
	}
	behavior := orZero(settings.Behavior)
	return cmp.Or(
		apirules.AtLeast("autoscaler.minReplicas", settings.MinReplicas, 0),
		apirules.AtLeast("autoscaler.maxReplicas", &settings.MaxReplicas, max(orZero(settings.MinReplicas), 1)),
		apirules.Each("autoscaler.metrics", settings.Metrics, func(path string, m *v1.Metric) error {
			return checkMetric(path, m, s)
		}),
		apirules.IfSet("autoscaler.behavior.scaleUp", behavior.ScaleUp, checkRules),
		apirules.IfSet("autoscaler.behavior.scaleDown", behavior.ScaleDown, checkRules),
	)
}

func checkMetric(path string, m *v1.Metric, s *model.Stack) error {
	if field := missingField(m); field != "" {
		return errLacks(path, m, field)
	}
	if IsNative(*m) {
		return checkNative(path, m, s)
	}
	if isResource(m) {
		return cmp.Or(
			apirules.AtLeast(path+".averageUtilization", m.AverageUtilization, 1),
			apirules.IfNotZero(path+".container", m.Container, apirules.DNSLabel),
		)
	}
	return cmp.Or(
		checkPositive(path+".average", m.Average),
		checkAnnotationKeys(path, m),
	)
}

// checkAnnotationKeys checks the fields that become part of the key of one of the HPA's annotations.
func checkAnnotationKeys(path string, m *v1.Metric) error {
	if m.Type == v1.MetricPodJSON {
		return apirules.Refuse(!apirules.IsAnnotationKey(podMetricPrefix(m)+"path"), path+".endpoint.name",
			"cannot be part of an annotation's key: use letters, digits and inner dashes")
	}
	if m.Type != v1.MetricZMON {
		return nil
	}
	for _, tag := range slices.Sorted(maps.Keys(m.ZMON.Tags)) {
		if !apirules.IsAnnotationKey(annotationPrefix + "zmon/tag-" + tag) {
			return fmt.Errorf("%s.zmon.tags has %.80q, which cannot be part of an annotation's key: "+
				"use at most 59 letters, digits, dashes, underscores and dots", path, tag)
		}
	}
	return nil
}

func checkRules(path string, rules *autoscalingv2.HPAScalingRules) error {
	window := orZero(rules.StabilizationWindowSeconds)
	return cmp.Or(
		apirules.Between(path+".stabilizationWindowSeconds", window, 0, maxWindowSeconds),
		apirules.OneOf(path+".selectPolicy", orZero(rules.SelectPolicy), autoscalingv2.MaxChangePolicySelect,
			autoscalingv2.MinChangePolicySelect, autoscalingv2.DisabledPolicySelect),
		apirules.Each(path+".policies", rules.Policies, checkPolicy),
	)
}

func checkPolicy(path string, policy *autoscalingv2.HPAScalingPolicy) error {
	return cmp.Or(
		apirules.Required(path+".type", string(policy.Type)),
		apirules.OneOf(path+".type", policy.Type, autoscalingv2.PodsScalingPolicy, autoscalingv2.PercentScalingPolicy),
		apirules.AtLeast(path+".value", &policy.Value, 1),
		apirules.Between(path+".periodSeconds", policy.PeriodSeconds, 1, maxPeriodSeconds),
	)
}

// ScalesToZero reports whether an application's HPA is made with a minimum of 0, which only a cluster with the feature
// gate HPAScaleToZero accepts. With any other replicas than 0, the controller would wake what the HPA has stopped.
// The API server also asks for a metric that has a value while there is no pod.
func ScalesToZero(application *v1.Application) bool {
	settings := orZero(application.Autoscaler)
	needsNoPod := func(m v1.Metric) bool {
		return !isResource(&m) && m.Type != v1.MetricPodJSON && m.Type != v1.MetricPods
	}
	return ptr.Deref(settings.MinReplicas, 1) == 0 && ptr.Deref(application.Replicas, 1) == 0 &&
		slices.ContainsFunc(settings.Metrics, needsNoPod)
}
