package importer

import (
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The routers of other projects that bear on the choice of ours. Any other has the name that its project gives it.
const (
	routerIstio   = "istio"
	routerALB     = "alb"
	routerSkipper = "skipper"
)

// intent is what a releaser asks of Services and routes. It is read before them, and its steps after them.
type intent struct {
	// stableService and candidateService name the Services that reach only one version.
	stableService, candidateService string
	// aliases name further Services by which a route may reach the workload.
	aliases []string
	// router moved the requests. It is empty if the numbers of pods did, or nothing.
	router string
	// routerPort is the port of the Service that the router was told to use, or 0.
	routerPort int32
	// weighted means that a step shares the requests, and selective that one matches or mirrors some.
	weighted, selective bool
}

// readIntent reads the intent of the releaser, and returns the function that reads its release.
func (c *conversion) readIntent() (readRelease func()) {
	if c.releaser == nil {
		return c.updateOrRelease
	}
	c.use(c.releaser)
	c.spec.Release = &v1.Release{}
	c.spec.StackTemplate.OnChange = v1.OnChangeNewStack
	switch c.releaser.kind {
	case canaries:
		c.readFlaggerIntent()
		return c.readFlaggerRelease
	case kruiseRollouts:
		c.readKruiseIntent()
		return c.readKruiseRelease
	}
	c.readArgoIntent()
	return c.readStrategy
}

// updateOrRelease says what an edit does to a workload that had no releaser, and so was updated in place.
//
// An Ingress or a VirtualService of ours may outrank the old one from the moment that it has weight, and without a
// release the first Stack has weight before it has a pod. The Gateway API needs none, as it keeps to the older route.
func (c *conversion) updateOrRelease() {
	if c.spec.Ingress == nil && c.spec.VirtualService == nil {
		c.spec.StackTemplate.OnChange = v1.OnChangeUpdate
		c.caution("An edit updates the pods in place, as before. " +
			"If you add release, set onChange to NewStack, as Update is refused beside it.")
		return
	}
	c.spec.Release = &v1.Release{}
	c.spec.StackTemplate.OnChange = v1.OnChangeNewStack
	c.caution("release keeps requests from the new pods until they are ready. With it, each edit starts a second " +
		"set of pods: to update them in place instead, remove it once they serve, and set onChange to Update.")
}

// finishRelease checks the release that a strategy gave, and says how every release here differs from the original.
func (c *conversion) finishRelease(strategy field) {
	plan := c.spec.Release
	if len(plan.Steps) > maxSteps {
		strategy.fail("comes to over %d steps: use fewer", maxSteps)
	} else if err := release.Validate(plan); err != nil {
		strategy.fail("gives a release that cannot run: %v", err)
	}
	c.caution("A release is aborted if the candidate loses its health, or if a step is not ready and routed within " +
		"stepDeadline. That time counts from the start of the step, and not from the last progress.")
}
