package groups

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MemberLabel implements workload.Describer.
func (Workload) MemberLabel() string { return v1.LabelGroupIndex }

// DescribeUnits implements workload.Describer.
func (Workload) DescribeUnits(stack *v1.Stack) []workload.UnitSummary {
	if stack.Status.Group == nil {
		return nil
	}
	var units []workload.UnitSummary
	for _, record := range stack.Status.Group.Groups {
		unit := workload.UnitSummary{
			Index:    record.Index,
			Revision: change.Plain(record.Revision),
			Phase:    workload.UnitPhase(change.Plain(string(record.Phase))),
			Message:  change.Plain(record.Message),
			Surge:    record.Surge,
			Restarts: record.Restarts,
		}
		last := record.LastRestart
		if last != nil {
			unit.LastRestart = &workload.Restart{At: last.At, Cause: change.Plain(last.Cause)}
			if record.Phase == v1.GroupRestarting {
				unit.LastRestart.NextAttempt = &last.NextAttempt
			}
		}
		units = append(units, unit)
	}
	return units
}

// DescribeMembers implements workload.Describer.
// The size on the pods comes first, because during an update it differs from the size in the spec.
func (Workload) DescribeMembers(stack *v1.Stack, unit int32, owned []*corev1.Pod) *workload.Members {
	var pods []*corev1.Pod
	for _, pod := range owned {
		if indexOf(pod) == unit {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(memberOf(a), memberOf(b)) })

	members := &workload.Members{}
	for _, pod := range pods {
		if members.Size <= 0 {
			members.Size = int(parseIndex(pod.Annotations[annotationSize]))
		}
		if ready(pod) {
			members.Ready++
		} else {
			members.NotReady = append(members.NotReady, change.Plain(pod.Name))
		}
	}
	if members.Size <= 0 && stack.Spec.Group != nil {
		members.Size = int(ptr.Deref(stack.Spec.Group.Size, 1))
	}
	members.Size = max(members.Size, len(pods))
	members.Missing = members.Size - len(pods)
	return members
}
