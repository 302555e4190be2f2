package invariants

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func bearsOnGroups(object metav1.Object) bool {
	switch object.(type) {
	case *v1.Stack, *corev1.Pod:
		return true
	}
	return false
}

// followGroups judges a write to s or to one of its pods, and has record store it.
func (c *Checker) followGroups(w *write, s *stack, record func()) {
	pod, isPod := w.subject().(*corev1.Pod)
	if isPod && w.ours {
		c.checkMember(w, s, pod)
	} else if isPod && (w.deletes() || podEnded(pod) || pod.DeletionTimestamp != nil) {
		past := s.past[groupIndex(pod)]
		past.robbed = incarnation(pod)
		s.past[groupIndex(pod)] = past
	}
	before := s.dependable()
	record()
	if !isPod {
		s.followRecords(w)
	}
	s.checkFloor(w, before)
}

// checkMember judges a write to a pod before it is recorded.
func (c *Checker) checkMember(w *write, s *stack, pod *corev1.Pod) {
	index := groupIndex(pod)
	g := s.groups[index]
	if g == nil {
		g = &group{}
	}
	old, _ := w.old.(*corev1.Pod)
	if labelled(pod) && !labelled(old) && (!leads(pod) || !g.whole.heldSince(w.horizon)) {
		w.violatef(WholeGroup, "gives it the serving label, but it is not the leader of a ready group")
	}
	switch {
	case old == nil && w.late:
	case old == nil:
		g.checkUnmixed(w, pod)
		s.checkStart(w, pod)
		s.checkGang(w, pod)
	case !w.deletes() || s.past[index].failed == incarnation(pod) || (!leads(pod) && podEnded(pod)):
	case string(recordOf(s.object, index).Leader) == incarnation(pod):
		w.violatef(RestartRecord, "breaks up group %d, with no restart or update of it stored", index)
	default:
		c.checkRemoval(w, s, g, old)
	}
}

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func (g *group) checkUnmixed(w *write, pod *corev1.Pod) {
	for _, other := range g.pods {
		if theirs := other.Labels[v1.LabelRevision]; theirs != pod.Labels[v1.LabelRevision] {
			w.violatef(WholeGroup, "puts revision %s beside %s of revision %s", pod.Labels[v1.LabelRevision], other.Name, theirs)
			return
		}
		if incarnation(other) != incarnation(pod) {
			w.violatef(WholeGroup, "puts it beside %s, which is of another incarnation", other.Name)
			return
		}
	}
}

// checkStart judges the creation of a pod.
func (s *stack) checkStart(w *write, pod *corev1.Pod) {
	index := groupIndex(pod)
	// The view that it was planned from may have shown a larger maxSurge.
	if s.exists && index >= s.mostGroups {
		w.violatef(UpdateBounds, "starts group %d, but replicas and maxSurge have never allowed more than %d groups",
			index, s.mostGroups)
	}
	switch record := recordOf(s.object, index); {
	case !leads(pod):
	case record.Leader != "":
		w.violatef(RestartRecord, "replaces the leader of group %d, with no restart stored", index)
	case record.LastRestart != nil && w.at.Before(record.LastRestart.NextAttempt.Time):
		w.violatef(RestartRecord, "starts group %d with %v of its back-off left",
			index, record.LastRestart.NextAttempt.Sub(w.at))
	}
}

// checkRemoval judges the deletion of a pod whose group has not failed.
func (c *Checker) checkRemoval(w *write, s *stack, g *group, pod *corev1.Pod) {
	switch leader := g.leader(); {
	case !leads(pod):
		if leader != nil && incarnation(leader) == incarnation(pod) {
			w.violatef(RemovalOrder, "takes a worker from %s, which has not exited", leader.Name)
		}
	case labelled(pod):
		w.violatef(RemovalOrder, "takes a leader that has the serving label")
	case g.unlabelledAt != nil && s.family != nil && s.family.set != nil:
		if waited, drain := w.at.Sub(*g.unlabelledAt), s.family.drain(); waited < drain-c.options.DrainSlack {
			w.violatef(RemovalOrder, "takes a leader %v after its serving label, within the drain time of %v", waited, drain)
		}
	}
}

// checkClaim judges the deletion of a claim.
func (c *Checker) checkClaim(w *write) {
	index := groupIndex(w.old)
	for _, s := range c.stacks {
		if !s.exists || !s.grouped() || s.name != w.old.GetLabels()[v1.LabelClaimOf] ||
			s.object.Namespace != w.old.GetNamespace() {
			continue
		}
		switch policy := s.object.Spec.Group.PersistentVolumeClaimRetentionPolicy; {
		case policy == nil || policy.WhenScaled != v1.ClaimDelete:
			w.violatef(ClaimKept, "takes a claim that is to be retained")
		case index < groupsWanted(s.object) || index >= s.mostReplicas:
			w.violatef(ClaimKept, "takes a claim of group %d, which was not scaled away", index)
		case s.groups[index] != nil:
			w.violatef(ClaimKept, "takes a claim of group %d, which still has pods", index)
		}
		return
	}
	w.violatef(ClaimKept, "takes a claim that no Stack of groups has a policy for")
}

const (
	firstBackoff   = 10 * time.Second
	longestBackoff = 5 * time.Minute
	stableRun      = 10 * time.Minute
)

// checkBackoff judges a change of a group's record that keeps its revision.
func checkBackoff(w *write, old, next v1.GroupStatus, robbed string) {
	last, restart := old.LastRestart, next.LastRestart
	if restart == nil || (last != nil && last.Leader == restart.Leader) {
		if !equal(last, restart) || old.Restarts != next.Restarts {
			w.violatef(RestartRecord, "rewrites the last restart of group %d", next.Index)
		}
		return
	}
	due := dueBackoff(old, restart)
	evicted := robbed == string(restart.Leader) && restart.Failure == ""
	if backoff := restart.NextAttempt.Sub(restart.At.Time); (backoff < due || backoff > longestBackoff) &&
		(backoff != 0 || !evicted) {
		w.violatef(RestartRecord, "backs group %d off for %v, where %v is due", next.Index, backoff, due)
	}
	if next.Restarts != old.Restarts+1 || restart.Cause == "" {
		w.violatef(RestartRecord, "stores a restart of group %d without its count or its cause", next.Index)
	}
}

func dueBackoff(old v1.GroupStatus, restart *v1.GroupRestart) time.Duration {
	last := old.LastRestart
	// A stored time is cut to the second, so the run may have been that much longer.
	if last == nil || old.StartedAt == nil || restart.At.Sub(old.StartedAt.Time) >= stableRun-time.Second {
		return firstBackoff
	}
	return min(max(2*last.NextAttempt.Sub(last.At.Time), firstBackoff), longestBackoff)
}
