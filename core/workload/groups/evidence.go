package groups

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Evidence implements workload.Workload. The container has all the pods, and the status tells of those that are gone.
func (Workload) Evidence(s *model.Stack, clock *model.Clock) workload.Evidence {
	if s.Status.Group == nil {
		return workload.Evidence{}
	}
	in := &inputs{stack: s, clock: clock, revisions: map[string]*revision{}}
	found := refusal(s)
	for _, g := range groupsOf(s, s.Status.Group.Groups) {
		if g.record != nil && !g.available() {
			found = found.Or(in.examine(g))
		}
	}
	return workload.Evidence{PodSummary: found, Whole: true}
}

// examine says why a group is not ready. A restart deletes the pods that would tell, so
// its record speaks for them until the group is whole again.
func (in *inputs) examine(g *group) model.PodSummary {
	if g.record.Leader != "" && in.failure(g) != "" {
		return restartSummary(ownFailure(g))
	}
	var found model.PodSummary
	if last := g.record.LastRestart; last != nil && last.InARow > 0 && !g.hasServed() {
		found = restartSummary(last.Failure)
	}
	if !g.hasLeader() {
		return found.Or(model.PodSummary{Trouble: model.PodStarting})
	}
	if g.lostMember() {
		return found.Or(restartSummary(""))
	}
	// A scheduler turns a gang's pods down until it can place them all, which is no fault of theirs.
	awaitsPlaces := g.unplaced() && in.gangOf(g.record.Revision, in.stack.Status.Group) != nil
	for _, pod := range g.members() {
		switch {
		case pod != nil && !awaitsPlaces:
			found = found.Or(podstatus.Examine(pod, in.clock))
		case pod != nil && g.record.Phase == v1.GroupQueued:
			found = found.Or(podstatus.Queued(pod))
		default:
			found = found.Or(model.PodSummary{Trouble: model.PodStarting})
		}
	}
	return found
}

func restartSummary(failure string) model.PodSummary {
	if failure == "" {
		return model.PodSummary{Trouble: model.PodRemoved}
	}
	return model.PodSummary{Trouble: model.PodFailed, Why: failure}
}

// hasServed reports whether the group has been whole under its present leader.
func (g *group) hasServed() bool {
	return g.hasLeader() && g.leader.Annotations[v1.AnnotationServingChanged] != ""
}

// lostMember reports whether one of the leader's members has been taken away. The others may fail for want of it.
func (g *group) lostMember() bool {
	_, complete := completionOf(g.leader)
	return slices.ContainsFunc(g.members(), func(pod *corev1.Pod) bool {
		if pod == nil {
			return complete
		}
		_, removed := podstatus.Removal(pod)
		return removed
	})
}

// takenAway reports whether the recorded leader, or one of its workers, has been taken away.
func (g *group) takenAway() bool {
	return g.leader == nil || g.leader.UID != g.record.Leader || g.lostMember()
}

// evicted reports whether a group that has to be replaced has lost a pod to an eviction or a preemption.
// Such a pod may be gone before any pass has seen why, so every loss from a ready group counts. Any other
// must be marked: a node or a policy may take pods away as fast as they are made, and that has to back off.
func (g *group) evicted() bool {
	return g.takenAway() && (g.record.Phase == v1.GroupReady || slices.ContainsFunc(g.pods(), podstatus.Disrupted))
}

// ownFailure says how a member of a group that has to be replaced has failed. It is empty if one was taken away.
func ownFailure(g *group) string {
	if g.takenAway() {
		return ""
	}
	var found model.PodSummary
	for _, pod := range g.members() {
		if pod != nil {
			found = found.Or(restartSummary(podstatus.Crash(pod)))
		}
	}
	hasEnded := func(pod *corev1.Pod) bool { return pod != nil && ended(pod) }
	if found.Why == "" && slices.ContainsFunc(g.members(), hasEnded) {
		return "a pod has ended"
	}
	return found.Why
}

// refusal reads back why the last pass could not make a pod, which only the Stack's condition still knows.
func refusal(s *model.Stack) model.PodSummary {
	stalled := meta.FindStatusCondition(s.Status.Conditions, v1.ConditionStalled)
	if stalled == nil {
		return model.PodSummary{}
	}
	_, rest, refused := strings.Cut(stalled.Message, "cannot create "+string(KindPod)+" ")
	if !refused {
		return model.PodSummary{}
	}
	rest, _, _ = strings.Cut(rest, "; cannot ")
	_, answer, _ := strings.Cut(rest, ": ")
	return podstatus.Refusal(s.Name, answer)
}
