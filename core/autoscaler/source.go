package autoscaler

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func isResource(m *v1.Metric) bool { return m.Type == v1.MetricCPU || m.Type == v1.MetricMemory }

func errLacks(path string, m *v1.Metric, field string) error {
	return fmt.Errorf("%s of type %q lacks %s: set it, or remove the metric", path, m.Type, field)
}

// hasKnownType reports whether a metric has one of this package's types, or one of a router's.
func hasKnownType(m *v1.Metric, load Load) bool {
	if fields, _ := sourceOf(m); fields != "" || isResource(m) {
		return true
	}
	_, ofRouter := load.Routes.RequestMetric(load.Stack, m.Type)
	return ofRouter
}

// missingField names what a metric lacks, if anything.
func missingField(m *v1.Metric) string {
	if isResource(m) {
		if m.AverageUtilization == nil {
			return "averageUtilization"
		}
		return ""
	}
	if field, present := sourceOf(m); !present {
		return field
	}
	if m.Average == nil && !IsNative(*m) {
		return "average"
	}
	return ""
}

// sourceOf names the fields that say where a metric's value comes from, and reports whether they are set.
func sourceOf(m *v1.Metric) (fields string, present bool) {
	switch m.Type {
	case v1.MetricAmazonSQS:
		return "queue.name or queue.region", subject(m) != "" && m.Queue.Region != ""
	case v1.MetricPodJSON:
		e := m.Endpoint
		return "endpoint.port, .path, .key or .name", subject(m) != "" && e.Port != 0 && e.Path != "" && e.Key != ""
	case v1.MetricRequestsPerSecond:
		return "requestsPerSecond.hostnames", m.RequestsPerSecond != nil && len(m.RequestsPerSecond.Hostnames) > 0
	case v1.MetricZMON:
		return "zmon", m.ZMON != nil
	case v1.MetricScalingSchedule:
		return "scalingSchedule.name", subject(m) != ""
	case v1.MetricClusterScalingSchedule:
		return "clusterScalingSchedule.name", subject(m) != ""
	case v1.MetricPods:
		return "pods", m.Pods != nil
	case v1.MetricObject:
		return "object", m.Object != nil
	case v1.MetricExternal:
		return "external", m.External != nil
	default:
		return "", true
	}
}

// subject is what tells two metrics of one type apart.
func subject(m *v1.Metric) string {
	switch m.Type {
	case v1.MetricAmazonSQS:
		return orZero(m.Queue).Name
	case v1.MetricPodJSON:
		return orZero(m.Endpoint).Name
	case v1.MetricZMON:
		return orZero(m.ZMON).CheckID
	case v1.MetricRequestsPerSecond:
		return strings.Join(orZero(m.RequestsPerSecond).Hostnames, ",")
	case v1.MetricScalingSchedule:
		return orZero(m.ScalingSchedule).Name
	case v1.MetricClusterScalingSchedule:
		return orZero(m.ClusterScalingSchedule).Name
	case v1.MetricCPU, v1.MetricMemory:
		return m.Container
	default:
		return ""
	}
}

func orZero[T any](field *T) T { return ptr.Deref(field, *new(T)) }

func compareMetrics(a, b v1.Metric) int {
	order := cmp.Compare(a.Type, b.Type)
	if order == 0 && a.Average != nil && b.Average != nil {
		average := a.Average.DeepCopy() // Cmp changes its operands' representation.
		order = average.Cmp(b.Average.DeepCopy())
	}
	if order == 0 && a.AverageUtilization != nil && b.AverageUtilization != nil {
		order = cmp.Compare(*a.AverageUtilization, *b.AverageUtilization)
	}
	return cmp.Or(order, cmp.Compare(subject(&a), subject(&b)))
}
