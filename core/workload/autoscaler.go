package workload

import (
	"reflect"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Load is what an autoscaler's metrics need to know about a Stack's traffic.
type Load struct {
	Weight traffic.Weight
	// Route is the name of the Ingress and RouteGroup that carry the traffic.
	Route string
	// RouteMoves means that the metrics may still describe a route that is about to go.
	RouteMoves bool
}

// Autoscale plans a Stack's HorizontalPodAutoscaler.
func Autoscale(b *change.Builder, s *model.Stack, size Size, load Load, after change.Step) change.Step {
	live := model.Find[*autoscalingv2.HorizontalPodAutoscaler](s.Owned, s.Name)
	if !size.Autoscaled {
		if live == nil {
			return change.Step{}
		}
		return b.Remove(live, s.Stack, change.TopicHPA, change.Step{})
	}
	metrics, err := renderMetrics(s, load)
	if err != nil {
		return b.Stall(s.Stack, v1.ReasonInvalidSpec, change.TopicHPA.Failure(), "%v", err)
	}
	desired := change.Desired{
		Name: s.Name, Owner: s.Stack, Topic: change.TopicHPA, Labels: s.Labels,
		Annotations: metrics.annotations, Driven: metrics.driven, After: after,
	}
	target, behavior := For(s).ScaleTarget(s), s.Spec.Autoscaler.Behavior
	setMetrics, setBehavior := true, true
	if live != nil && change.Current(live, s) {
		// Metrics and behaviour that were left out are the API server's to fill in.
		setMetrics = len(metrics.specs) > 0 && !slices.EqualFunc(live.Spec.Metrics, metrics.specs, sameMetric)
		setBehavior = behavior != nil && !equality.Semantic.DeepDerivative(behavior, live.Spec.Behavior)
		desired.Due = ptr.Deref(live.Spec.MinReplicas, 1) != size.Min || size.Overridden && live.Spec.MaxReplicas != size.Max || setMetrics && load.RouteMoves
		desired.Drifted = setMetrics || setBehavior || live.Spec.MaxReplicas != size.Max || live.Spec.ScaleTargetRef != target
	}
	return change.Sync(b, live, desired, func(want *autoscalingv2.HorizontalPodAutoscaler) {
		want.Spec.ScaleTargetRef, want.Spec.MinReplicas, want.Spec.MaxReplicas = target, new(size.Min), size.Max
		if setMetrics {
			want.Spec.Metrics = metrics.specs
		}
		if setBehavior {
			want.Spec.Behavior = behavior
		}
	})
}

func sameMetric(live, want autoscalingv2.MetricSpec) bool {
	if live.Resource != nil && want.Resource != nil { // The common case, without reflection.
		return live.Resource.Name == want.Resource.Name && live.Resource.Target.Type == want.Resource.Target.Type &&
			ptr.Equal(live.Resource.Target.AverageUtilization, want.Resource.Target.AverageUtilization)
	}
	// Equal quantities may be spelt differently, which only the slower comparison knows.
	return reflect.DeepEqual(live, want) || equality.Semantic.DeepEqual(live, want)
}
