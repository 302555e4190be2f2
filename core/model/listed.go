package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Listed is the pods that a router or a referenced workload has asked for. They are read from the API
// server just before the pass, so they show every earlier write without a barrier.
type Listed struct {
	// Whole means that Pods has them all. Otherwise it has none, and Problem says why if the list was tried.
	Whole     bool
	Pods      []ListedPod
	Problem   string
	Forbidden bool
}

// ListedPod is what is kept of one of them.
type ListedPod struct {
	*Stub
	// Ready means that a Service which selects the pod sends it connections.
	Ready bool
	// Active means that it has neither ended nor been deleted.
	Active bool
}

// ListedPodOf keeps a pod's identity and all its keys. A patch that took away the last one known would take away all.
func ListedPodOf(pod *corev1.Pod) ListedPod {
	stub := StubOf(pod)
	stub.Labels, stub.Annotations = pod.Labels, pod.Annotations
	ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
	stays := pod.DeletionTimestamp == nil
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return ListedPod{Stub: stub, Ready: ready && stays, Active: stays && !ended}
}

// With returns the list as it is once some stubs have been written over their pods.
func (l Listed) With(written []*Stub) Listed {
	if len(written) == 0 {
		return l
	}
	l.Pods = slices.Clone(l.Pods)
	for _, stub := range written {
		if at := slices.IndexFunc(l.Pods, func(pod ListedPod) bool { return pod.UID == stub.UID }); at >= 0 {
			l.Pods[at].Stub = stub
		}
	}
	return l
}
