// Package groups runs a Stack as groups of pods, each with a leader and workers.
//
// status.group says which groups are to exist, on which revision, and which leader each has. Every
// change of it is a write that the pods' own depend on, and failures are read from lasting state alone.
package groups

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// group is one index: its record, its pods, or both.
type group struct {
	index int32
	// record is nil for a group that is to go.
	record *v1.GroupStatus
	leader *corev1.Pod
	// workers holds all other pods, those of earlier leaders too.
	workers []*corev1.Pod
}

// groupsOf sorts a Stack's pods and some records into groups, by index.
func groupsOf(s *model.Stack, records []v1.GroupStatus) []*group {
	byIndex := make(map[int32]*group, len(records))
	all := make([]*group, 0, len(records))
	at := func(index int32) *group {
		if byIndex[index] == nil {
			byIndex[index] = &group{index: index}
			all = append(all, byIndex[index])
		}
		return byIndex[index]
	}
	for i := range records {
		at(records[i].Index).record = &records[i]
	}
	for _, obj := range s.Owned {
		if pod, isPod := obj.(*corev1.Pod); isPod {
			g := at(indexOf(pod))
			if memberOf(pod) == 0 && g.leader == nil {
				g.leader = pod
			} else {
				g.workers = append(g.workers, pod)
			}
		}
	}
	slices.SortFunc(all, func(a, b *group) int { return cmp.Compare(a.index, b.index) })
	return all
}

// parseIndex returns -1 for a text that is none, which is then the index of nothing that is wanted.
func parseIndex(text string) int32 {
	parsed, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return -1
	}
	return int32(parsed)
}

func itoa(number int32) string { return strconv.Itoa(int(number)) }

func memberOf(pod *corev1.Pod) int32 { return parseIndex(pod.Labels[v1.LabelMemberIndex]) }

func indexOf(obj model.Object) int32 { return parseIndex(obj.GetLabels()[v1.LabelGroupIndex]) }

func revisionLabel(obj model.Object) string { return obj.GetLabels()[v1.LabelRevision] }

func leaving(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func staying(pod *corev1.Pod) bool { return !leaving(pod) }

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func ready(pod *corev1.Pod) bool {
	return !leaving(pod) && !ended(pod) && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func serving(leader *corev1.Pod) bool { return leader.Labels[v1.LabelServing] == "true" }

func (g *group) pods() []*corev1.Pod {
	if g.leader == nil {
		return g.workers
	}
	return append([]*corev1.Pod{g.leader}, g.workers...)
}

func (g *group) empty() bool { return g.leader == nil && len(g.workers) == 0 }

// hasLeader reports whether the group has a leader that is to stay.
func (g *group) hasLeader() bool {
	return g.record != nil && g.leader != nil && !leaving(g.leader) &&
		revisionLabel(g.leader) == g.record.Revision &&
		!g.failedUnder(string(g.leader.UID))
}

func (g *group) failedUnder(leader string) bool {
	return g.record != nil && g.record.LastRestart != nil && string(g.record.LastRestart.Leader) == leader
}

func (g *group) ownsWorker(worker *corev1.Pod) bool {
	return g.leader != nil && worker.Annotations[v1.AnnotationLeader] == string(g.leader.UID)
}

// size is that of the leader's revision.
func (g *group) size() int32 {
	return min(max(parseIndex(g.leader.Annotations[annotationSize]), 1), MaxSize)
}

// members returns the leader and its own workers by their index. A missing one is nil.
func (g *group) members() []*corev1.Pod {
	members := make([]*corev1.Pod, g.size())
	members[0] = g.leader
	for _, worker := range g.workers {
		at := memberOf(worker)
		if g.ownsWorker(worker) && at > 0 && int(at) < len(members) {
			members[at] = worker
		}
	}
	return members
}

// allReady reports whether the group is to stay, and all its members are ready.
func (g *group) allReady() bool {
	return g.hasLeader() &&
		!slices.ContainsFunc(g.members(), func(pod *corev1.Pod) bool { return pod == nil || !ready(pod) })
}

// available reports whether the group may be counted on.
func (g *group) available() bool {
	return g.allReady() && serving(g.leader) && g.record.Phase == v1.GroupReady
}
