// Package autoscaler plans a Stack's HorizontalPodAutoscaler.
package autoscaler

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Load is what an autoscaler's metrics need to know about a Stack's traffic.
type Load struct {
	// Weight is the one that the Stack has once this pass's routes are written.
	Weight traffic.Weight
	Routes *router.Table
	// Stack is the Stack's position in Routes.
	Stack int
}

// Current reports whether a Stack has an autoscaler just if its size asks for one, made from its present spec.
func Current(s *model.Stack, size sizing.Size) bool {
	live := find(s)
	if live == nil {
		return !size.Autoscaled
	}
	return size.Autoscaled && change.Current(live, s)
}

func find(s *model.Stack) *autoscalingv2.HorizontalPodAutoscaler {
	return model.Find[*autoscalingv2.HorizontalPodAutoscaler](s.Owned, s.Name)
}

// Plan plans a Stack's autoscaler, or its removal.
func Plan(b *change.Builder, stack *observed.Stack, size sizing.Size, load Load, after change.Task) change.Task {
	s := stack.Stack
	live := find(s)
	if !size.Autoscaled {
		if live == nil {
			return change.Task{}
		}
		return b.Remove(live, s.Stack, change.TopicHPA, change.Task{})
	}
	metrics, err := renderMetrics(s, load)
	if err != nil {
		return b.Stall(s.Stack, v1.ReasonInvalidSpec, change.TopicHPA.Failure(), "%v", err)
	}
	if size.Min == 0 && !mayBeZero(s, live) {
		size.Min = 1
		b.Warn(s.Stack, v1.ReasonSizeLimited, change.TopicHPA.Failure(),
			"spec.autoscaler.minReplicas is 0, but the Stack does not scale to zero, and its HPA gets 1: set it to 1")
	}
	desired := change.ForStack(s, s.Name, change.TopicHPA)
	desired.After = after
	desired.Annotations = metrics.annotations
	desired.Computed = metrics.computed
	desired.OwnPrefix = annotationPrefix

	target, behavior := stack.Workload.ScaleTarget(s), s.Spec.Autoscaler.Behavior
	setMetrics, setBehavior := true, true
	if live != nil && change.Current(live, s) {
		setMetrics, setBehavior = differences(live, metrics.specs, behavior)
		desired.Due = boundsDue(live, size) || setMetrics && load.Routes.Converting()
		desired.Drifted = setMetrics || setBehavior || live.Spec.MaxReplicas != size.Max ||
			live.Spec.ScaleTargetRef != target
	}
	return change.Sync(b, live, desired, func(want *autoscalingv2.HorizontalPodAutoscaler) {
		want.Spec.ScaleTargetRef = target
		want.Spec.MinReplicas, want.Spec.MaxReplicas = new(size.Min), size.Max
		if setMetrics {
			want.Spec.Metrics = metrics.specs
		}
		if setBehavior {
			want.Spec.Behavior = behavior
		}
	})
}

// mayBeZero reports whether an HPA keeps a minimum of 0. One that the API server has accepted is left as it is.
func mayBeZero(s *model.Stack, live *autoscalingv2.HorizontalPodAutoscaler) bool {
	return ScalesToZero(&s.Spec.Application) || live != nil && ptr.Deref(live.Spec.MinReplicas, 1) == 0
}

// boundsDue reports whether a bound differs that the planner decides. Outside a release the maximum is the spec's.
func boundsDue(live *autoscalingv2.HorizontalPodAutoscaler, size sizing.Size) bool {
	return ptr.Deref(live.Spec.MinReplicas, 1) != size.Min || size.Imposed && live.Spec.MaxReplicas != size.Max
}

// differences does not count metrics or a behaviour that the spec leaves out, as the API server fills those in.
func differences(
	live *autoscalingv2.HorizontalPodAutoscaler,
	metrics []autoscalingv2.MetricSpec, behavior *autoscalingv2.HorizontalPodAutoscalerBehavior,
) (inMetrics, inBehavior bool) {
	inMetrics = len(metrics) > 0 && !slices.EqualFunc(live.Spec.Metrics, metrics, sameMetric)
	inBehavior = behavior != nil && !equality.Semantic.DeepDerivative(behavior, live.Spec.Behavior)
	return inMetrics, inBehavior
}

func sameMetric(live, want autoscalingv2.MetricSpec) bool {
	if live.Resource != nil && want.Resource != nil { // The common case, without reflection.
		return live.Resource.Name == want.Resource.Name && live.Resource.Target.Type == want.Resource.Target.Type &&
			ptr.Equal(live.Resource.Target.AverageUtilization, want.Resource.Target.AverageUtilization)
	}
	return change.Equal(new(live), new(want))
}
