package router

import (
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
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
	segmented := leads && hasSegments(t.c)
	for i, own := range t.gateway.carried {
		share := &t.Shares[i]
		switch {
		case leads:
			// A route of Skipper's that has fallen behind catches up through the gate.
			if share.Ungated = min(share.Ungated, own.Ungated); segmented && !t.hasSegment(i) {
				share.Ungated = own.Ungated
			}
			share.Weight, share.Uncertain = own.Weight, false
		case t.gateway.weighed:
			share.Ungated, share.Uncertain = min(share.Ungated, own.Ungated), share.Uncertain || own.Weight != share.Weight
		}
		share.Serving, share.ChangedAt = share.Serving || own.Serving, latest(share.ChangedAt, own.ChangedAt)
	}
}

func (t *Table) hasSegment(stack int) bool {
	s := &t.c.Stacks[stack]
	return hasRoute(s.Owned, s.Name+model.SegmentSuffix)
}

// carryLeaving keeps Skipper's routes at the goal for as long as they can reach all of it, and else where they are.
func (t *Table) carryLeaving(b *change.Builder, goal Goal) change.Step {
	segmented := hasSegments(t.c)
	if !segmented && !hasCentral(t.c) {
		return change.Step{}
	}
	for i, weight := range goal.Weights {
		if weight > 0 && segmented && !t.hasSegment(i) {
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
	outlived := func(since time.Time, complete bool) bool {
		return complete && b.Passed(model.EndOfSecond(since).Add(t.c.Options.SourceSwitchTTL))
	}
	switch {
	case t.leavesSkipper():
		if (hasCentral(t.c) || hasSegments(t.c)) && outlived(t.gateway.completeSince()) {
			for _, skipper := range t.skippers() {
				skipper.retire(b, after)
			}
		}
	case routing.HTTPRoute == nil && (!wantsSkipper(routing) || outlived(t.skipperCompleteSince())):
		t.gateway.retire(b, after)
	}
}

// skipperCompleteSince counts from the last switch too, which may be what gave Skipper a route for every request.
func (t *Table) skipperCompleteSince() (time.Time, bool) {
	since, complete := t.active.completeSince()
	for _, share := range t.active.shares() {
		since = latest(since, share.ChangedAt)
	}
	return since, complete && t.unreachedBySkipper(t.Weights()) < 0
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
	if off := t.c.Off(model.KindHTTPRoute); off != "" {
		b.Stall(set, v1.ReasonFeatureOff, change.TopicHTTPRoute.Failure(), "spec.httpRoute has no effect. %s", off)
	}
	if i := t.unreachedBySkipper(weights); i >= 0 && wantsSkipper(&set.Spec.Routing) {
		b.Warn(set, v1.ReasonRoutesDiffer, change.EventFailedManageSegments,
			"%s was made without an ingress or routegroup, so only the HTTPRoute reaches it: switch to a new version before clients come through Skipper", t.c.Stacks[i].Name)
	}
}

// warnOfMetrics reports an autoscaler that counts the requests of a route which the StackSet has dropped.
func (t *Table) warnOfMetrics(b *change.Builder, s *model.Stack) {
	if s.Spec.Autoscaler == nil || !t.leavesSkipper() {
		return
	}
	for i := range s.Spec.Autoscaler.Metrics {
		if kind := s.Spec.Autoscaler.Metrics[i].Type; kind == v1.MetricIngress || kind == v1.MetricRouteGroup {
			b.Warn(s.Stack, v1.ReasonConfigurationIgnored, change.TopicHPA.Failure(),
				"spec.autoscaler.metrics[%d] is of type %s, which does not count the requests of an HTTPRoute: use another type", i, kind)
		}
	}
}

// Exceeds says why the routes cannot hold some weights. It is empty if they can.
func (t *Table) Exceeds(weights traffic.Weights) string {
	if t.gateway.inUse() && tooMany(weights) {
		return "an HTTPRoute can give weight to 16 Stacks, and more are asked for: give fewer any weight"
	}
	return ""
}

// Unconfirmed says why a gateway may not be doing what its route says. It is empty if all are.
func (t *Table) Unconfirmed() string { return t.gateway.unconfirmed() }
