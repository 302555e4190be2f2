package groups

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/podstatus"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// failure says why the group of the recorded leader has to be replaced, if so. The pods of other leaders do not count.
func (in *inputs) failure(g *group) string {
	if g.leader == nil || g.leader.UID != g.record.Leader {
		return lost(podName(in.stack.Name, g.index, 0), nil)
	}
	cause := lost(g.leader.Name, g.leader)
	if cause != "" {
		return cause
	}
	forgiven, complete := completionOf(g.leader)
	members := g.members()
	for i, pod := range members {
		// Until the group is complete, a member that is missing is one that has yet to be made.
		if pod != nil || complete {
			cause = cmp.Or(cause, lost(podName(in.stack.Name, g.index, int32(i)), pod))
		}
	}
	count, last := restartsOf(members)
	if count > forgiven {
		cause = cmp.Or(cause, last)
	}
	if cause == "" {
		return ""
	}
	policy := in.restartPolicy(g)
	if policy == v1.RestartNone || policy == v1.RecreateGroupAfterStart && !complete {
		return ""
	}
	return cause
}

func lost(name string, pod *corev1.Pod) string {
	switch {
	case pod != nil && leaving(pod) && podstatus.Disrupted(pod):
		return "pod " + name + " was evicted"
	case pod == nil || leaving(pod):
		return "pod " + name + " was deleted"
	case ended(pod):
		return "pod " + name + " ended: " + cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
	}
	return ""
}

// restartsOf counts the restarts of the members' containers, and describes that of the one with most.
func restartsOf(members []*corev1.Pod) (count int32, cause string) {
	var most int32
	for _, pod := range members {
		if pod == nil {
			continue
		}
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		for i := range containers {
			container := &containers[i]
			count += container.RestartCount
			if container.RestartCount > most {
				most = container.RestartCount
				cause = describeRestart(pod, container)
			}
		}
	}
	return count, cause
}

func describeRestart(pod *corev1.Pod, container *corev1.ContainerStatus) string {
	text := fmt.Sprintf("container %s of pod %s restarted", container.Name, pod.Name)
	end := container.LastTerminationState.Terminated
	if end != nil {
		text += fmt.Sprintf(" (%s, exit code %d)", cmp.Or(end.Reason, "ended"), end.ExitCode)
	}
	return text
}

// restartPolicy is that of the group's revision. If that is lost, no member can be made alone.
func (in *inputs) restartPolicy(g *group) v1.GroupRestartPolicy {
	r := in.revision(g.record.Revision)
	if r != nil {
		return r.Group.RestartPolicy
	}
	return v1.RecreateGroupOnPodRestart
}

// completionOf reads the annotation that a leader gets once all its members exist. It
// holds the number of container restarts until then, which are no failure.
func completionOf(leader *corev1.Pod) (forgiven int32, complete bool) {
	text, complete := leader.Annotations[v1.AnnotationComplete]
	return max(parseIndex(text), 0), complete
}

// dueCompletion returns the value of that annotation for a leader, if its group has just become complete.
func (in *inputs) dueCompletion(g *group) (string, bool) {
	_, complete := completionOf(g.leader)
	if complete || !g.hasLeader() {
		return "", false
	}
	members := g.members()
	if slices.ContainsFunc(members, func(pod *corev1.Pod) bool { return pod == nil || leaving(pod) || ended(pod) }) {
		return "", false
	}
	if in.restartPolicy(g) != v1.RecreateGroupAfterStart {
		return "0", true
	}
	count, _ := restartsOf(members)
	notRunning := func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }
	return itoa(count), !slices.ContainsFunc(members, notRunning)
}
