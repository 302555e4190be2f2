package skipper

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// For each host of a RouteGroup, Skipper adds a route that answers 404, even if the RouteGroup's
// segment is empty. That route ties with the segment of an Ingress that has no path. So such an
// Ingress gets one more predicate, which breaks the tie, before another Stack's RouteGroup is made.
const tieBreaker = " && True()"

func hasTieBreaker(live *networkingv1.Ingress) bool {
	return live != nil && strings.HasSuffix(live.Annotations[annotationPredicate], tieBreaker)
}

// ties reports whether one Stack's RouteGroup would take requests from another's Ingress.
func (p *segmentPlan) ties(ingress, group int) bool {
	own, other := p.in.Stacks[ingress].Routing(), p.in.Stacks[group].Routing()
	onlyIngress := own.Ingress != nil && own.RouteGroup == nil
	if !onlyIngress || !pathsOf(own.Ingress).hasEmpty() || !p.stacks[group].objects[asGroup].wanted {
		return false
	}
	shared := func(host string) bool { return slices.Contains(own.Ingress.Hosts, host) }
	return slices.ContainsFunc(other.RouteGroup.Hosts, shared)
}

// breakTie decides whether a Stack's Ingress is to have the tie-breaker. An inherited Ingress that
// already stands beside the RouteGroup is not rewritten for it, and gets a warning instead.
func (p *segmentPlan) breakTie(stack int) bool {
	s, live := &p.in.Stacks[stack], p.stacks[stack].ingress
	// Ours is never taken back, as the RouteGroup of a deleted Stack outlives it.
	if hasTieBreaker(live) {
		usersOwn := strings.HasSuffix(" && "+s.Routing().Ingress.Metadata.Annotations[annotationPredicate], tieBreaker)
		if !usersOwn {
			return true
		}
	}
	for rival := range p.stacks {
		if !p.ties(stack, rival) {
			continue
		}
		if live == nil || change.Managed(live) || p.stacks[rival].group == nil {
			return true
		}
		p.b.Warn(p.in.StackSet, v1.ReasonRoutesDiffer, EventFailedManageSegments,
			"the Ingress of %s has no path, so Skipper may prefer the 404 route of the RouteGroup of %s: "+
				"set spec.ingress.path of the Stack to /", s.Name, p.in.Stacks[rival].Name)
	}
	return false
}

// awaitsTieBreaker reports whether making a Stack's RouteGroup now could take requests from a serving Ingress.
func (p *segmentPlan) awaitsTieBreaker(group int) bool {
	for i, share := range p.carried {
		atRisk := share.Serving && p.renderable(i, asIngress) && p.ties(i, group)
		if atRisk && (!hasTieBreaker(p.stacks[i].ingress) || !p.drained(i)) {
			return true
		}
	}
	return false
}
