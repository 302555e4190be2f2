package groups

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Counts is a Stack's groups in numbers, surge included.
type Counts struct {
	// Staying counts those that have a leader and are to stay, and Leaving all others that have pods.
	Staying, Leaving int32
	Ready, Updated   int32
	// Down has the indexes of those that are to stay, and are not ready.
	Down []int32
	// Running means that some pod has not been told to end.
	Running bool
}

// Count takes a Stack that has status.group.
func Count(s *model.Stack) Counts {
	var counts Counts
	status := s.Status.Group
	for _, g := range groupsOf(s, status.Groups) {
		hasLeader := g.hasLeader()
		counts.Staying += countIf(hasLeader)
		counts.Leaving += countIf(!hasLeader && !g.empty())
		if g.available() {
			counts.Ready++
		} else if g.record != nil {
			counts.Down = append(counts.Down, g.index)
		}
		counts.Updated += countIf(hasLeader && g.record.Revision == status.UpdateRevision)
		counts.Running = counts.Running || g.leader != nil || slices.ContainsFunc(g.workers, staying)
	}
	return counts
}

// Conditions returns Available, Progressing and UpdateInProgress, without their times and generations.
func Conditions(s *model.Stack) []metav1.Condition {
	status := s.Status.Group
	if status == nil {
		return nil
	}
	old, ready, queued := tally(s)
	available := old == 0 && ready == status.Replicas
	updating := old > 0 || !available && meta.IsStatusConditionTrue(s.Status.Conditions, v1.ConditionUpdateInProgress)
	reason, message := v1.ReasonGroupsProgressing, fmt.Sprintf("%d of %d groups are ready", ready, status.Replicas)
	if available {
		reason = v1.ReasonAllGroupsReady
	} else if queued > 0 {
		reason, message = v1.ReasonGroupsQueued, fmt.Sprintf("%s, with %d in the scheduler's queue", message, queued)
	}
	var conditions []metav1.Condition
	add := func(kind string, holds bool, reason v1.Reason) {
		condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: string(reason), Message: message}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if holds || meta.FindStatusCondition(s.Status.Conditions, kind) != nil {
			conditions = append(conditions, condition)
		}
	}
	add(v1.ConditionAvailable, available, reason)
	add(v1.ConditionProgressing, !available, reason)
	if updating {
		reason, message = v1.ReasonGroupsUpdating, "groups are being brought to revision "+status.UpdateRevision
	}
	add(v1.ConditionUpdateInProgress, updating, reason)
	return conditions
}

// tally counts, surge aside, the groups that have yet to be updated, those that are ready, and those that are queued.
func tally(s *model.Stack) (old, ready, queued int32) {
	status := s.Status.Group
	partition := boundsOf(&s.Spec.Application, status.Replicas).Partition
	for _, g := range groupsOf(s, status.Groups) {
		record := g.record
		if record != nil && record.Index < status.Replicas {
			outdated := record.Index >= partition && record.Revision != status.UpdateRevision
			old += countIf(outdated || record.Phase == v1.GroupUpdating)
			ready += countIf(g.available())
			queued += countIf(record.Phase == v1.GroupQueued)
		}
	}
	return old, ready, queued
}
