package workload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// This file serves the workloads that are one object, named after the Stack, with a selector and a pod template.

// annotationRestartedAt is set by `kubectl rollout restart`. Dropping it would restart the pods again.
const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// ObjectState returns the state of such an object, short of its counts.
func ObjectState(
	s *model.Stack, live model.Object, selector *metav1.LabelSelector, size *int32, observedGeneration int64,
) State {
	return State{
		Exists:   true,
		Current:  change.Current(live, s),
		Observed: observedGeneration == live.GetGeneration() && live.GetDeletionTimestamp() == nil,
		Selector: ptr.Deref(selector, metav1.LabelSelector{}).MatchLabels,
		Size:     ptr.Deref(size, 1),
	}
}

// DesiredObject describes such an object, short of the drift in its spec.
//
// The pod template is to be written only if the state is not Current, which takes a new
// generation of the Stack. That way no change that a webhook makes to the template is ever fought.
func DesiredObject(s *model.Stack, topic change.Topic, state *State, target Target) change.Desired {
	desired := change.ForStack(s, s.Name, topic)
	desired.Due = state.Size != target.Replicas
	desired.After = target.BeforeResize
	if !state.Current {
		desired.After = desired.After.And(target.BeforeNewPods)
	}
	return desired
}

// ResizeOnly reports whether such an object must keep its old template for now. Its size is still changed, by itself.
func ResizeOnly(state *State, target Target) bool {
	return state.Exists && !state.Current && target.BeforeNewPods.Blocked
}

// PodTemplate returns the Stack's pod template for such an object, which had another one before.
func PodTemplate(s *model.Stack, selector map[string]string, previous *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{Spec: s.Spec.PodTemplate.Spec}
	// A template that has a deploy tool's labels keeps them, since dropping them would restart the pods.
	tracking := change.Tracking(previous.Labels)
	template.Labels = change.Overlay(change.Untracked(s.Labels), tracking, s.Spec.PodTemplate.Labels, selector)
	template.Annotations = s.Spec.PodTemplate.Annotations
	if restartedAt, restarted := previous.Annotations[annotationRestartedAt]; restarted {
		template.Annotations = change.Overlay(map[string]string{annotationRestartedAt: restartedAt}, template.Annotations)
	}
	return template
}

// RemoveObject plans the deletion of such an object, if it exists.
func RemoveObject(b *change.Builder, s *model.Stack, kind model.Kind, after change.Task) change.Task {
	live := s.Owned.Get(kind, s.Name)
	if live != nil {
		return b.Remove(live, s.Stack, change.Topic(kind), after)
	}
	return change.Task{}
}
