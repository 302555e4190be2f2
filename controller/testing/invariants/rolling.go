package invariants

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// groupHistory is what a Stack's groups have been, as far as it excuses a later write.
type groupHistory struct {
	past map[int]pastGroup
	// mostReplicas is the largest size so far, and mostGroups that with its surge.
	mostReplicas, mostGroups int
	// losses holds when others lately broke a dependable group.
	losses []time.Time
	// podGroups holds the names of the PodGroups that exist.
	podGroups []string
}

// pastGroup outlasts a group's record.
type pastGroup struct {
	surge bool
	// failed is the incarnation of the last stored restart.
	failed string
	// robbed is the last incarnation that somebody else has taken a pod from.
	robbed string
}

// bounds are the counts of a rolling update.
type bounds struct{ replicas, unavailable, surge, partition int }

func boundsOf(object *v1.Stack) bounds {
	rolling := ptr.Deref(ptr.Deref(object.Spec.Group, v1.Group{}).RollingUpdate, v1.GroupRollingUpdate{})
	b := bounds{replicas: groupsWanted(object), partition: int(rolling.Partition)}
	// What cannot be read counts as 0.
	unavailable := ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1))
	b.unavailable, _ = intstr.GetScaledValueFromIntOrPercent(&unavailable, b.replicas, false)
	b.surge, _ = intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, b.replicas, true)
	if b.surge = min(max(b.surge, 0), b.replicas); b.unavailable <= 0 && b.surge == 0 {
		b.unavailable = 1
	}
	return b
}

func recordsOf(object *v1.Stack) []v1.GroupStatus {
	if object == nil || object.Status.Group == nil {
		return nil
	}
	return object.Status.Group.Groups
}

// recordOf returns a record with no revision for a group that has none.
func recordOf(object *v1.Stack, index int) v1.GroupStatus {
	records := recordsOf(object)
	if at := slices.IndexFunc(records, func(record v1.GroupStatus) bool { return int(record.Index) == index }); at >= 0 {
		return records[at]
	}
	return v1.GroupStatus{}
}

// followRecords judges a write to s after it is recorded.
func (s *stack) followRecords(w *write) {
	if s.object.Status.Group == nil {
		return
	}
	b := boundsOf(s.object)
	s.mostReplicas = max(s.mostReplicas, b.replicas, int(s.object.Status.Group.ScaledFrom))
	s.mostGroups = max(s.mostGroups, b.replicas+b.surge)
	old, _ := w.old.(*v1.Stack)
	for _, record := range recordsOf(s.object) {
		index := int(record.Index)
		past := s.past[index]
		if past.surge = index >= b.replicas; record.LastRestart != nil {
			past.failed = string(record.LastRestart.Leader)
		}
		s.past[index] = past
		switch earlier := recordOf(old, index); {
		case !w.ours, slices.ContainsFunc(recordsOf(old), func(was v1.GroupStatus) bool { return equal(was, record) }):
		case earlier.Revision == record.Revision:
			checkBackoff(w, earlier, record, past.robbed)
		case index >= b.replicas+b.surge && s.groups[index] == nil:
			w.violatef(UpdateBounds, "plans group %d, but replicas and maxSurge allow %d groups", index, b.replicas+b.surge)
		case index < b.partition && earlier.Revision != "" && s.groups[index] != nil && s.groups[index].serves():
			w.violatef(UpdateBounds, "replaces group %d, below the partition of %d", index, b.partition)
		}
	}
}

// dependable lists the groups that serve and that the status does not give up. As a replacement
// is stored before it is made, the write that stores it is the one that spends the allowance.
func (s *stack) dependable() (indexes []int) {
	for _, record := range recordsOf(s.object) {
		index := int(record.Index)
		if g := s.groups[index]; g != nil && g.serves() && g.leader().Labels[v1.LabelRevision] == record.Revision &&
			s.past[index].failed != incarnation(g.leader()) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// checkFloor runs after w is recorded. Scaling down and restarts are no part of an update, and may go below the floor.
func (s *stack) checkFloor(w *write, before []int) {
	if len(before) == 0 {
		return
	}
	after, b := s.dependable(), boundsOf(s.object)
	s.losses = slices.DeleteFunc(s.losses, func(at time.Time) bool { return !at.After(w.horizon) })
	for _, index := range before {
		switch g := s.groups[index]; {
		case slices.Contains(after, index):
		case !w.ours:
			s.losses = append(s.losses, w.at)
		case index >= b.replicas && !s.past[index].surge:
		case g != nil && g.leader() != nil && s.past[index].failed == incarnation(g.leader()):
		case g != nil && g.mendedAt.After(w.horizon):
		case len(after)+len(s.losses) < b.replicas-b.unavailable:
			w.violatef(UpdateBounds, "gives up group %d and leaves %d ready, but %d must stay so",
				index, len(after), b.replicas-b.unavailable)
			return
		}
	}
}
