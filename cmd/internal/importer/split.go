package importer

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (c *conversion) hasRouter() bool {
	return c.spec.Ingress != nil || c.spec.HTTPRoute != nil || c.spec.GRPCRoute != nil || c.spec.VirtualService != nil
}

// splitByPods makes the weights of a release that has no router shares of the pods.
func (c *conversion) splitByPods() {
	switch {
	case c.spec.Release == nil || c.hasRouter():
	case c.spec.Service == nil:
		c.releaseAsWorkers()
	case c.weighted:
		c.spec.Service.Split = v1.SplitReplicas
		c.caution("A weight is a share of the pods behind the Service %s, as near as their number allows, and holds for "+
			"new connections. The controller needs the optional role service-split for that.", c.serviceName)
	}
}

// releaseAsWorkers gives each step either a weight or a size, and at least one pod.
func (c *conversion) releaseAsWorkers() {
	plan := c.spec.Release
	plan.Split = v1.SplitReplicas
	c.caution("There is no Service to take over, so this is released as a worker: a weight is a share of the pods, " +
		"and the old version shrinks as the new one grows.")
	if plan.KeepPrevious != nil {
		plan.KeepPrevious = nil
		c.caution("The old version of a worker stops at the promotion, with no delay.")
	}
	var weight v1.Weight
	for i := range plan.Steps {
		step := &plan.Steps[i]
		weight = ptr.Deref(step.Weight, weight)
		step.Weight = nil
		switch {
		case step.Replicas != nil:
		case weight > 0:
			step.Weight = new(weight)
		default:
			step.Replicas = new(intstr.FromInt32(1))
			c.caution("release.steps[%d] had no pod of the new version. Here it has one, which takes work.", i)
		}
	}
}
