package autoscaler

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// missingField names what a metric lacks, if anything.
func missingField(m *v1.Metric, load Load) string {
	if m.Type == v1.MetricCPU || m.Type == v1.MetricMemory {
		if m.AverageUtilization == nil {
			return "averageUtilization"
		}
		return ""
	}
	if field, present := sourceOf(m, load); !present {
		return field
	}
	if m.Average == nil {
		return "average"
	}
	return ""
}

// sourceOf names the fields that say where a metric's value comes from, and reports whether they are set.
func sourceOf(m *v1.Metric, load Load) (fields string, present bool) {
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
	default:
		_, ofRouter := load.Routes.RequestMetric(load.Stack, m.Type)
		return "a known type", ofRouter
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
