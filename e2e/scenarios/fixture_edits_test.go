package scenarios

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// edit changes a StackSet before it is created or updated.
type edit func(*zv1.StackSet)

func version(name string) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Version = name }
}

func replicas(n int32) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Replicas = &n }
}

func autoscaled(minimum, maximum int32, metrics ...zv1.Metric) edit {
	return func(set *zv1.StackSet) {
		set.Spec.StackTemplate.Spec.Autoscaler = &zv1.Autoscaler{
			MinReplicas: &minimum,
			MaxReplicas: maximum,
			Metrics:     metrics,
		}
	}
}

func utilization(kind zv1.MetricType, percent int32) zv1.Metric {
	return zv1.Metric{Type: kind, AverageUtilization: &percent}
}

func scaleDownAfter(seconds int64) edit {
	return func(set *zv1.StackSet) { set.Spec.StackLifecycle.ScaledownTTLSeconds = &seconds }
}

func keepIdleStacks(n int32) edit {
	return func(set *zv1.StackSet) { set.Spec.StackLifecycle.Limit = &n }
}

func controlledBy(id string) edit {
	return func(set *zv1.StackSet) { metav1.SetMetaDataAnnotation(&set.ObjectMeta, zv1.AnnotationController, id) }
}

// podFault gives new pods a fault of package nodes, or none if it is empty.
func podFault(fault string) edit { return podAnnotation(nodes.FaultAnnotation, fault) }

func podAnnotation(key, value string) edit {
	return func(set *zv1.StackSet) {
		metav1.SetMetaDataAnnotation(&set.Spec.StackTemplate.Spec.PodTemplate.ObjectMeta, key, value)
	}
}

func traffic(wanted weights) edit {
	return func(set *zv1.StackSet) {
		set.Spec.Traffic = nil
		for _, version := range slices.Sorted(maps.Keys(wanted)) {
			set.Spec.Traffic = append(set.Spec.Traffic, zv1.DesiredTraffic{
				StackName: set.Name + "-" + version,
				Weight:    wanted[version],
			})
		}
	}
}
