package importer

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const labelCoscheduling = "scheduling.x-k8s.io/pod-group"

// readGang carries over how the groups of a LeaderWorkerSet with some annotations are placed.
// Its controller is told the provider by a flag, so the pods' scheduler has to stand for that.
func (c *conversion) readGang(annotations field) {
	if c.StackSet.Labels["kueue.x-k8s.io/queue-name"] != "" {
		c.caution("Kueue does not know these groups, so it no longer admits a group's pods together.")
	}
	group, workers := c.stack.Group, &c.stack.PodTemplate
	scheduler := workers.Spec.SchedulerName
	var provider v1.GangProvider
	switch {
	case scheduler == "":
		return
	case strings.Contains(scheduler, "volcano"):
		provider = v1.GangVolcano
	case workers.Labels[labelCoscheduling] != "":
		provider = v1.GangCoscheduling
	default:
		c.caution("No PodGroup is made for the scheduler %s. If it is to place a group's pods together, set group.gang.",
			scheduler)
		return
	}
	if why := c.whyNoGang(); why != "" {
		c.caution("No PodGroup is made, so the scheduler %s no longer places a group's pods together: %s, "+
			"and set group.gang.", scheduler, why)
		return
	}
	group.Gang = &v1.Gang{Provider: provider}
	c.caution("Each group gets a PodGroup of %s, for which the controller needs --enable-gang-support.", provider)
	if provider == v1.GangVolcano {
		c.readVolcano(annotations)
	}
	for _, pods := range c.pods {
		delete(pods.to.Labels, labelCoscheduling)
	}
}

// whyNoGang says what has to change before the groups can be gangs. It is empty if nothing has to.
func (c *conversion) whyNoGang() string {
	group, workers := c.stack.Group, &c.stack.PodTemplate.Spec
	leader := &c.pods[0].to.Spec
	switch {
	case group.StartupPolicy == v1.StartupLeaderReady && ptr.Deref(group.Size, 1) > 1:
		return "remove startupPolicy, with which a gang would never start"
	case leader.SchedulerName != workers.SchedulerName || leader.PriorityClassName != workers.PriorityClassName:
		return "give the leader and the workers one scheduler and one priority"
	}
	return ""
}

// readVolcano takes the queue, and gives the leader the annotations that are to reach its PodGroup.
func (c *conversion) readVolcano(annotations field) {
	c.stack.Group.Gang.Queue = take[string](annotations.child("scheduling.volcano.sh/queue-name"))
	leader := c.pods[0].to
	for _, key := range annotations.keys() {
		if strings.HasPrefix(key, "volcano.sh/") {
			leader.Annotations = change.Overlay(leader.Annotations, map[string]string{key: take[string](annotations.child(key))})
		}
	}
}
