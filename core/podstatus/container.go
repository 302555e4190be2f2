package podstatus

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// container is the status of one of a pod's containers.
type container struct {
	*corev1.ContainerStatus
	pod  *corev1.Pod
	init bool
}

func containersOf(pod *corev1.Pod) []container {
	var all []container
	for i := range pod.Status.InitContainerStatuses {
		all = append(all, container{&pod.Status.InitContainerStatuses[i], pod, true})
	}
	for i := range pod.Status.ContainerStatuses {
		all = append(all, container{&pod.Status.ContainerStatuses[i], pod, false})
	}
	return all
}

// says returns a clause with the container as its subject.
func (c container) says(predicate string) string {
	if c.init {
		return "init container " + quoted(c.Name) + " " + predicate
	}
	return "container " + quoted(c.Name) + " " + predicate
}

// examine takes the Ready condition of a pod that is not ready.
func (c container) examine(readiness *corev1.PodCondition, clock *model.Clock) model.PodSummary {
	state := &c.State
	switch {
	case c.Ready, c.init && state.Terminated != nil && state.Terminated.ExitCode == 0:
		return model.PodSummary{}
	case state.Running != nil:
		return c.examineRunning(readiness, clock)
	}
	if why := cmp.Or(c.obstacle(), c.crash()); why != "" {
		return failed(why)
	}
	return model.PodSummary{Trouble: model.PodStarting}
}

func (c container) examineRunning(readiness *corev1.PodCondition, clock *model.Clock) model.PodSummary {
	since, crash := c.State.Running.StartedAt, c.crash()
	// The kubelet calls a pod unready before it starts a container, so a later change means that it was ready between.
	wasReady := readiness.LastTransitionTime.After(since.Time) && c.pod.Status.Phase == corev1.PodRunning
	switch {
	case crash != "" && !wasReady:
		return failed(crash)
	case c.init && c.pod.Status.Phase == corev1.PodPending:
		return starting(clock, since.Add(slowStart), c.says("is still running"))
	case !ptr.Deref(c.Started, true):
		// The kubelet ends a container that takes too long for this probe.
		return starting(clock, since.Add(slowProbe), c.says("has yet to pass its startup probe"))
	case wasReady || clock.Passed(since.Add(youth)):
		return failed(c.says("fails its readiness probe"))
	}
	return starting(clock, since.Add(slowProbe), c.says("has yet to pass its readiness probe"))
}

// obstacle says what keeps a waiting container from being started, if anything does.
func (c container) obstacle() string {
	waiting := ptr.Deref(c.State.Waiting, corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing", "ContainerStatusUnknown":
		return ""
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable":
		// These take turns, each with a message of its own.
		return c.says("cannot pull its image " + quoted(c.Image) + " (ImagePullBackOff)")
	case "CrashLoopBackOff", "RunContainerError":
		if c.lastEnd() != nil {
			return ""
		}
		return c.says("keeps crashing")
	}
	detail := withoutIdentity(waiting.Message, c.pod.Name, string(c.pod.UID))
	return withDetail(c.says("cannot start ("+quoted(waiting.Reason)+")"), quoted(detail))
}

func (c container) lastEnd() *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

// crash describes the container's last end. It is empty if there is none, or if that came with a restart of the node.
// The message of an end is the application's own output, which may hold anything, and is left out.
func (c container) crash() string {
	switch end := c.lastEnd(); {
	case end == nil || end.Reason == "Unknown" || end.Reason == "ContainerStatusUnknown":
		return ""
	case end.Reason == "OOMKilled":
		return c.says(fmt.Sprintf("runs out of memory (OOMKilled, exit code %d)", end.ExitCode))
	case end.Reason == "StartError" || end.Reason == "ContainerCannotRun":
		// This message is the runtime's, as the application never ran.
		detail := withoutIdentity(end.Message, c.pod.Name, string(c.pod.UID))
		return withDetail(c.says(fmt.Sprintf("cannot run its command (exit code %d)", end.ExitCode)), quoted(detail))
	case end.ExitCode == 0:
		return c.says("ends with exit code 0")
	default:
		return c.says(fmt.Sprintf("crashes with exit code %d", end.ExitCode))
	}
}

// Crash describes the last end of a pod's containers, even if they run again. It is empty if none has failed.
func Crash(pod *corev1.Pod) string {
	var found model.PodSummary
	for _, c := range containersOf(pod) {
		if end := c.lastEnd(); end != nil && (!c.init || end.ExitCode != 0) {
			found = found.Or(failed(c.crash()))
		}
	}
	return found.Why
}
