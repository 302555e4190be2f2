package view

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
)

// Pod is all that is shown of one pod.
type Pod struct {
	Name, Node string
	Created    time.Time
	Restarts   int32
	model.PodSummary
}

// DescribePod says how a pod stands, by the rules that the controller has.
func DescribePod(pod *corev1.Pod, now time.Time) Pod {
	described := Pod{
		Name: plain(pod.Name), Node: plain(pod.Spec.NodeName), Created: pod.CreationTimestamp.Time,
		PodSummary: podstatus.Examine(pod, model.NewClock(now)),
	}
	if described.Trouble == model.NoTrouble && pod.Status.Phase == corev1.PodFailed {
		// An old eviction explains no shortfall any more, but its pod is still not ready.
		described.Trouble = model.PodRemoved
	}
	for _, container := range pod.Status.ContainerStatuses {
		described.Restarts += container.RestartCount
	}
	return described
}
