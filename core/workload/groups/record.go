package groups

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The reasons of the events of groups.
const (
	EventCreated  change.EventReason = "CreateGroup"
	EventRecreate change.EventReason = "RecreateGroup"
	EventUpdate   change.EventReason = "UpdateGroup"
	EventStalled  change.EventReason = "FailedManageGroup"
)

const (
	firstBackoff = 10 * time.Second
	lastBackoff  = 5 * time.Minute
	// stableRun is how long a group must have lasted for its next failure to count as a first.
	stableRun = 10 * time.Minute
	// endpointsLag is left for a leader to reach the Service's endpoints, before traffic may move to it.
	endpointsLag = time.Second
	// stuckAfter is how long a pod may outlast its grace period before it is reported.
	stuckAfter = 30 * time.Second
)

func (p *planner) tell(reason change.EventReason, format string, args ...any) {
	p.events = append(p.events, change.Event{Subject: p.s.Stack, Warning: reason == EventRecreate, Reason: reason, Message: change.Plain(fmt.Sprintf(format, args...))})
}

// follow brings a group's record up to date with its pods.
func (p *planner) follow(g *group) {
	record := g.record
	if record.Leader == "" && g.led() {
		record.Leader, record.StartedAt = g.leader.UID, p.Clock.Stored()
	}
	if record.Leader != "" {
		if cause := p.failure(g); cause != "" {
			p.restart(g, cause)
		}
	}
	// A group cannot come back on a revision that somebody has deleted.
	if record.Leader == "" && record.Revision != p.status.UpdateRevision && p.revision(record.Revision) == nil {
		record.Revision = p.status.UpdateRevision
	}
	record.Phase = p.phase(g)
}

func (p *planner) restart(g *group, cause string) {
	record := g.record
	restart := &v1.GroupRestart{At: *p.Clock.Stored(), Cause: change.Plain(cause), Leader: record.Leader, InARow: 1}
	if last := record.LastRestart; last != nil && record.StartedAt != nil && !p.Clock.PassedUnwatched(record.StartedAt.Add(stableRun)) {
		restart.InARow = max(last.InARow, 0) + 1
	}
	backoff := min(firstBackoff<<min(max(restart.InARow-1, 0), 8), lastBackoff)
	restart.NextAttempt = metav1.NewTime(restart.At.Add(backoff))
	record.Restarts, record.LastRestart, record.Leader, record.StartedAt = record.Restarts+1, restart, "", nil
	p.tell(EventRecreate, "group %d is made again in %s, as %s", g.index, backoff, cause)
}

func (p *planner) phase(g *group) v1.GroupPhase {
	record := g.record
	switch settling := max(endpointsLag, time.Duration(p.s.Spec.MinReadySeconds)*time.Second); {
	case g.up() && serving(g.leader) && (record.Phase == v1.GroupReady || p.settled(g.leader, settling)):
		return v1.GroupReady
	case g.led():
		return v1.GroupStarting
	case record.Phase == v1.GroupRestarting || record.LastRestart != nil && !p.Clock.PassedUnwatched(record.LastRestart.NextAttempt.Time):
		return v1.GroupRestarting
	case record.Phase == v1.GroupUpdating:
		return v1.GroupUpdating
	}
	return v1.GroupStarting
}

// roll decides which groups are to exist, and on which revision.
func (p *planner) roll(groups []*group, bounds Bounds) []v1.GroupStatus {
	status := p.status
	before, records := make([]Slot, bounds.Replicas+bounds.Surge), map[int]v1.GroupStatus{}
	for _, g := range groups {
		if g.record != nil && g.index >= 0 && int(g.index) < len(before) {
			before[g.index] = Slot{Wanted: true, Surge: g.record.Surge, Updated: g.record.Revision == status.UpdateRevision, Up: g.up(), Available: g.available()}
			records[int(g.index)] = *g.record
		}
	}
	var next []v1.GroupStatus
	for i, slot := range Roll(before, bounds) {
		record, existed := records[i]
		switch {
		case !slot.Wanted:
			continue
		case !existed:
			record = v1.GroupStatus{Index: int32(i), Revision: status.CurrentRevision, Phase: v1.GroupStarting}
			if slot.Updated || p.revision(status.CurrentRevision) == nil {
				record.Revision = status.UpdateRevision
			}
			p.tell(EventCreated, "group %d starts on revision %s", i, record.Revision)
		case slot.Updated && !before[i].Updated:
			p.tell(EventUpdate, "group %d goes from revision %s to %s", i, record.Revision, status.UpdateRevision)
			record.Revision, record.Phase, record.Leader, record.StartedAt = status.UpdateRevision, v1.GroupUpdating, "", nil
			if last := record.LastRestart; last != nil {
				// The new revision may be the cure, so it owes nothing to the old one's back-off.
				record.LastRestart = &v1.GroupRestart{At: last.At, Cause: last.Cause, Leader: last.Leader, NextAttempt: last.At}
			}
		}
		record.Surge = slot.Surge
		next = append(next, record)
	}
	finished := !slices.ContainsFunc(next, func(r v1.GroupStatus) bool { return r.Revision != status.UpdateRevision || r.Phase != v1.GroupReady })
	if finished && bounds.Partition == 0 {
		status.CurrentRevision = status.UpdateRevision
	}
	status.CurrentRevision = cmp.Or(status.CurrentRevision, status.UpdateRevision)
	return next
}

// nameStuckPod reports a pod that does not end. It is never forced, as its process may still hold the hardware.
func (p *planner) nameStuckPod(g *group) {
	var message string
	for _, pod := range g.pods() {
		if leaving(pod) && message == "" && p.Clock.Passed(model.EndOfSecond(pod.DeletionTimestamp.Time).Add(stuckAfter)) {
			message = fmt.Sprintf("pod %s has outlasted its grace period: see its node and its finalizers", pod.Name)
			p.Stall(p.s.Stack, v1.ReasonPodStuck, EventStalled, "%s", message)
		}
	}
	if g.record != nil {
		g.record.Message = message
	}
}
