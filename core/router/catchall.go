package router

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// For each host of a RouteGroup, Skipper adds a route that answers 404, even if the RouteGroup's
// segment is empty. That route ties with the segment of an Ingress that has no path. So such an
// Ingress gets one more predicate, which breaks the tie, before another Stack's RouteGroup is made.
const lift = " && True()"

func lifted(live *networkingv1.Ingress) bool {
	return live != nil && strings.HasSuffix(live.Annotations[annotationPredicate], lift)
}

// ties reports whether one Stack's RouteGroup would take requests from another's Ingress.
func (p *segmentPlan) ties(ingress, group int) bool {
	own, other := &p.c.Stacks[ingress].Spec, &p.c.Stacks[group].Spec
	return own.Ingress != nil && own.Ingress.Path == "" && own.RouteGroup == nil && p.stacks[group].forms[1].wanted &&
		slices.ContainsFunc(other.RouteGroup.Hosts, func(host string) bool { return slices.Contains(own.Ingress.Hosts, host) })
}

func (p *segmentPlan) needsLift(stack int) bool {
	s, live := &p.c.Stacks[stack], p.stacks[stack].ingress
	// It is never taken back, as the RouteGroup of a deleted Stack outlives it.
	if lifted(live) && !strings.HasSuffix(" && "+s.Spec.Ingress.Metadata.Annotations[annotationPredicate], lift) {
		return true
	}
	for rival := range p.stacks {
		if !p.ties(stack, rival) {
			continue
		}
		if live == nil || change.Recorded(live) || p.stacks[rival].group == nil {
			return true
		}
		p.b.Warn(p.c.StackSet, v1.ReasonRoutesDiffer, change.EventFailedManageSegments,
			"the Ingress of %s has no path, so Skipper may prefer the 404 route of the RouteGroup of %s: set spec.ingress.path of the Stack to /", s.Name, p.c.Stacks[rival].Name)
	}
	return false
}

// awaitsLift reports whether making a Stack's RouteGroup now could take requests from a serving Ingress.
func (p *segmentPlan) awaitsLift(group int) bool {
	for i, share := range p.carried {
		if share.Serving && !p.goal.Broken(i) && !p.c.Stacks[i].Leaving() && p.ties(i, group) &&
			(!lifted(p.stacks[i].ingress) || !p.b.Passed(share.ChangedAt.Add(model.Drain(p.c.StackSet)))) {
			return true
		}
	}
	return false
}
