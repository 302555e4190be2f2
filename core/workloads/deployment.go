package workloads

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// annotationRestartedAt is set by `kubectl rollout restart`. Dropping it would restart the pods again.
const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// deployment runs a Stack as one Deployment.
type deployment struct{}

func (deployment) Observe(s *world.Stack) State {
	live := world.Find[*appsv1.Deployment](s.Owned, s.Name)
	if live == nil {
		return State{Selector: selectorOf(s)}
	}
	return State{
		Exists:   true,
		Current:  change.Current(live, s) && live.DeletionTimestamp == nil,
		Observed: live.Status.ObservedGeneration == live.Generation,
		Selector: ptr.Deref(live.Spec.Selector, metav1.LabelSelector{}).MatchLabels,
		Size:     ptr.Deref(live.Spec.Replicas, 1),
		Replicas: live.Status.Replicas,
		Ready:    live.Status.ReadyReplicas,
		Updated:  live.Status.UpdatedReplicas,
	}
}

// selectorOf returns the selector for a workload that does not exist yet.
func selectorOf(s *world.Stack) map[string]string {
	selector := make(map[string]string, 2)
	for _, key := range [2]string{v1.LabelStackSet, v1.LabelStackVersion} {
		if value, present := s.Labels[key]; present {
			selector[key] = value
		}
	}
	return selector
}

func (deployment) ScaleTarget(s *world.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(world.KindDeployment), Name: s.Name}
}

func (d deployment) Run(b *change.Builder, s *world.Stack, size Size, prerequisites Prerequisites) change.Step {
	live, state := world.Find[*appsv1.Deployment](s.Owned, s.Name), d.Observe(s)
	desired := change.Desired{
		Name: s.Name, Owner: s.Stack, Topic: change.TopicDeployment, Labels: s.Labels,
		Due: state.Size != size.Replicas, After: prerequisites.Size,
	}
	// The template is written only with a new generation, so that no webhook's change to it is ever fought.
	retemplate := live == nil || !change.Current(live, s)
	if live != nil && retemplate && prerequisites.Template.Blocked {
		return change.Edit(b, live, desired, func(want *appsv1.Deployment) { want.Spec.Replicas = ptr.To(size.Replicas) })
	}
	strategyDrifted := live != nil && s.Spec.Strategy != nil && !equality.Semantic.DeepDerivative(s.Spec.Strategy, &live.Spec.Strategy)
	if retemplate {
		desired.After = desired.After.And(prerequisites.Template)
	} else {
		desired.Drifted = strategyDrifted || live.Spec.MinReadySeconds != s.Spec.MinReadySeconds
	}
	return change.Sync(b, live, desired, func(want *appsv1.Deployment) {
		want.Spec.Replicas, want.Spec.MinReadySeconds = ptr.To(size.Replicas), s.Spec.MinReadySeconds
		if live == nil {
			want.Spec.Selector = &metav1.LabelSelector{MatchLabels: state.Selector}
		}
		if retemplate || strategyDrifted {
			want.Spec.Strategy = ptr.Deref(s.Spec.Strategy, appsv1.DeploymentStrategy{})
		}
		if retemplate {
			want.Spec.Template = podTemplate(s, state.Selector, &want.Spec.Template)
		}
	})
}

func podTemplate(s *world.Stack, selector map[string]string, previous *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{Spec: s.Spec.PodTemplate.Spec}
	template.Labels = change.Overlay(s.Labels, s.Spec.PodTemplate.Labels, selector)
	template.Annotations = s.Spec.PodTemplate.Annotations
	if restartedAt, restarted := previous.Annotations[annotationRestartedAt]; restarted {
		template.Annotations = change.Overlay(map[string]string{annotationRestartedAt: restartedAt}, template.Annotations)
	}
	return template
}

// forwarded runs nothing: the Stack's requests go to another cluster.
type forwarded struct{ deployment }

func (f forwarded) Observe(s *world.Stack) State {
	state := f.deployment.Observe(s)
	state.Podless = true
	return state
}

func (forwarded) Run(b *change.Builder, s *world.Stack, _ Size, prerequisites Prerequisites) change.Step {
	if live := world.Find[*appsv1.Deployment](s.Owned, s.Name); live != nil {
		return b.Remove(live, s.Stack, change.TopicDeployment, prerequisites.Removal)
	}
	return change.Step{}
}
