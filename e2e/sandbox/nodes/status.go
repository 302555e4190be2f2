package nodes

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// state is what all containers of a pod are doing.
type state struct {
	phase    corev1.PodPhase
	reason   string
	message  string
	exitCode int32
	restarts int32
	unready  bool
}

func waiting(reason, message string) state {
	return state{phase: corev1.PodPending, reason: reason, message: message}
}

func (s state) running() bool { return s.phase == corev1.PodRunning && s.reason == "" }

func (s state) ready() bool { return s.running() && !s.unready }

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// status returns what a kubelet would report for the pod in this state.
func (s state) status(pod *corev1.Pod, ip netip.Addr, started metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.Phase = s.phase
	status.StartTime = &started
	status.PodIP = ip.String()
	status.PodIPs = []corev1.PodIP{{IP: ip.String()}}
	setCondition(&status, corev1.PodInitialized, true, started)
	setCondition(&status, corev1.ContainersReady, s.ready(), started)
	setCondition(&status, corev1.PodReady, s.ready(), started)

	restarts := s.restarts
	for _, previous := range status.ContainerStatuses {
		restarts = max(restarts, previous.RestartCount)
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name:                 container.Name,
			Image:                container.Image,
			Ready:                s.ready(),
			Started:              new(s.running()),
			RestartCount:         restarts,
			State:                s.containerState(started),
			LastTerminationState: s.lastEnd(),
		})
	}
	return status
}

func (s state) containerState(started metav1.Time) corev1.ContainerState {
	switch {
	case s.running():
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	case finished(s.phase):
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: s.reason, ExitCode: s.exitCode}}
	default:
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: s.reason, Message: s.message}}
	}
}

// lastEnd is how the containers of a pod in a crash loop have last ended.
func (s state) lastEnd() corev1.ContainerState {
	if s.exitCode == 0 || finished(s.phase) {
		return corev1.ContainerState{}
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: s.exitCode}}
}

// setCondition keeps the order that a kubelet's times have, although a simulated pod may start, be ready and fail
// within one second: a condition begins no later than the containers, and changes later than that.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, started metav1.Time) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		if !holds {
			condition.LastTransitionTime = started
		}
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != condition.Status:
		if earliest := started.Add(time.Second); !holds && earliest.After(time.Now()) {
			condition.LastTransitionTime = metav1.NewTime(earliest)
		}
		status.Conditions[i] = condition
	}
}
