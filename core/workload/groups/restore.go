package groups

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MadeFor implements workload.Adopter.
func (Workload) MadeFor(stack string, stray model.Object) bool {
	labels, name := stray.GetLabels(), stray.GetName()
	switch model.KindOf(stray) {
	case KindPod:
		index, member := parseIndex(labels[v1.LabelGroupIndex]), parseIndex(labels[v1.LabelMemberIndex])
		return labels[v1.LabelRevision] != "" && name == podName(stack, index, member)
	case KindPodGroup, KindVolcanoPodGroup, KindCoschedulingPodGroup:
		return name == podGroupName(stack, indexOf(stray), revisionLabel(stray))
	case KindRevision:
		return name == stack+"-"+labels[v1.LabelRevision]
	case model.KindService:
		index, ofStack := strings.CutPrefix(name, stack+"-")
		return ofStack && parseIndex(index) >= 0
	default:
		return false
	}
}

// Adopt implements workload.Adopter. It keeps a restore from reading as the failure of a group.
func (Workload) Adopt(s *model.Stack, want *model.Stub) bool {
	if model.KindOf(want) != KindPod {
		return true
	}
	if parseIndex(want.Labels[v1.LabelMemberIndex]) == 0 {
		// Until the leader is marked again, a worker that has not arrived is one that has yet to be made.
		if !isRecorded(s, want) {
			delete(want.Annotations, v1.AnnotationComplete)
		}
		return true
	}
	// A worker names the UID of its leader, which has a new one.
	leader := model.Find[*corev1.Pod](s.Owned, podName(s.Name, indexOf(want), 0))
	if leader != nil && leader.Labels[v1.LabelRevision] == want.Labels[v1.LabelRevision] {
		want.Annotations[v1.AnnotationLeader] = string(leader.UID)
	}
	return leader != nil
}

// isRecorded reports whether a Stack's status knows a leader, which has then only lost its owner.
func isRecorded(s *model.Stack, leader model.Object) bool {
	return s.Status.Group != nil && slices.ContainsFunc(s.Status.Group.Groups, func(record v1.GroupStatus) bool {
		return record.Leader == leader.GetUID()
	})
}

// recoveredSize returns the number of groups that a Stack without a status had, as far as its pods tell.
func recoveredSize(s *model.Stack) int32 {
	var size int32
	for _, record := range recovered(s) {
		size = max(size, min(record.Index+1, MaxReplicas))
	}
	return size
}
