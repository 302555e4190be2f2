package loan

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// An HPA is held by its behaviour, which few manifests have. Its bounds and its target are in all of them.
const (
	scaleUp   model.FieldName = "spec.behavior.scaleUp.selectPolicy"
	scaleDown model.FieldName = "spec.behavior.scaleDown.selectPolicy"
	// MaxReplicas must leave room for the new pods too, as even a held HPA cuts a workload down to it.
	MaxReplicas model.FieldName = "spec.maxReplicas"
)

type (
	hpa      = autoscalingv2.HorizontalPodAutoscaler
	behavior = autoscalingv2.HorizontalPodAutoscalerBehavior
)

// Stillness returns the settings that keep an autoscaler from scaling. It returns nil for any other object,
// and for an HPA that KEDA would repair.
func Stillness(obj model.Object) Settings {
	switch obj.(type) {
	case *ScaledObject:
		return Settings{kedaPaused: "true"}
	case *hpa:
		if !OfKEDA(obj) {
			const disabled = string(autoscalingv2.DisabledPolicySelect)
			return Settings{scaleUp: disabled, scaleDown: disabled}
		}
	}
	return nil
}

func autoscalers() model.Lendable {
	return model.Lendable{
		Kind: model.KindHPA,
		Fields: []model.Field{
			selectPolicy(scaleUp, func(b *behavior) *autoscalingv2.HPAScalingRules { return b.ScaleUp }),
			selectPolicy(scaleDown, func(b *behavior) *autoscalingv2.HPAScalingRules { return b.ScaleDown }),
			{
				Name: MaxReplicas,
				Get:  model.Getter(func(live *hpa) string { return model.CountText(live.Spec.MaxReplicas) }),
				Set:  model.Setter(func(want *hpa, most string) { want.Spec.MaxReplicas = model.CountOf(most) }),
			},
		},
		Follows: func(obj model.Object) model.Key {
			live, is := obj.(*hpa)
			if !is || model.Annotated(obj, v1.AnnotationStackGeneration) {
				return model.Key{} // A Stack's own scales no workload of the user's.
			}
			target := live.Spec.ScaleTargetRef
			return model.Key{Kind: model.Kind(target.Kind), Namespace: live.Namespace, Name: target.Name}
		},
		Outline: func(obj model.Object, identity metav1.ObjectMeta) model.Object {
			live, is := obj.(*hpa)
			if !is {
				return nil
			}
			kept := &hpa{ObjectMeta: identity, Spec: live.Spec}
			kept.Spec.Metrics = nil
			return kept
		},
	}
}

// selectPolicy is the field that disables one direction. The API server fills in
// all of a behaviour that has any part, so one that has only defaults left is removed as a whole.
func selectPolicy(name model.FieldName, rulesOf func(*behavior) *autoscalingv2.HPAScalingRules) model.Field {
	return model.Field{
		Name: name, Defaulted: true,
		Get: model.Getter(func(live *hpa) string {
			if live.Spec.Behavior == nil || rulesOf(live.Spec.Behavior) == nil {
				return ""
			}
			return string(ptr.Deref(rulesOf(live.Spec.Behavior).SelectPolicy, ""))
		}),
		Set: model.Setter(func(want *hpa, policy string) {
			own, defaults := ptr.Deref(want.Spec.Behavior, behavior{}), defaultBehavior()
			own.ScaleUp, own.ScaleDown = cmp.Or(own.ScaleUp, defaults.ScaleUp), cmp.Or(own.ScaleDown, defaults.ScaleDown)
			rulesOf(&own).SelectPolicy = new(cmp.Or(
				autoscalingv2.ScalingPolicySelect(policy), autoscalingv2.MaxChangePolicySelect))
			want.Spec.Behavior = &own
			if policy == "" && change.Equal(&own, defaultBehavior()) {
				want.Spec.Behavior = nil
			}
		}),
	}
}

func defaultBehavior() *behavior {
	const period = 15
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: period}
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: period}
	return &behavior{
		ScaleUp: &autoscalingv2.HPAScalingRules{
			StabilizationWindowSeconds: new(int32(0)), SelectPolicy: new(autoscalingv2.MaxChangePolicySelect),
			Policies: []autoscalingv2.HPAScalingPolicy{fourPods, doubling},
		},
		ScaleDown: &autoscalingv2.HPAScalingRules{
			SelectPolicy: new(autoscalingv2.MaxChangePolicySelect), Policies: []autoscalingv2.HPAScalingPolicy{doubling},
		},
	}
}
