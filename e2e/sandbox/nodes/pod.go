package nodes

import (
	"context"
	"net/netip"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// instance is what the node remembers of a pod. Only the worker that holds
// the pod's key touches it.
type instance struct {
	uid      types.UID
	ip       netip.Addr
	admitted time.Time
	stopAt   time.Time
}

// sync moves a pod one step on, and says when to look again (0 for never).
func (n *Nodes) sync(ctx context.Context, pod *corev1.Pod, self *instance) (time.Duration, error) {
	switch {
	case pod.DeletionTimestamp != nil:
		return n.terminate(ctx, pod, self)
	case pod.Spec.NodeName == "" && !n.binds:
		return 0, nil
	case pod.Spec.NodeName == "" && pod.Annotations[FaultAnnotation] == Unschedulable:
		return 0, n.refuseToPlace(ctx, pod)
	case pod.Spec.NodeName == "":
		return 0, n.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, metav1.CreateOptions{})
	case finished(pod.Status.Phase):
		return 0, nil
	default:
		return n.run(ctx, pod, self)
	}
}

// refuseToPlace says what kube-scheduler does of a pod that fits nowhere.
func (n *Nodes) refuseToPlace(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Status.Conditions) > 0 {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
		Message: "0/1 nodes are available: 1 Insufficient cpu.",
	}}
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func (n *Nodes) run(ctx context.Context, pod *corev1.Pod, self *instance) (time.Duration, error) {
	b, err := behaviorOf(pod)
	now, startsIn := stateOf(pod, b, time.Since(self.admitted))
	if err != nil {
		now, startsIn = waiting("CreateContainerConfigError", err.Error()), 0
	}
	if startsIn > 0 {
		return startsIn, nil
	}

	// The pod answers before it is reported ready, and not after it is reported broken.
	if !now.running() {
		n.network.stop(self.ip)
		return 0, n.report(ctx, pod, self, now)
	}
	replies := answers{pod.Namespace, versionOf(pod), b.failureRate, b.latency}
	if err := n.network.serve(ctx, self.ip, ownPorts(pod), replies); err != nil {
		return 0, err
	}
	return 0, n.report(ctx, pod, self, now)
}

// versionOf returns what a pod answers with. One without the label of a Stack gives its image's tag.
func versionOf(pod *corev1.Pod) string {
	if version, has := pod.Labels["stack-version"]; has {
		return version
	}
	_, tag, _ := strings.Cut(path.Base(pod.Spec.Containers[0].Image), ":")
	return tag
}

// stateOf returns the state of a pod of the given age, or how long it is
// until the pod has one.
func stateOf(pod *corev1.Pod, b behavior, age time.Duration) (state, time.Duration) {
	switch {
	case b.fault == NeverStart:
		return waiting("ImagePullBackOff", "the pod is annotated to never start"), 0
	case age < b.startDelay:
		return state{}, b.startDelay - age
	case b.fault == Crash && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return state{phase: corev1.PodFailed, reason: "Error", exitCode: 1}, 0
	case b.fault == Crash:
		return state{
			phase:    corev1.PodRunning,
			reason:   "CrashLoopBackOff",
			message:  "the pod is annotated to crash",
			exitCode: 1,
			restarts: max(b.restarts, 1),
		}, 0
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && b.fault != NeverFinish:
		return state{phase: corev1.PodSucceeded, reason: "Completed"}, 0
	default:
		return state{phase: corev1.PodRunning, restarts: b.restarts, unready: b.fault == Unready}, 0
	}
}

func (n *Nodes) report(ctx context.Context, pod *corev1.Pod, self *instance, now state) error {
	// The API keeps whole seconds; anything finer would always look changed.
	status := now.status(pod, self.ip, metav1.NewTime(self.admitted).Rfc3339Copy())
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status = status
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// preStopSleep is the longest of the pod's preStop sleeps. Other hooks need a container.
func preStopSleep(pod *corev1.Pod) (longest time.Duration) {
	for i := range pod.Spec.Containers {
		if hooks := pod.Spec.Containers[i].Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
			longest = max(longest, time.Duration(hooks.PreStop.Sleep.Seconds)*time.Second)
		}
	}
	return longest
}

func (n *Nodes) terminate(ctx context.Context, pod *corev1.Pod, self *instance) (time.Duration, error) {
	b, _ := behaviorOf(pod) // A pod with a bad annotation must still end.
	if self.stopAt.IsZero() {
		self.stopAt = time.Now().Add(preStopSleep(pod) + b.stopDelay)
	}
	if b.fault == NeverStop {
		return 0, nil
	}
	if left := min(time.Until(self.stopAt), time.Until(pod.DeletionTimestamp.Time)); left > 0 {
		return left, nil
	}
	n.network.stop(self.ip)

	// A Job holds on to its pod, by a finalizer, until the pod has finished.
	if len(pod.Finalizers) > 0 && !finished(pod.Status.Phase) {
		return 0, n.report(ctx, pod, self, state{phase: corev1.PodFailed, reason: "Error", exitCode: 143})
	}
	return 0, n.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      &metav1.Preconditions{UID: &pod.UID},
	})
}
