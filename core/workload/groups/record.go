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
	EventEvicted  change.EventReason = "EvictedGroup"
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

func (d *decision) addEvent(reason change.EventReason, format string, args ...any) {
	d.events = append(d.events, change.Event{
		Subject: d.stack.Stack,
		Warning: reason == EventRecreate,
		Reason:  reason,
		Message: change.Plain(fmt.Sprintf(format, args...)),
	})
}

// refreshRecord brings a group's record up to date with its pods.
func (d *decision) refreshRecord(g *group) {
	record := g.record
	if record.Leader == "" && g.hasLeader() {
		record.Leader = g.leader.UID
		record.StartedAt = d.clock.Stored()
	}
	if record.Leader != "" {
		cause := d.failure(g)
		if cause != "" {
			d.restart(g, cause)
		}
	}
	// A group cannot come back on a revision that somebody has deleted.
	if record.Leader == "" && record.Revision != d.status.UpdateRevision && d.revision(record.Revision) == nil {
		record.Revision = d.status.UpdateRevision
	}
	record.Phase = d.phase(g)
}

// restart gives up a group's present pods. An eviction neither backs off nor ends a row of failures.
func (d *decision) restart(g *group, cause string) {
	record, now := g.record, *d.clock.Stored()
	restart := &v1.GroupRestart{
		At: now, NextAttempt: now, Cause: change.Plain(cause), Failure: ownFailure(g), Leader: record.Leader,
	}
	last := record.LastRestart
	if last != nil && record.StartedAt != nil && !d.clock.Passed(record.StartedAt.Add(stableRun)) {
		restart.InARow = max(last.InARow, 0)
	}
	if g.evicted() {
		d.addEvent(EventEvicted, "group %d is made again at once, as %s", g.index, cause)
	} else {
		restart.InARow++
		backoff := min(firstBackoff<<min(max(restart.InARow-1, 0), 8), lastBackoff)
		restart.NextAttempt = metav1.NewTime(now.Add(backoff))
		d.addEvent(EventRecreate, "group %d is made again in %s, as %s", g.index, backoff, cause)
	}
	record.Restarts++
	record.LastRestart = restart
	record.Phase = v1.GroupRestarting
	record.Leader = ""
	record.StartedAt = nil
}

// hasSettled reports whether a group is ready, and its leader has been in the Service for long enough to be counted on.
func (in *inputs) hasSettled(g *group) bool {
	if !g.allReady() || !serving(g.leader) {
		return false
	}
	settling := max(endpointsLag, time.Duration(in.stack.Spec.MinReadySeconds)*time.Second)
	return g.record.Phase == v1.GroupReady || in.servingUnchangedFor(g.leader, settling)
}

func (d *decision) phase(g *group) v1.GroupPhase {
	record := g.record
	switch {
	case d.hasSettled(g):
		return v1.GroupReady
	case d.queued(g, d.status):
		return v1.GroupQueued
	case g.hasLeader():
		return v1.GroupStarting
	case record.Phase == v1.GroupRestarting || record.Phase == v1.GroupUpdating:
		return record.Phase
	}
	return v1.GroupStarting
}

// roll decides which groups are to exist, and on which revision.
func (d *decision) roll(groups []*group, bounds rollBounds) []v1.GroupStatus {
	status := d.status
	before := make([]rollSlot, bounds.Replicas+bounds.Surge)
	records := map[int]v1.GroupStatus{}
	for _, g := range groups {
		if g.record != nil && g.index >= 0 && int(g.index) < len(before) {
			before[g.index] = rollSlot{
				Wanted:    true,
				Surge:     g.record.Surge,
				Updated:   g.record.Revision == status.UpdateRevision,
				Up:        g.allReady(),
				Available: g.available(),
			}
			records[int(g.index)] = *g.record
		}
	}
	var next []v1.GroupStatus
	for i, slot := range rollSlots(before, bounds) {
		record, existed := records[i]
		switch {
		case !slot.Wanted:
			continue
		case !existed:
			record = v1.GroupStatus{Index: int32(i), Revision: status.CurrentRevision, Phase: v1.GroupStarting}
			if slot.Updated || d.revision(status.CurrentRevision) == nil {
				record.Revision = status.UpdateRevision
			}
			d.addEvent(EventCreated, "group %d starts on revision %s", i, record.Revision)
		case slot.Updated && !before[i].Updated:
			d.beginUpdate(&record)
		}
		record.Surge = slot.Surge
		next = append(next, record)
	}
	unfinished := func(r v1.GroupStatus) bool { return r.Revision != status.UpdateRevision || r.Phase != v1.GroupReady }
	if !slices.ContainsFunc(next, unfinished) && bounds.Partition == 0 {
		status.CurrentRevision = status.UpdateRevision
	}
	status.CurrentRevision = cmp.Or(status.CurrentRevision, status.UpdateRevision)
	return next
}

// beginUpdate moves a record to the update revision, which has its pods replaced.
func (d *decision) beginUpdate(record *v1.GroupStatus) {
	d.addEvent(EventUpdate, "group %d goes from revision %s to %s", record.Index, record.Revision, d.status.UpdateRevision)
	record.Revision = d.status.UpdateRevision
	record.Phase = v1.GroupUpdating
	record.Leader = ""
	record.StartedAt = nil
	last := record.LastRestart
	if last != nil {
		// The new revision may be the cure, so it owes nothing to the old one's back-off.
		record.LastRestart = &v1.GroupRestart{At: last.At, Cause: last.Cause, Leader: last.Leader, NextAttempt: last.At}
	}
}

// reportDelay reports a queue, and a pod that does not end. That is never forced, as it may still hold the hardware.
func (d *decision) reportDelay(g *group) {
	var message string
	for _, pod := range g.pods() {
		if leaving(pod) && message == "" && d.clock.Passed(model.EndOfSecond(pod.DeletionTimestamp.Time).Add(stuckAfter)) {
			message = fmt.Sprintf("pod %s has outlasted its grace period: see its node and its finalizers", pod.Name)
			d.stall(v1.ReasonPodStuck, message)
		}
	}
	if g.record == nil {
		return
	}
	if since := g.record.StartedAt; g.record.Phase == v1.GroupQueued && since != nil {
		message = cmp.Or(message, "it has waited for its scheduler since "+since.UTC().Format(time.RFC3339))
	}
	g.record.Message = message
}
