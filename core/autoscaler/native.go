package autoscaler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A native metric is one of Kubernetes' own Pods, Object and External. It goes into the HPA as it is written, but for
// the placeholders by which a template names what differs between its Stacks.
const (
	placeholderName    = "{{stack.name}}"
	placeholderService = "{{stack.service}}"
	placeholderVersion = "{{stack.version}}"
)

// IsNative reports whether a metric is of one of Kubernetes' own types.
func IsNative(m v1.Metric) bool {
	return m.Type == v1.MetricPods || m.Type == v1.MetricObject || m.Type == v1.MetricExternal
}

// nativeMetric takes a metric that has the block of its type. The result shares nothing with it.
func nativeMetric(m *v1.Metric, s *model.Stack) autoscalingv2.MetricSpec {
	spec := autoscalingv2.MetricSpec{Type: autoscalingv2.MetricSourceType(m.Type)}
	switch m.Type {
	case v1.MetricPods:
		spec.Pods = m.Pods.DeepCopy()
		fillSelector(spec.Pods.Metric.Selector, s)
	case v1.MetricObject:
		spec.Object = m.Object.DeepCopy()
		spec.Object.DescribedObject.Name = fill(m.Object.DescribedObject.Name, s)
		fillSelector(spec.Object.Metric.Selector, s)
	default:
		spec.External = m.External.DeepCopy()
		fillSelector(spec.External.Metric.Selector, s)
	}
	return spec
}

func fill(text string, s *model.Stack) string {
	text = strings.ReplaceAll(text, placeholderName, s.Name)
	text = strings.ReplaceAll(text, placeholderService, s.ServiceName)
	return strings.ReplaceAll(text, placeholderVersion, s.Labels[v1.LabelStackVersion])
}

func fillSelector(selector *metav1.LabelSelector, s *model.Stack) {
	if selector == nil {
		return
	}
	for key, value := range selector.MatchLabels {
		selector.MatchLabels[key] = fill(value, s)
	}
	for _, requirement := range selector.MatchExpressions {
		for i, value := range requirement.Values {
			requirement.Values[i] = fill(value, s)
		}
	}
}

// checkNative checks a metric as the HPA of a Stack would have it.
func checkNative(path string, m *v1.Metric, s *model.Stack) error {
	const misplaced = "has no effect on a metric of this type: give the value in its target"
	err := cmp.Or(
		apirules.Refuse(m.Average != nil, path+".average", misplaced),
		apirules.Refuse(m.AverageUtilization != nil, path+".averageUtilization", misplaced),
	)
	spec := nativeMetric(m, s)
	return cmp.Or(err,
		apirules.IfSet(path+".pods", spec.Pods, checkPods),
		apirules.IfSet(path+".object", spec.Object, checkObject),
		apirules.IfSet(path+".external", spec.External, checkExternal),
	)
}

func checkPods(path string, source *autoscalingv2.PodsMetricSource) error {
	return cmp.Or(
		checkIdentifier(path+".metric", &source.Metric),
		checkTarget(path+".target", &source.Target),
		apirules.Refuse(source.Target.AverageValue == nil, path+".target.averageValue", "is missing: add it"),
	)
}

// checkObject also refuses a target whose type does not fit its value. The API server takes that, and the HPA fails.
func checkObject(path string, source *autoscalingv2.ObjectMetricSource) error {
	object, target := &source.DescribedObject, &source.Target
	fits := target.Type == autoscalingv2.ValueMetricType && target.Value != nil ||
		target.Type == autoscalingv2.AverageValueMetricType && target.AverageValue != nil
	_, malformed := schema.ParseGroupVersion(object.APIVersion)
	return cmp.Or(
		apirules.Refuse(malformed != nil, path+".describedObject.apiVersion", "is malformed: give one such as apps/v1"),
		checkSegment(path+".describedObject.kind", object.Kind),
		checkSegment(path+".describedObject.name", object.Name),
		checkFilled(path+".describedObject.name", object.Name),
		checkIdentifier(path+".metric", &source.Metric),
		checkTarget(path+".target", target),
		apirules.Refuse(!fits, path+".target",
			"lacks the value of its type: give Value with a value, or AverageValue with an averageValue"),
	)
}

func checkExternal(path string, source *autoscalingv2.ExternalMetricSource) error {
	target := &source.Target
	return cmp.Or(
		checkIdentifier(path+".metric", &source.Metric),
		checkTarget(path+".target", target),
		apirules.Refuse((target.Value == nil) == (target.AverageValue == nil), path+".target",
			"needs one of value and averageValue: set exactly one"),
	)
}

func checkIdentifier(path string, id *autoscalingv2.MetricIdentifier) error {
	return cmp.Or(
		checkSegment(path+".name", id.Name),
		apirules.Refuse(strings.Contains(id.Name, "{{"), path+".name", "takes no placeholder: put it into the selector"),
		apirules.IfSet(path+".selector", id.Selector, checkSelector),
	)
}

// checkSelector refuses what the API server takes, and the HPA then fails to parse.
func checkSelector(path string, selector *metav1.LabelSelector) error {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if err := checkFilled(fmt.Sprintf("%s.matchLabels[%.80q]", path, key), selector.MatchLabels[key]); err != nil {
			return err
		}
	}
	return cmp.Or(
		apirules.Labels(path+".matchLabels", selector.MatchLabels),
		apirules.Each(path+".matchExpressions", selector.MatchExpressions, checkRequirement),
	)
}

func checkRequirement(path string, requirement *metav1.LabelSelectorRequirement) error {
	alone := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{*requirement}}
	_, invalid := metav1.LabelSelectorAsSelector(alone)
	return cmp.Or(
		checkFilled(path+".values", strings.Join(requirement.Values, ",")),
		apirules.Refuse(invalid != nil, path,
			"is no requirement: give a label's key with In or NotIn and its values, or with Exists or DoesNotExist"),
	)
}

// checkFilled refuses a text in which a placeholder is left.
func checkFilled(path, text string) error {
	return apirules.Refuse(strings.Contains(text, "{{"), path,
		"has an unknown placeholder: use "+placeholderName+", "+placeholderService+" or "+placeholderVersion)
}

// checkSegment checks a text that becomes part of the path of a request to the metrics API.
func checkSegment(path, text string) error {
	return cmp.Or(
		apirules.Required(path, text),
		apirules.Format(path, text, content.IsPathSegmentName(text), `use no "/" or "%", and neither "." nor ".."`),
	)
}

func checkTarget(path string, target *autoscalingv2.MetricTarget) error {
	return cmp.Or(
		apirules.Required(path+".type", string(target.Type)),
		apirules.OneOf(path+".type", target.Type,
			autoscalingv2.ValueMetricType, autoscalingv2.AverageValueMetricType, autoscalingv2.UtilizationMetricType),
		apirules.IfSet(path+".value", target.Value, checkPositive),
		apirules.IfSet(path+".averageValue", target.AverageValue, checkPositive),
		apirules.AtLeast(path+".averageUtilization", target.AverageUtilization, 1),
	)
}

func checkPositive(path string, value *resource.Quantity) error {
	return apirules.Refuse(value.Sign() <= 0, path, "is not positive: give more than 0")
}
