package release

import (
	"cmp"
	"fmt"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/notify"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// announce notes an occasion of the present attempt and step. Its command is chosen once the status is final.
func (m *machine) announce(occasion v1.Occasion, stack string, reason v1.Reason, format string, args ...any) {
	m.notifications = append(m.notifications, v1.Notification{
		Occasion: occasion, Stack: stack, Stable: m.status.Stable, Attempt: m.status.Attempt, Step: m.status.Step,
		Reason: reason, Message: fmt.Sprintf(format, args...),
	})
}

// announceStable tells of the end of a promotion or a rollback. The recorded status still has the Stack that is left.
func (m *machine) announceStable() {
	stable, left := m.status.Stable, ptr.Deref(m.set.Status.Release, v1.ReleaseStatus{}).Stable
	switch {
	case m.status.Rollback:
		m.announce(v1.OccasionRolledBack, left, v1.ReasonRolledBack, "%s is rolled back, and %s is stable", left, stable)
	case left == "":
		m.announce(v1.OccasionPromoted, stable, v1.ReasonPromoted, "%s is stable", stable)
	default:
		m.announce(v1.OccasionPromoted, stable, v1.ReasonPromoted, "%s is stable, in place of %s", stable, left)
	}
}

// announceLoss tells of a loss of health that has just been judged. Only then have the pods said why.
func (m *machine) announceLoss(stack int, cause v1.LossCause) {
	reason := v1.ReasonUnhealthy
	if cause == v1.LossByEviction {
		reason = v1.ReasonPodEvicted
	}
	message := m.live(stack).Diagnosis.Explain(m.name(stack) + " has lost its health")
	m.announce(v1.OccasionUnhealthy, m.name(stack), reason, "%s", message)
}

// announcePause tells of a pause other than the recorded one. A retry may come to the same step's pause at once.
func (m *machine) announcePause() {
	status, was := m.status, ptr.Deref(m.set.Status.Release, v1.ReleaseStatus{})
	same := status.Phase == was.Phase && status.Reason == was.Reason &&
		status.Attempt == was.Attempt && status.Step == was.Step
	if status.Phase == v1.PhasePaused && !same {
		m.announce(v1.OccasionWaiting, cmp.Or(status.Candidate, status.Stable), status.Reason, "%s", m.pauseMessage())
	}
}

// commandFor returns the command that helps. One that acts is named only if the release would take
// it now, and is pinned to the attempt, so that a message which is read late steers no later release.
func (v *view) commandFor(n *v1.Notification) string {
	verb := v.verbFor(n)
	if verb == "" || n.Attempt != v.status.Attempt || !v.canTakeCommands() {
		return notify.Command(v.set, "status")
	}
	flags := []string{"--attempt", strconv.Itoa(int(n.Attempt))}
	if verb == Approve || verb == Resume {
		flags = append(flags, "--step", strconv.Itoa(int(n.Step)))
	}
	return notify.Command(v.set, string(verb), flags...)
}

// verbFor is empty if there is nothing to do but look.
func (v *view) verbFor(n *v1.Notification) Verb {
	failure := n.Occasion == v1.OccasionAborted || n.Occasion == v1.OccasionRolledBack
	switch {
	case n.Occasion == v1.OccasionWaiting && n.Reason == v1.ReasonAwaitingApproval:
		return Approve
	case n.Occasion == v1.OccasionWaiting:
		return Resume
	case n.Occasion == v1.OccasionUnhealthy && v.state.Advancing():
		return Abort
	case n.Occasion == v1.OccasionPromoted && v.wayBack() != none:
		return Rollback
	case failure && n.Stack == v.status.Target && v.canRetry():
		return Retry
	}
	return ""
}
