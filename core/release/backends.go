package release

import (
	"fmt"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Some routers can give weight to only a few Stacks at a time. A release always keeps one of those places
// for the stable Stack, even at a weight of 0, so that an abort can return as much as that is ready for.

// checkBackends refuses a plan with a step that the routes could not carry.
func (v *view) checkBackends(plan *v1.Release) error {
	limit, limited := v.o.Routes.MaxBackends()
	if !limited {
		return nil
	}
	for i := range plan.Steps {
		needed := 1 + len(armWeights(&plan.Steps[i]))
		if resolveStep(plan, int32(i+1), 1).weight > 0 {
			needed++
		}
		if needed > limit {
			return fmt.Errorf("spec.release.steps[%d] needs %d backends, for the stable Stack and all others with weight, "+
				"and the route's maxBackends is %d: give fewer arms a weight", i, needed, limit)
		}
	}
	return nil
}

// keepBackendLimit has the stable Stack take the weight of the Stacks that have none yet, while there is no place for
// them beside those that are leaving, such as a superseded candidate. It reports whether it has held any back.
func (v *view) keepBackendLimit(g *goal) (held bool) {
	limit, limited := v.o.Routes.MaxBackends()
	if !limited || g.weights == nil || v.status.Overridden {
		return false
	}
	if meanwhile, atLast := v.backendsFor(g); meanwhile <= limit || atLast <= limit && v.swapsAtOnce(g) {
		return false
	}
	for i, weight := range g.weights {
		if i != g.stable && weight > 0 && v.weights[i] == 0 {
			g.weights[i], g.weights[g.stable], held = 0, g.weights[g.stable]+weight, true
		}
	}
	return held
}

// backendsFor counts the Stacks with weight on the way to a goal, and at its end. The stable one always counts.
func (v *view) backendsFor(g *goal) (meanwhile, atLast int) {
	meanwhile, atLast = 1, 1
	for i, weight := range g.weights {
		if i != g.stable && (weight > 0 || v.weights[i] > 0) {
			meanwhile++
		}
		if i != g.stable && weight > 0 {
			atLast++
		}
	}
	return meanwhile, atLast
}

// swapsAtOnce reports whether one write can put the new Stacks in the place of those that are leaving.
// That asks nothing of the stable Stack, so a fix can ship however unwell that is.
func (v *view) swapsAtOnce(g *goal) bool {
	return v.status.Plan != nil && v.status.Plan.MaxSurge == nil && g.weights[g.stable] <= v.weights[g.stable]
}
