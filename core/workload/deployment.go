package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// annotationRestartedAt is set by `kubectl rollout restart`. Dropping it would restart the pods again.
const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// deployment runs a Stack as one Deployment.
type deployment struct{ oneObject }

func (deployment) Observe(s *model.Stack) State {
	live := model.Find[*appsv1.Deployment](s.Owned, s.Name)
	if live == nil {
		return State{Selector: selectorOf(s)}
	}
	state := existing(s, live, live.Spec.Selector, live.Spec.Replicas, live.Status.ObservedGeneration)
	state.Replicas, state.Ready, state.Updated = live.Status.Replicas, live.Status.ReadyReplicas, live.Status.UpdatedReplicas
	state.Available = live.Status.AvailableReplicas
	state.Fit, state.Terminating = min(state.Ready, state.Updated), ptr.Deref(live.Status.TerminatingReplicas, 0)
	return state
}

// existing returns the state of a live workload, short of its counts.
func existing(s *model.Stack, live model.Object, selector *metav1.LabelSelector, size *int32, observedGeneration int64) State {
	return State{
		Exists:   true,
		Current:  change.Current(live, s),
		Observed: observedGeneration == live.GetGeneration() && live.GetDeletionTimestamp() == nil,
		Selector: ptr.Deref(selector, metav1.LabelSelector{}).MatchLabels,
		Size:     ptr.Deref(size, 1),
	}
}

// desiredWorkload also reports whether the pod template is to be written. That is only
// with a new generation, so that no webhook's change to it is ever fought.
func desiredWorkload(s *model.Stack, topic change.Topic, state *State, size Size, prerequisites Prerequisites) (change.Desired, bool) {
	desired := change.Desired{Name: s.Name, Owner: s.Stack, Topic: topic, Labels: s.Labels, Due: state.Size != size.Replicas, After: prerequisites.Size}
	if !state.Current {
		desired.After = desired.After.And(prerequisites.Template)
	}
	return desired, !state.Current
}

// selectorOf returns the selector for a workload that does not exist yet.
func selectorOf(s *model.Stack) map[string]string {
	selector := make(map[string]string, 2)
	for _, key := range [2]string{v1.LabelStackSet, v1.LabelStackVersion} {
		if value, present := s.Labels[key]; present {
			selector[key] = value
		}
	}
	return selector
}

func (deployment) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(model.KindDeployment), Name: s.Name}
}

func (d deployment) Run(b *change.Builder, s *model.Stack, size Size, prerequisites Prerequisites) change.Step {
	live, state := model.Find[*appsv1.Deployment](s.Owned, s.Name), d.Observe(s)
	desired, retemplate := desiredWorkload(s, change.TopicDeployment, &state, size, prerequisites)
	if live != nil && retemplate && prerequisites.Template.Blocked {
		desired.After = prerequisites.Size
		return change.Edit(b, live, desired, func(want *appsv1.Deployment) { want.Spec.Replicas = new(size.Replicas) })
	}
	strategyDrifted := !retemplate && s.Spec.Strategy != nil && !equality.Semantic.DeepDerivative(s.Spec.Strategy, &live.Spec.Strategy)
	desired.Drifted = strategyDrifted || !retemplate && live.Spec.MinReadySeconds != s.Spec.MinReadySeconds
	return change.Sync(b, live, desired, func(want *appsv1.Deployment) {
		want.Spec.Replicas, want.Spec.MinReadySeconds = new(size.Replicas), s.Spec.MinReadySeconds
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

func podTemplate(s *model.Stack, selector map[string]string, previous *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{Spec: s.Spec.PodTemplate.Spec}
	template.Labels = change.Overlay(s.Labels, s.Spec.PodTemplate.Labels, selector)
	template.Annotations = s.Spec.PodTemplate.Annotations
	if restartedAt, restarted := previous.Annotations[annotationRestartedAt]; restarted {
		template.Annotations = change.Overlay(map[string]string{annotationRestartedAt: restartedAt}, template.Annotations)
	}
	return template
}

// forwarded runs nothing: the Stack's requests go to another cluster.
type forwarded struct{ Workload }

func (f forwarded) Observe(s *model.Stack) State {
	state := f.Workload.Observe(s)
	state.Podless = true
	return state
}

func (f forwarded) Run(b *change.Builder, s *model.Stack, _ Size, prerequisites Prerequisites) change.Step {
	return f.Remove(b, s, prerequisites.Removal)
}
