package simulation

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Trouble is what keeps a pod from its ordinary life.
type Trouble int

const (
	// Unscheduled keeps a pod in the phase Pending.
	Unscheduled Trouble = iota + 1
	// Unready fails a pod's readiness probe.
	Unready
	// Stuck keeps a pod that is being deleted from ending.
	Stuck
)

// runPod is the kubelet. A pod runs after one step and is ready after two.
// Once deleted, it is unready after one and gone after two.
func (s *Simulation) runPod(live *corev1.Pod) {
	trouble := s.troubleOf(live)
	switch {
	case live.DeletionTimestamp != nil && !podReady(live):
		if trouble != Stuck {
			s.erase(model.KeyOf(live), false)
		}
	case live.Status.Phase == corev1.PodPending && s.mayBePlaced(live):
		Edit(s.Cluster, live.Name, func(pod *corev1.Pod) {
			pod.Spec.NodeName = "node"
			pod.Status.Phase = corev1.PodRunning
			for i := range pod.Spec.Containers {
				status := corev1.ContainerStatus{Name: pod.Spec.Containers[i].Name}
				status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(s.Now)}
				pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
			}
			s.setReady(pod, false)
		})
	case s.evicts(live):
		s.terminate(live, false)
	default:
		ready := live.Status.Phase == corev1.PodRunning && live.DeletionTimestamp == nil && trouble != Unready &&
			s.mayBeReady(live)
		if ready != podReady(live) {
			Edit(s.Cluster, live.Name, func(pod *corev1.Pod) { s.setReady(pod, ready) })
		}
	}
}

func (s *Simulation) troubleOf(pod *corev1.Pod) Trouble {
	if ofTeam(pod) {
		return s.Troubles[pod.Spec.Containers[0].Image]
	}
	return s.Troubles[pod.Name]
}

// mayBeReady applies ReadyAtMost, which lets the groups with the lowest indexes be ready.
func (s *Simulation) mayBeReady(pod *corev1.Pod) bool {
	if len(pod.OwnerReferences) == 0 {
		return true
	}
	most, limited := s.ReadyAtMost[pod.OwnerReferences[0].Name]
	index, _ := strconv.Atoi(pod.Labels[v1.LabelGroupIndex]) // A pod outside any group counts as the first.
	return !limited || index < int(most)
}

func podReady(pod *corev1.Pod) bool {
	return len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Status == corev1.ConditionTrue
}

func (c *Cluster) setReady(pod *corev1.Pod, ready bool) {
	readiness := corev1.PodCondition{
		Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(c.Now),
	}
	if ready {
		readiness.Status = corev1.ConditionTrue
	}
	marks := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type != corev1.DisruptionTarget
	})
	pod.Status.Conditions = append([]corev1.PodCondition{readiness}, marks...)
}

// terminate starts a pod's grace period, unless that has begun.
func (c *Cluster) terminate(live *corev1.Pod, byController bool) {
	if live.DeletionTimestamp == nil {
		pod := live.DeepCopy()
		grace := ptr.Deref(live.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		pod.DeletionTimestamp = new(metav1.NewTime(c.Now.Truncate(time.Second).Add(time.Duration(grace) * time.Second)))
		c.store(pod, byController)
	}
}

// KillPod removes a pod at once, as the loss of its node does in the end. Delete gives it a grace period.
func (c *Cluster) KillPod(name string) {
	c.erase(model.Key{Kind: groups.KindPod, Namespace: Namespace, Name: name}, false)
}

// EvictPod ends a pod for good, and leaves its object.
func (c *Cluster) EvictPod(name string) {
	Edit(c, name, func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodFailed
		pod.Status.Reason = "Evicted"
		c.setReady(pod, false)
	})
}

// RestartContainer crashes the first container of a running pod, which is ready again after a step.
func (c *Cluster) RestartContainer(name string) {
	Edit(c, name, func(pod *corev1.Pod) {
		container := &pod.Status.ContainerStatuses[0]
		container.RestartCount++
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1}
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(c.Now)}
		c.setReady(pod, false)
	})
}

// Down lets rounds go by in which Kubernetes acts and no daemon runs.
func (s *Simulation) Down(rounds int) {
	s.Restart()
	for range rounds {
		s.Now = s.Now.Add(Round)
		s.act()
	}
}
