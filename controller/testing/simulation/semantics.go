package simulation

import (
	"cmp"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/istio"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
)

// setDefaults adds a few of the API server's defaults, so that what comes back is not what was sent.
func setDefaults(obj model.Object) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		obj.Spec.Strategy.Type = cmp.Or(obj.Spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
		obj.Spec.Template.Spec.RestartPolicy = cmp.Or(obj.Spec.Template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	case *appsv1.ReplicaSet:
		obj.Spec.Template.Spec.RestartPolicy = cmp.Or(obj.Spec.Template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	case *corev1.Pod:
		obj.Status.Phase = cmp.Or(obj.Status.Phase, corev1.PodPending)
	case *corev1.Service:
		obj.Spec.SessionAffinity = cmp.Or(obj.Spec.SessionAffinity, corev1.ServiceAffinityNone)
	case *autoscalingv2.HorizontalPodAutoscaler:
		if len(obj.Spec.Metrics) == 0 {
			target := autoscalingv2.MetricTarget{
				Type:               autoscalingv2.UtilizationMetricType,
				AverageUtilization: ptr.To[int32](80),
			}
			obj.Spec.Metrics = []autoscalingv2.MetricSpec{
				{
					Type:     autoscalingv2.ResourceMetricSourceType,
					Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target},
				},
			}
		}
	}
}

func same(a, b model.Object) bool {
	return maps.Equal(a.GetAnnotations(), b.GetAnnotations()) && sameSection(a, b, "Status") &&
		equality.Semantic.DeepEqual(a, b)
}

// section returns an object's Spec or Status, which is invalid if it has none.
func section(obj model.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

// newGeneration reports whether an update raises metadata.generation. As in the API server, a change of the spec does,
// and for a Deployment so does a change of its annotations.
func newGeneration(old, obj model.Object) bool {
	if model.KindOf(obj) == deployment.KindDeployment && !maps.Equal(old.GetAnnotations(), obj.GetAnnotations()) {
		return true
	}
	return !sameSection(old, obj, "Spec")
}

func sameSection(a, b model.Object, name string) bool {
	if !section(a, name).IsValid() {
		return true
	}
	first, second := section(a, name).Addr().Interface(), section(b, name).Addr().Interface()
	return reflect.DeepEqual(first, second) || equality.Semantic.DeepEqual(first, second)
}

// withStatusOf gives obj the status of source, as a status has a subresource of its own.
func withStatusOf(obj, source model.Object) model.Object {
	status := section(obj, "Status")
	if status.IsValid() {
		status.Set(section(source, "Status"))
	}
	return obj
}

func emptyLike(obj model.Object) model.Object {
	empty, _ := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(model.Object)
	return empty
}

// forChecker returns an object as a client without this project's types would hold it.
func forChecker(obj model.Object) runtime.Object {
	kind := model.KindOf(obj)
	if kind != cloneset.KindCloneSet && kind != istio.KindVirtualService {
		return obj
	}
	plain := &unstructured.Unstructured{}
	if err := json.Unmarshal(change.Encode(obj), &plain.Object); err != nil {
		panic(err) // What was just encoded decodes.
	}
	plain.SetKind(string(kind))
	return plain
}
