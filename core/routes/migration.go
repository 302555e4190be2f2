package routes

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// An HTTPRoute may stand beside Skipper's routes, and then both carry the same weights. When the StackSet drops
// one side's block, that side's objects outlive the arrival of the other's by --ingress-source-switch-ttl.

func wantsSkipper(routing *v1.Routing) bool {
	return routing.Ingress != nil || routing.RouteGroup != nil
}

// leavesSkipper reports whether the blocks that are frozen in the Stacks no longer count.
func (t *Table) leavesSkipper() bool {
	routing := &t.c.StackSet.Spec.Routing
	return routing.HTTPRoute != nil && !wantsSkipper(routing)
}

func (t *Table) skippers() []router {
	if t.outgoing == nil {
		return []router{t.active}
	}
	return []router{t.active, t.outgoing}
}

// addGateway merges what the HTTPRoute carries with what Skipper's routes do.
func (t *Table) addGateway() {
	// Routes on their way out may be held at other weights, and must not keep a switch from ending.
	leads := t.gateway.weighed && t.leavesSkipper()
	for i, own := range t.gateway.shares() {
		share := &t.Shares[i]
		switch {
		case leads:
			share.Weight, share.Ungated, share.Uncertain = own.Weight, own.Ungated, false
		case t.gateway.weighed:
			share.Ungated, share.Uncertain = min(share.Ungated, own.Ungated), share.Uncertain || own.Weight != share.Weight
		}
		share.Serving, share.ChangedAt = share.Serving || own.Serving, latest(share.ChangedAt, own.ChangedAt)
	}
}

// carryLeaving keeps Skipper's routes at the goal for as long as they can reach all of it, and else where they are.
func (t *Table) carryLeaving(b *change.Builder, goal Goal) change.Step {
	if !hasCentral(t.c) && !hasSegments(t.c) {
		return change.Step{}
	}
	for i, weight := range goal.Weights {
		if s := &t.c.Stacks[i]; weight > 0 && hasSegments(t.c) && !hasRoute(s.Owned, s.Name+world.SegmentSuffix) {
			return change.Step{}
		}
	}
	var step change.Step
	for _, skipper := range t.skippers() {
		step = step.And(skipper.carry(b, goal, true))
	}
	return step
}

// retireOther deletes the objects of the side that the StackSet has dropped, once that is due.
func (t *Table) retireOther(b *change.Builder, after change.Step) {
	routing := &t.c.StackSet.Spec.Routing
	outlived := func(successor router) bool {
		since, complete := successor.completeSince()
		return complete && b.Passed(world.EndOfSecond(since).Add(t.c.Options.SourceSwitchTTL))
	}
	switch {
	case t.leavesSkipper():
		if (hasCentral(t.c) || hasSegments(t.c)) && outlived(t.gateway) {
			for _, skipper := range t.skippers() {
				skipper.retire(b, after)
			}
		}
	case routing.HTTPRoute == nil && (!wantsSkipper(routing) || t.unreachedBySkipper(t.Weights()) < 0 && outlived(t.active)):
		t.gateway.retire(b, after)
	}
}

// unreachedBySkipper returns a Stack that has weight and no route of Skipper's, or -1.
func (t *Table) unreachedBySkipper(weights traffic.Weights) int {
	for i, weight := range weights {
		if weight > 0 && !t.active.reaches(i) {
			return i
		}
	}
	return -1
}

func (t *Table) warnOfGateway(b *change.Builder, weights traffic.Weights) {
	set := t.c.StackSet
	if off := t.c.Off(world.KindHTTPRoute); off != "" {
		b.Stall(set, v1.ReasonFeatureOff, change.TopicHTTPRoute.Failure(), "spec.httpRoute has no effect. %s", off)
	}
	if i := t.unreachedBySkipper(weights); i >= 0 && wantsSkipper(&set.Spec.Routing) {
		b.Warn(set, v1.ReasonRoutesDiffer, change.EventFailedManageSegments,
			"%s was made without an ingress or routegroup, so only the HTTPRoute reaches it: switch to a new version before clients come through Skipper", t.c.Stacks[i].Name)
	}
}

// Exceeds says why the routes cannot hold some weights. It is empty if they can.
func (t *Table) Exceeds(weights traffic.Weights) string {
	if t.gateway != nil && len(slices.DeleteFunc(slices.Clone(weights), func(weight traffic.Weight) bool { return weight == 0 })) > maxBackends {
		return "an HTTPRoute can give weight to 16 Stacks, and more are asked for: give fewer any weight"
	}
	return ""
}

// Unconfirmed says why a gateway may not be doing what its route says. It is empty if all are.
func (t *Table) Unconfirmed() string { return t.gateway.unconfirmed() }
