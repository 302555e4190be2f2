// Package podstatus reads from a pod's status why it is not ready. The controller and the command line share it.
//
// Its texts go into conditions and events, so each stays the same for as long as its cause lasts. None has the
// name of a pod, a count or a time, and the phases of a crash loop or of a failing pull all read alike.
package podstatus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// slowStart is how long a pod may take to start its containers before that is worth a word.
	slowStart = 30 * time.Second
	// slowProbe is the same for a running container to pass its probes.
	slowProbe = 10 * time.Second
	// youth is how long a running container may go without ever being ready, before it has failed.
	youth = 10 * time.Minute
	// remembered is how long an evicted pod explains a shortfall. Its object may stay for days.
	remembered = 5 * time.Minute
)

// Examine returns what is the matter with a pod. It reads nothing that Shrink drops.
func Examine(pod *corev1.Pod, clock *model.Clock) model.PodSummary {
	readiness := condition(pod, corev1.PodReady)
	if exceedsOwnLimit(pod) {
		if outlasted(clock, readiness, remembered) {
			return model.PodSummary{}
		}
		return model.PodSummary{Trouble: model.PodFailed, Why: "a pod was evicted for exceeding its own storage limit"}
	}
	// The containers of a pod that is taken away end as if they had crashed, so this comes first.
	if why, removed := Removal(pod); removed {
		if pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil && outlasted(clock, readiness, remembered) {
			return model.PodSummary{}
		}
		return model.PodSummary{Trouble: model.PodRemoved, Why: why}
	}
	if readiness.Status == corev1.ConditionTrue {
		return model.PodSummary{}
	}
	if placed := condition(pod, corev1.PodScheduled); placed.Status == corev1.ConditionFalse {
		return unplaced(pod, placed, clock)
	}
	found := model.PodSummary{Trouble: model.PodStarting}
	for _, c := range containersOf(pod) {
		found = found.Or(c.examine(readiness, clock))
	}
	if found.Trouble == model.PodStarting {
		return examineWhole(pod, clock)
	}
	return found
}

// exceedsOwnLimit tells the one eviction that is the pod's fault, and that its replacement will meet again.
// The kubelet marks it with nothing but its message.
func exceedsOwnLimit(pod *corev1.Pod) bool {
	status := &pod.Status
	return status.Reason == "Evicted" &&
		strings.Contains(status.Message, "exceed") && strings.Contains(status.Message, "limit")
}

// Removal reports whether a pod is being taken away through no fault of its own. The clause
// is empty for a plain deletion, as every update and every scale-down has those.
func Removal(pod *corev1.Pod) (why string, removed bool) {
	status, readiness := &pod.Status, condition(pod, corev1.PodReady)
	// Only the kubelet speaks for the containers, so they stay ready when the node's controller calls the pod unready.
	unreachable := readiness.Status == corev1.ConditionFalse && readiness.Reason != reasonGates &&
		condition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
	// A pod has a reason of its own when its node has refused it, has evicted it or has shut down.
	endedByNode := status.Phase == corev1.PodFailed && status.Reason != "" && status.Reason != "DeadlineExceeded"
	switch {
	case unreachable || status.Reason == "NodeLost" || status.Phase == corev1.PodUnknown:
		return "the node of a pod is lost", true
	case exceedsOwnLimit(pod):
		return "", false
	case endedByNode || Disrupted(pod):
		return "a pod was evicted", true
	}
	return "", pod.DeletionTimestamp != nil
}

// Disrupted reports whether Kubernetes has marked a pod as the target of an eviction or a preemption.
func Disrupted(pod *corev1.Pod) bool {
	return condition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue
}

// reasonGates is the reason of a pod's Ready condition while only a readiness gate is missing.
const reasonGates = "ReadinessGatesNotReady"

func unplaced(pod *corev1.Pod, placed *corev1.PodCondition, clock *model.Clock) model.PodSummary {
	if placed.Reason == corev1.PodReasonSchedulingGated {
		return starting(clock, pod.CreationTimestamp.Add(slowStart), "a pod waits for its scheduling gates")
	}
	why := withDetail("a pod cannot be scheduled", schedulerReasons(placed.Message))
	return model.PodSummary{Trouble: model.PodBlocked, Why: why}
}

// Queued describes a pod whose gang waits for its scheduler, with what that has said of the pod.
func Queued(pod *corev1.Pod) model.PodSummary {
	reasons := schedulerReasons(condition(pod, corev1.PodScheduled).Message)
	why := withDetail("a group is queued until its scheduler can place all its pods", reasons)
	return model.PodSummary{Trouble: model.PodQueued, Why: why}
}

// examineWhole is for an unready pod whose containers do not say why.
func examineWhole(pod *corev1.Pod, clock *model.Clock) model.PodSummary {
	slowAt := pod.CreationTimestamp.Add(slowStart)
	switch {
	case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
		return failed(withDetail("a pod has ended", quoted(cmp.Or(pod.Status.Reason, string(pod.Status.Phase)))))
	case condition(pod, corev1.PodReady).Reason == reasonGates:
		return starting(clock, slowAt, "a pod waits for its readiness gates")
	case pod.Status.Phase == corev1.PodRunning:
		return model.PodSummary{Trouble: model.PodStarting}
	case condition(pod, corev1.PodScheduled).Status == "" && pod.Spec.NodeName == "":
		return starting(clock, slowAt, "a pod waits for its scheduler")
	}
	return starting(clock, slowAt, "a pod has yet to start its containers, and its events say why")
}

func failed(why string) model.PodSummary { return model.PodSummary{Trouble: model.PodFailed, Why: why} }

// starting keeps the stage of a start to itself until some moment, so that a usual start changes no message.
func starting(clock *model.Clock, slowAt time.Time, stage string) model.PodSummary {
	if clock.Passed(slowAt) {
		return model.PodSummary{Trouble: model.PodSlow, Why: stage}
	}
	return model.PodSummary{Trouble: model.PodStarting}
}

func outlasted(clock *model.Clock, c *corev1.PodCondition, duration time.Duration) bool {
	return clock.Passed(c.LastTransitionTime.Add(duration))
}

// condition returns an empty condition for one that the pod lacks.
func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); at >= 0 {
		return &pod.Status.Conditions[at]
	}
	return &corev1.PodCondition{}
}
