package skipper

import (
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// Stranded is false while there are central objects, which serve whatever a segment misses.
// A Stack whose segment is lent has its requests by another router, and must not lose them for lack of that segment.
func (r *routes) Stranded(stack int, refused []model.Key) bool {
	active, segmented := r.active.(*segments)
	if !segmented || r.outgoing != nil || r.role.Leaving || r.in.Stacks[stack].HasLentRouting() {
		return false
	}
	for f := range forms {
		object := &active.stacks[stack].objects[f]
		if object.live == nil && object.wanted && active.cannotMake(stack, f, refused) && active.isMissed(stack, f) {
			return true
		}
	}
	return false
}

func (r *segments) cannotMake(stack int, f form, refused []model.Key) bool {
	key := model.Key{Kind: routeKinds()[f], Namespace: r.in.StackSet.Namespace, Name: r.stacks[stack].name}
	if other := r.in.Others.Get(key.Kind, key.Name); other != nil {
		// A segment that has only lost its owner still serves.
		return !holdsSegment(other)
	}
	return slices.Contains(refused, key) || r.in.Backends[stack].Invalid ||
		f == asIngress && checkSynced(r.in.Container) != nil
}

func holdsSegment(route model.Object) bool {
	var readable bool
	switch route := route.(type) {
	case *networkingv1.Ingress:
		_, readable = ParseSegment(route.Annotations[annotationPredicate])
	case *rgv1.RouteGroup:
		_, readable = groupSegment(route)
	}
	return readable
}

// isMissed reports whether requests go unserved for lack of one form of a Stack's segment. Beside
// the other form, that takes a host which only this form has, and which some other Stack serves.
func (r *segments) isMissed(stack int, f form) bool {
	remaining := r.stacks[stack].objects[f.other()].live
	if remaining == nil {
		return true
	}
	routing, served := r.in.Stacks[stack].Routing(), liveHosts(remaining)
	unserved := func(host string) bool { return !slices.Contains(served, host) }
	hasForm := func(other stackSegment) bool { return !other.objects[f].segment.Empty() }
	return slices.ContainsFunc(blockHosts(routing, routeKinds()[f]), unserved) && slices.ContainsFunc(r.stacks, hasForm)
}
