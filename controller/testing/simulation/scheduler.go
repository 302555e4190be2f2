package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
)

// mayBePlaced is the scheduler. It places no pod of a gang until the PodGroup exists, and all can be placed.
func (s *Simulation) mayBePlaced(pod *corev1.Pod) bool {
	name := invariants.PodGroupOf(pod)
	if name == "" {
		return s.troubleOf(pod) != Unscheduled
	}
	members, quorum := s.gang(name), s.quorumOf(name)
	hasNoPlace := func(member *corev1.Pod) bool { return s.troubleOf(member) == Unscheduled }
	return quorum > 0 && len(members) >= int(quorum) && !slices.ContainsFunc(members, hasNoPlace)
}

func (c *Cluster) gang(podGroup string) []*corev1.Pod {
	return slices.DeleteFunc(list[*corev1.Pod](c), func(pod *corev1.Pod) bool {
		return invariants.PodGroupOf(pod) != podGroup
	})
}

// quorumOf is 0 for a PodGroup that is missing.
func (c *Cluster) quorumOf(name string) int32 {
	if native := Get[*schedulingv1beta1.PodGroup](c, name); native != nil {
		return native.Spec.SchedulingPolicy.Gang.MinCount
	}
	if volcano := Get[*groups.VolcanoPodGroup](c, name); volcano != nil {
		return volcano.Spec.MinMember
	}
	if plugin := Get[*groups.CoschedulingPodGroup](c, name); plugin != nil {
		return plugin.Spec.MinMember
	}
	return 0
}

// runPodGroup lifts the finalizer of a dying PodGroup once it has no pods.
func (c *Cluster) runPodGroup(live *schedulingv1beta1.PodGroup) {
	if live.DeletionTimestamp != nil && len(c.gang(live.Name)) == 0 {
		c.erase(model.KeyOf(live), false)
	}
}
