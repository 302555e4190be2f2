package groups

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func podName(stack string, group, member int32) string {
	if member == 0 {
		return stack + "-" + itoa(group)
	}
	return stack + "-" + itoa(group) + "-" + itoa(member)
}

// SharedName implements workload.Composite. It goes by the most groups that either Stack may have.
func (Workload) SharedName(a, b *v1.Stack) string {
	return cmp.Or(nameInGroup(a, b), nameInGroup(b, a))
}

// nameInGroup looks for a clash where one Stack has the name of a group of another, as a-1 has with a.
func nameInGroup(short, long *v1.Stack) string {
	suffix, extends := strings.CutPrefix(long.Name, short.Name+"-")
	index, group := parseIndex(suffix), settings(&short.Spec.Application)
	switch {
	case !extends || index < 0 || itoa(index) != suffix || index >= mostGroups(short):
		return ""
	case group.SubdomainPolicy == v1.SubdomainUniquePerReplica &&
		settings(&long.Spec.Application).SubdomainPolicy == v1.SubdomainShared:
		return long.Name
	case *group.Size > 1 && mostGroups(long) > 1:
		return podName(short.Name, index, 1)
	}
	return ""
}

func mostGroups(stack *v1.Stack) int32 {
	replicas := mostReplicas(&stack.Spec.Application)
	if status := stack.Status.Group; status != nil {
		replicas = max(replicas, status.Replicas)
	}
	return replicas + boundsOf(&stack.Spec.Application, replicas).Surge
}

func mostReplicas(application *v1.Application) int32 {
	replicas := ptr.Deref(application.Replicas, 1)
	if application.Autoscaler != nil {
		return max(replicas, application.Autoscaler.MaxReplicas)
	}
	return replicas
}
