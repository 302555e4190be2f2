package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shrink drops from a newly read object what no plan looks at. It may change the object.
// Writes are patches, so they leave alone what is dropped here.
func Shrink(obj model.Object) model.Object {
	kind := model.KindOf(obj)
	_, owned := model.Parent(obj)
	switch {
	case kind == model.KindSecret || kind == model.KindConfigMap && (!owned || !change.Recorded(obj)):
		return configurationStub(obj)
	case !owned && !model.IsRoot(obj) && kind != model.KindTemplate && kind != model.KindClusterTemplate:
		return model.StubOf(obj)
	}
	obj.SetManagedFields(nil)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		obj.Status.Conditions = nil
	case *autoscalingv2.HorizontalPodAutoscaler:
		obj.Status = autoscalingv2.HorizontalPodAutoscalerStatus{}
	case *batchv1.Job:
		obj.Spec = batchv1.JobSpec{}
	case *corev1.Pod:
		shrinkPod(obj)
	case *corev1.PersistentVolumeClaim:
		obj.Spec, obj.Status = corev1.PersistentVolumeClaimSpec{}, corev1.PersistentVolumeClaimStatus{}
	case *networkingv1.Ingress:
		obj.Status = networkingv1.IngressStatus{}
	case *v1.PlatformCredentialsSet:
		obj.Status = v1.PlatformCredentialsStatus{}
	}
	return obj
}

// configurationStub is enough to adopt an object. Other annotations go, as one may hold a copy of the data.
func configurationStub(obj model.Object) *model.Stub {
	small := model.StubOf(obj)
	small.Labels = obj.GetLabels()
	if generation, has := obj.GetAnnotations()[v1.AnnotationStackGeneration]; has {
		small.Annotations = map[string]string{v1.AnnotationStackGeneration: generation}
	}
	return small
}

// shrinkPod keeps what tells whether a member is placed and ready, and why it has failed.
func shrinkPod(pod *corev1.Pod) {
	restarted := func(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
		for i := range all {
			if status := &all[i]; status.RestartCount > 0 {
				kept = append(kept, corev1.ContainerStatus{Name: status.Name, RestartCount: status.RestartCount, LastTerminationState: status.LastTerminationState})
			}
		}
		return kept
	}
	status := corev1.PodStatus{
		Phase: pod.Status.Phase, Reason: pod.Status.Reason,
		InitContainerStatuses: restarted(pod.Status.InitContainerStatuses), ContainerStatuses: restarted(pod.Status.ContainerStatuses),
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			status.Conditions = []corev1.PodCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	pod.Spec, pod.Status = corev1.PodSpec{Subdomain: pod.Spec.Subdomain, NodeName: pod.Spec.NodeName}, status
}
