package skipper

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Segments are made from each Stack's own blocks, so a Stack that was made for another router would have none, and
// its share of Skipper's requests no route. While a StackSet moves to Skipper or away from it, such a Stack is
// therefore lent blocks, from which it gets a segment and nothing else. Central routes reach every Stack anyway.

// lend gives an overlay to each Stack that needs a loan and can have one.
func (o *overlaying) lend() {
	lacks := func(s model.Stack) bool { return !hasBlock(s.Routing()) }
	if !slices.ContainsFunc(o.Stacks, lacks) || hasCentral(o.Container) {
		return
	}
	sibling := o.lender()
	for i := range o.Stacks {
		s := &o.Stacks[i]
		if hasBlock(s.Routing()) || !mayBeOverlaid(s) || s.Forwards() {
			continue
		}
		source := o.sourceFor(i, sibling)
		if source == nil || checkBackends(source.RouteGroup, s) != nil {
			continue
		}
		if lent := o.fitted(source, s); lent != (blocks{}) {
			s.Overlay = &model.Overlay{Routing: lent.in(s.Spec.Routing), Hash: model.Hash(lent), Lent: true}
		}
	}
}

// lender returns the blocks of a Stack that has requests by its own segment, or else of the last that had, or nil.
func (o *overlaying) lender() *v1.Routing {
	var found *v1.Routing
	var latest time.Time
	for i := range o.Stacks {
		s := &o.Stacks[i]
		if !hasBlock(s.Routing()) || checkSyntax(s.Routing()) != nil {
			continue
		}
		serves, changedAt := segmentState(s)
		if serves {
			return s.Routing()
		}
		if found == nil || changedAt.After(latest) {
			found, latest = s.Routing(), changedAt
		}
	}
	return found
}

func segmentState(s *model.Stack) (serves bool, changedAt time.Time) {
	for _, kind := range routeKinds() {
		if live := findRoute(s.Owned, kind, s.Name+SegmentSuffix); live != nil {
			serves = serves || matchesAnything(live)
			changedAt = model.Later(changedAt, annotatedTime(live, v1.AnnotationSegmentChanged))
		}
	}
	return serves, changedAt
}

// sourceFor returns the blocks to lend a Stack, or nil if it needs none.
func (o *overlaying) sourceFor(stack int, sibling *v1.Routing) *v1.Routing {
	s, asked := &o.Stacks[stack], &o.StackSet.Spec.Routing
	if !hasBlock(asked) {
		serves := func(s model.Stack) bool { serves, _ := segmentState(&s); return serves }
		if sibling != nil && o.routers.Routes(o.StackSet) && slices.ContainsFunc(o.Stacks, serves) {
			return sibling
		}
		return nil
	}
	// A block that has come without a version waits for one, and a Stack that no router ever reached stays so.
	switch {
	case !hasLentSegment(s) && (sibling == nil || !o.wasRouted(stack)):
		return nil
	case o.askedIsValid():
		return asked
	}
	return sibling
}

// wasRouted reports whether another router reaches a Stack, or did when it was given its weight.
func (o *overlaying) wasRouted(stack int) bool {
	s := &o.Stacks[stack]
	return model.Routed(&s.Spec.Routing) || o.StackSet.Spec.Service != nil ||
		!hasSegment(s) && router.Reported(o.Container)[stack] > 0
}

// hasLentSegment tells such a segment from one whose block somebody has taken out of the Stack.
func hasLentSegment(s *model.Stack) bool {
	if hasBlock(s.OwnRouting()) {
		return false
	}
	for _, kind := range routeKinds() {
		live := findRoute(s.Owned, kind, s.Name+SegmentSuffix)
		if live != nil && live.GetAnnotations()[v1.AnnotationOverlayHash] != "" {
			return true
		}
	}
	return false
}

// loansAreOver is for a StackSet that has dropped its blocks for a router without objects. Skipper is not removed
// then, and serves for as long as a Stack with blocks of its own does. The lent segments last one switch TTL longer.
func (r *routes) loansAreOver(clock *model.Clock, goal router.Goal) bool {
	asked := &r.in.StackSet.Spec.Routing
	if hasBlock(asked) || !r.hasSegments || r.outgoing != nil || goal.After.Blocked {
		return false
	}
	var since time.Time
	lent := false
	for i, share := range r.state.Shares {
		s := &r.in.Stacks[i]
		moves := share.Uncertain || goal.Weights != nil && goal.Weights[i] != share.Weight
		if moves || share.Serving && hasBlock(s.OwnRouting()) {
			return false
		}
		since, lent = model.Later(since, share.ChangedAt), lent || hasLentSegment(s)
	}
	return lent && r.in.OutlastedTTL(clock, since)
}

func (r *routes) removeLentSegments(b *change.Builder) {
	for i := range r.in.Stacks {
		s := &r.in.Stacks[i]
		for f, kind := range routeKinds() {
			if live := findRoute(s.Owned, kind, s.Name+SegmentSuffix); live != nil && hasLentSegment(s) {
				b.Remove(live, s.Stack, form(f).topic(), change.Task{})
			}
		}
	}
}
