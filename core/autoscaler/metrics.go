package autoscaler

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// annotationPrefix starts the annotations that configure Zalando's metrics adapter.
const annotationPrefix = "metric-config."

// metricSet is a Stack's metrics as an HPA has them, with the annotations that configure the metrics adapter.
type metricSet struct {
	stack *model.Stack
	load  Load

	specs       []autoscalingv2.MetricSpec
	annotations map[string]string
	computed    []change.Annotation
	rateMetrics int
}

func renderMetrics(s *model.Stack, load Load) (metricSet, error) {
	metrics := s.Spec.Autoscaler.Metrics
	for i := range metrics {
		field := "a known type"
		if hasKnownType(&metrics[i], load) {
			field = missingField(&metrics[i])
		}
		if field != "" {
			return metricSet{}, errLacks(fmt.Sprintf("spec.autoscaler.metrics[%d]", i), &metrics[i], field)
		}
	}
	// Names contain a metric's position, so the order must not depend on how the user wrote the list.
	if !slices.IsSortedFunc(metrics, compareMetrics) {
		metrics = slices.SortedStableFunc(slices.Values(metrics), compareMetrics)
	}
	set := metricSet{stack: s, load: load, specs: make([]autoscalingv2.MetricSpec, len(metrics))}
	for i := range metrics {
		set.specs[i] = set.render(&metrics[i], strconv.Itoa(i))
	}
	return set, nil
}

// render takes a metric for which missingField has found nothing.
func (set *metricSet) render(m *v1.Metric, position string) autoscalingv2.MetricSpec {
	switch m.Type {
	case v1.MetricCPU:
		return resourceMetric(m, corev1.ResourceCPU)
	case v1.MetricMemory:
		return resourceMetric(m, corev1.ResourceMemory)
	case v1.MetricPods, v1.MetricObject, v1.MetricExternal:
		return nativeMetric(m, set.stack)
	case v1.MetricAmazonSQS:
		labels := map[string]string{"type": "sqs-queue-length", "queue-name": m.Queue.Name, "region": m.Queue.Region}
		return externalMetric(m, "sqs-queue-len-"+position, labels)
	case v1.MetricPodJSON:
		return set.podMetric(m)
	case v1.MetricRequestsPerSecond:
		return set.rateMetric(m)
	case v1.MetricZMON:
		return set.zmonMetric(m, "zmon-check-"+position)
	case v1.MetricScalingSchedule, v1.MetricClusterScalingSchedule:
		schedule := autoscalingv2.CrossVersionObjectReference{
			APIVersion: v1.APIVersion, Kind: string(m.Type), Name: subject(m),
		}
		return objectMetric(m, identifier(subject(m), nil), schedule)
	default:
		requests, _ := set.load.Routes.RequestMetric(set.load.Stack, m.Type)
		return objectMetric(m, identifier(requests.Name, requests.Labels), requests.Object)
	}
}

func (set *metricSet) annotate(key, value string) {
	if set.annotations == nil {
		set.annotations = map[string]string{}
	}
	set.annotations[key] = value
}

func podMetricPrefix(m *v1.Metric) string {
	return annotationPrefix + "pods." + m.Endpoint.Name + ".json-path/"
}

func (set *metricSet) podMetric(m *v1.Metric) autoscalingv2.MetricSpec {
	prefix := podMetricPrefix(m)
	set.annotate(prefix+"json-key", m.Endpoint.Key)
	set.annotate(prefix+"path", m.Endpoint.Path)
	set.annotate(prefix+"port", strconv.Itoa(int(m.Endpoint.Port)))
	return autoscalingv2.MetricSpec{
		Type: autoscalingv2.PodsMetricSourceType,
		Pods: &autoscalingv2.PodsMetricSource{Metric: identifier(m.Endpoint.Name, nil), Target: averageValue(m)},
	}
}

func (set *metricSet) rateMetric(m *v1.Metric) autoscalingv2.MetricSpec {
	name := set.stack.Name + "-rps"
	set.rateMetrics++
	if set.rateMetrics > 1 {
		name += "-" + strconv.Itoa(set.rateMetrics)
	}
	prefix := annotationPrefix + "external." + name + ".requests-per-second/"
	set.annotate(prefix+"hostnames", subject(m))
	weight := strconv.Itoa(int(set.load.Weight / traffic.Percent))
	set.annotate(prefix+"weight", weight)
	// The first metric's weight is enough to make a change due, and is the only one that every inherited HPA has.
	if set.rateMetrics == 1 {
		set.computed = []change.Annotation{{Key: prefix + "weight", Value: weight}}
	}
	return externalMetric(m, name, map[string]string{"type": "requests-per-second"})
}

func (set *metricSet) zmonMetric(m *v1.Metric, name string) autoscalingv2.MetricSpec {
	prefix := annotationPrefix + "external." + name + ".zmon/"
	set.annotate(prefix+"key", m.ZMON.Key)
	for tag, value := range m.ZMON.Tags {
		set.annotate(prefix+"tag-"+tag, value)
	}
	hash := sha1.Sum([]byte(set.stack.Namespace + "-" + set.stack.Name)) //nolint:gosec // See the import.
	labels := map[string]string{
		"type": "zmon", "check-id": m.ZMON.CheckID, "duration": m.ZMON.Duration, "stack": hex.EncodeToString(hash[:]),
	}
	var aggregators []string
	for _, aggregator := range m.ZMON.Aggregators {
		aggregators = append(aggregators, string(aggregator))
	}
	if aggregators != nil {
		labels["aggregators"] = strings.Join(aggregators, ",")
	}
	return externalMetric(m, name, labels)
}

func resourceMetric(m *v1.Metric, name corev1.ResourceName) autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{
		Type: autoscalingv2.UtilizationMetricType, AverageUtilization: m.AverageUtilization,
	}
	if m.Container != "" {
		return autoscalingv2.MetricSpec{
			Type:              autoscalingv2.ContainerResourceMetricSourceType,
			ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: m.Container, Target: target},
		}
	}
	return autoscalingv2.MetricSpec{
		Type:     autoscalingv2.ResourceMetricSourceType,
		Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: target},
	}
}

func externalMetric(m *v1.Metric, name string, labels map[string]string) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type:     autoscalingv2.ExternalMetricSourceType,
		External: &autoscalingv2.ExternalMetricSource{Metric: identifier(name, labels), Target: averageValue(m)},
	}
}

func objectMetric(
	m *v1.Metric, metric autoscalingv2.MetricIdentifier, object autoscalingv2.CrossVersionObjectReference,
) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type:   autoscalingv2.ObjectMetricSourceType,
		Object: &autoscalingv2.ObjectMetricSource{DescribedObject: object, Metric: metric, Target: averageValue(m)},
	}
}

func identifier(name string, labels map[string]string) autoscalingv2.MetricIdentifier {
	id := autoscalingv2.MetricIdentifier{Name: name}
	if labels != nil {
		id.Selector = &metav1.LabelSelector{MatchLabels: labels}
	}
	return id
}

func averageValue(m *v1.Metric) autoscalingv2.MetricTarget {
	average := m.Average.DeepCopy()
	return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: &average}
}
