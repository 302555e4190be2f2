package groups

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Pods implements workload.Composite.
func (Workload) Pods(s *model.Stack) workload.Pods {
	status := s.Status.Group
	if status == nil {
		return workload.Pods{Selector: workload.NewSelector(s)}
	}
	pods := workload.Pods{Selector: status.Selector, Size: status.Replicas, Units: int32(len(status.Groups))}
	in := &inputs{stack: s, revisions: map[string]*revision{}}
	for i := range status.Groups {
		group := s.Spec.Group
		if hash := status.Groups[i].Revision; hash != status.Spec.Revision && in.revision(hash) != nil {
			group = &in.revision(hash).Group
		}
		pods.Count += ptr.Deref(ptr.Deref(group, v1.Group{}).Size, 1)
	}
	// A group that is scaled away stays ready while it drains. Its pods must not pass for spare ones.
	var running int32
	for _, obj := range s.Owned {
		pod, isPod := obj.(*corev1.Pod)
		running += countIf(isPod && staying(pod))
	}
	pods.Count = max(pods.Count, running)
	return pods
}
