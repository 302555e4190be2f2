package podstatus

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Shrink returns just so much of a pod's status as this package reads, and the containers' counts of restarts.
// Of a ready pod that has never restarted, that is its phase and one condition.
func Shrink(pod *corev1.Pod) corev1.PodStatus {
	ready := condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
	status := corev1.PodStatus{
		Phase:                 pod.Status.Phase,
		Reason:                pod.Status.Reason,
		InitContainerStatuses: shrinkContainers(pod.Status.InitContainerStatuses, ready),
		ContainerStatuses:     shrinkContainers(pod.Status.ContainerStatuses, ready),
	}
	if exceedsOwnLimit(pod) {
		status.Message = pod.Status.Message
	}
	read := []corev1.PodConditionType{corev1.PodReady, corev1.DisruptionTarget}
	if !ready {
		read = append(read, corev1.PodScheduled, corev1.ContainersReady)
	}
	for _, c := range pod.Status.Conditions {
		if slices.Contains(read, c.Type) {
			status.Conditions = append(status.Conditions, c)
		}
	}
	return status
}

func shrinkContainers(all []corev1.ContainerStatus, podReady bool) (kept []corev1.ContainerStatus) {
	for i := range all {
		c := &all[i]
		if (podReady || c.Ready) && c.RestartCount == 0 {
			continue
		}
		small := corev1.ContainerStatus{
			Name: c.Name, Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount,
			State: c.State, LastTerminationState: c.LastTerminationState,
		}
		if c.State.Waiting != nil {
			small.Image = c.Image
		}
		kept = append(kept, small)
	}
	return kept
}
