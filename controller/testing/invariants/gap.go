package invariants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// coverage is the part of [0, 1) that has a route.
type coverage struct {
	union cover
	kinds [len(byKind{})]cover
	// shared marks the kinds that all weighted Stacks use. Only those must be whole alone.
	shared [len(byKind{})]bool
}

// bearsOnRoutes reports whether object, though not a route, decides whether one works.
func bearsOnRoutes(object metav1.Object) bool {
	switch object.(type) {
	case *v1.Stack, *corev1.Service:
		return true
	}
	return false
}

// coverageBy is what the family's routes cover with the shares that work.
func (f *family) coverageBy(works func(*route, share) bool) coverage {
	cov := coverage{shared: [...]bool{true, true, true, true}}
	for r := range f.routes() {
		if r.idle() {
			continue
		}
		if cov.add(r, works); r.kind.onGateway() {
			continue // It reaches every Stack, so it must always be whole alone.
		}
		// A segment follows the blocks of its Stack, and a central route those of the StackSet.
		var routing v1.Routing
		if r.owner != nil {
			routing = r.owner.object.Spec.Routing
		} else if f.set != nil {
			routing = f.set.Spec.Routing
		}
		for _, k := range [...]kind{ingress, routeGroup} {
			cov.shared[k] = cov.shared[k] && k.in(routing)
		}
	}
	return cov
}

// skipper is what Skipper covers with both its kinds. Its clients gain nothing from another router's routes.
func (cov *coverage) skipper() cover { return slices.Concat(cov.kinds[ingress], cov.kinds[routeGroup]) }

// retiresSkipper reports whether w may be the deletion of a route of Skipper's that the StackSet asks for no longer.
func (f *family) retiresSkipper(w *write) bool {
	asked := f.set != nil && (ingress.in(f.set.Spec.Routing) || routeGroup.in(f.set.Spec.Routing))
	return w.deletes() && (!asked || f.dropped[ingress].heldSince(w.horizon) || f.external.heldSince(w.horizon))
}

func (cov *coverage) add(r *route, works func(*route, share) bool) {
	reach := r.reach(works)
	cov.union = append(cov.union, reach)
	if r.kind < statusTraffic {
		cov.kinds[r.kind] = append(cov.kinds[r.kind], reach)
	}
}

// coverage is what would be served now if the damage in undone had not happened.
func (c *Checker) coverage(f *family, undone []damage) coverage {
	if f.set == nil {
		return coverage{}
	}
	hasService := func(r *route, sh share) bool {
		// Only a Stack that forwards does without one.
		return sh.service == "" && f.receiver(r, sh) != nil ||
			c.services.Has(types.NamespacedName{Namespace: f.set.Namespace, Name: sh.service}) ||
			slices.ContainsFunc(undone, func(d damage) bool { return d.service == sh.service })
	}
	works := func(r *route, sh share) bool { return !r.unserved && hasService(r, sh) && !c.leadsAstray(f, r, sh) }
	cov := f.coverageBy(works)
	for _, d := range undone {
		if d.route != nil {
			cov.add(d.route, works)
		}
	}
	return cov
}

// leadsAstray reports whether a share goes to another StackSet's Stack, which serves none of the family's requests.
func (c *Checker) leadsAstray(f *family, r *route, sh share) bool {
	if f.receiver(r, sh) != nil {
		return false
	}
	for _, s := range c.stacks {
		if s.family != nil && s.family != f && s.service != nil &&
			s.service.Name == sh.service && s.service.Namespace == f.set.Namespace {
			return true
		}
	}
	return false
}

// beyondSkipper reports whether s has weight in a shared Service, and neither a block nor a segment of Skipper's.
func (f *family) beyondSkipper(s *stack) bool {
	return s.alive() && f.byPods.shareOf(s.name).weight > 0 && s.segments == byKind{} &&
		!ingress.in(s.object.Spec.Routing) && !routeGroup.in(s.object.Spec.Routing)
}

// checkGap runs after w is recorded. It forgives a gap that would not be there but for
// damage too fresh for the controller to have seen.
func (c *Checker) checkGap(w *write, f *family, before coverage) {
	if f.unrouted.heldSince(w.horizon) || f.followsParents(w) {
		return
	}
	after := c.coverage(f, f.damageSince(w.horizon))
	if !before.skipper().complete() && slices.ContainsFunc(f.stacks, f.beyondSkipper) {
		// The weighted Stacks share no host of Skipper's, which has never served the share of that one.
		before.kinds[ingress], before.kinds[routeGroup] = nil, nil
	}
	if !f.external.heldSince(w.horizon) && f.checkEachRouter(w, before, after) {
		return
	}
	if gap, found := after.skipper().firstGap(before.skipper()...); found && !f.retiresSkipper(w) {
		w.violatef(NoGap, "leaves %v without a route of Skipper's", gap)
	}
}

// checkEachRouter wants all routes together to keep their cover, and each kind that must be whole alone.
// It reports whether it has found a gap.
func (f *family) checkEachRouter(w *write, before, after coverage) bool {
	if gap, found := after.union.firstGap(before.union...); found {
		w.violatef(NoGap, "leaves %v without a route", gap)
		return true
	}
	for k := range after.kinds {
		retires := w.deletes() && f.dropped[k].heldSince(w.horizon) || kind(k) <= routeGroup && f.retiresSkipper(w)
		if !before.shared[k] || !after.shared[k] || retires {
			continue
		}
		if gap, found := after.kinds[k].firstGap(before.kinds[k]...); found {
			w.violatef(NoGap, "leaves %v without a route of kind %v", gap, kind(k))
			return true
		}
	}
	return false
}

// checkReadable refuses a segment that a router would drop, or match for every request,
// and a rule that a gateway would answer with errors.
func checkReadable(w *write, previous, next *route) {
	switch {
	case next == nil || !next.unreadable || (previous != nil && previous.unreadable):
	case next.kind.onGateway():
		w.violatef(NoGap, "leaves a rule without a backend")
	default:
		w.violatef(NoGap, "leaves it without a valid TrafficSegment")
	}
}
