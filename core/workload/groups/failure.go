package groups

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// failure says why the group of the recorded leader has to be replaced, if so. The pods of other leaders do not count.
func (p *planner) failure(g *group) string {
	if g.leader == nil || g.leader.UID != g.record.Leader {
		return lost(podName(p.s.Name, g.index, 0), nil)
	}
	if cause := lost(g.leader.Name, g.leader); cause != "" {
		return cause
	}
	forgiven, marked := markOf(g.leader)
	members := g.members()
	var cause string
	for i, pod := range members {
		// Until the mark, a member that is missing is one that has yet to be made.
		if pod != nil || marked {
			cause = cmp.Or(cause, lost(podName(p.s.Name, g.index, int32(i)), pod))
		}
	}
	if count, last := restartsOf(members); count > forgiven {
		cause = cmp.Or(cause, last)
	}
	if cause == "" {
		return ""
	}
	if policy := p.restartPolicy(g); policy == v1.RestartNone || policy == v1.RecreateGroupAfterStart && !marked {
		return ""
	}
	return cause
}

func lost(name string, pod *corev1.Pod) string {
	switch {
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
		for _, containers := range [...][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
			for i := range containers {
				container := &containers[i]
				if count += container.RestartCount; container.RestartCount > most {
					most, cause = container.RestartCount, fmt.Sprintf("container %s of pod %s restarted", container.Name, pod.Name)
					if end := container.LastTerminationState.Terminated; end != nil {
						cause += fmt.Sprintf(" (%s, exit code %d)", cmp.Or(end.Reason, "ended"), end.ExitCode)
					}
				}
			}
		}
	}
	return count, cause
}

// restartPolicy is that of the group's revision. If that is lost, no member can be made alone.
func (p *planner) restartPolicy(g *group) v1.GroupRestartPolicy {
	if r := p.revision(g.record.Revision); r != nil {
		return r.Group.RestartPolicy
	}
	return v1.RecreateGroupOnPodRestart
}

func markOf(leader *corev1.Pod) (forgiven int32, marked bool) {
	text, marked := leader.Annotations[v1.AnnotationComplete]
	return max(number(text), 0), marked
}

// dueMark returns the mark that a leader is to get, if its group has just become complete.
func (p *planner) dueMark(g *group) (string, bool) {
	if _, marked := markOf(g.leader); marked || !g.led() {
		return "", false
	}
	members := g.members()
	if slices.ContainsFunc(members, func(pod *corev1.Pod) bool { return pod == nil || leaving(pod) || ended(pod) }) {
		return "", false
	}
	if p.restartPolicy(g) != v1.RecreateGroupAfterStart {
		return "0", true
	}
	count, _ := restartsOf(members)
	return itoa(count), !slices.ContainsFunc(members, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
}
