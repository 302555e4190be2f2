package groups

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// annotationSafeToEvict lets cluster-autoscaler move a pod whose controller is none of Kubernetes' own.
const annotationSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// makeEvictable gives a pod of a Stack what a drain needs. kubectl refuses a pod that has no controlling owner.
// The template may be nil. The pod may be a shallow copy.
func makeEvictable(pod *corev1.Pod, s *model.Stack, template *corev1.PodTemplateSpec) {
	pod.OwnerReferences = slices.Clone(pod.OwnerReferences)
	for i := range pod.OwnerReferences {
		if owner := &pod.OwnerReferences[i]; owner.UID == s.UID {
			owner.Controller = new(true)
		}
	}
	// The annotation would also lift cluster-autoscaler's protection of data on the node, which is not ours to give up.
	if template != nil && !model.Annotated(pod, annotationSafeToEvict) &&
		!slices.ContainsFunc(template.Spec.Volumes, storesOnNode) {
		change.Annotate(pod, change.Annotation{Key: annotationSafeToEvict, Value: "true"})
	}
}

func storesOnNode(volume corev1.Volume) bool {
	return volume.HostPath != nil || volume.EmptyDir != nil && volume.EmptyDir.Medium != corev1.StorageMediumMemory
}

// takeControl makes the pods evictable that an earlier controller has made, or that a restore has brought back.
func (w *writer) takeControl(groups []*group) {
	edits := w.podEdits()
	for _, g := range groups {
		for _, pod := range g.pods() {
			if metav1.GetControllerOfNoCopy(pod) != nil {
				continue
			}
			var template *corev1.PodTemplateSpec
			if r := w.revision(revisionLabel(pod)); r != nil {
				template = r.template(memberOf(pod))
			}
			edits.add(pod, change.Task{}, func(want *corev1.Pod) { makeEvictable(want, w.stack, template) })
		}
	}
}
