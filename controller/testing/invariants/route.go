package invariants

import (
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// kind is the type of object that carries a route.
type kind int

const (
	ingress kind = iota
	routeGroup
	httpRoute
	grpcRoute
	// statusTraffic is not an object of its own, and has no slot in a byKind.
	statusTraffic
	// podCounts is the weights that a shared Service stores, and has none either.
	podCounts
	// virtualService has a slot of its own, and checks of its own that it is whole.
	virtualService
)

func (k kind) String() string {
	return [...]string{"Ingress", "RouteGroup", "HTTPRoute", "GRPCRoute", "status.traffic", "Service", "VirtualService"}[k]
}

// in reports whether routing asks for objects of this kind.
func (k kind) in(routing v1.Routing) bool {
	return (k == ingress && routing.Ingress != nil) || (k == routeGroup && routing.RouteGroup != nil) ||
		(k == httpRoute && routing.HTTPRoute != nil) || (k == grpcRoute && routing.GRPCRoute != nil)
}

// byKind holds a route of each kind. Each may be nil.
type byKind [statusTraffic]*route

// route is what one object does with traffic: a segment gives one range to its Stack, and
// any other route splits everything by weight.
type route struct {
	kind kind
	// owner is the Stack of a segment, and nil for a split.
	owner *stack
	// shares has no empty entries.
	shares []share
	// total is the sum of a split's weights.
	total float64
	// unreadable marks a segment object that has no valid segment, or an HTTPRoute with a rule that leads nowhere.
	unreadable bool
	// trials holds the Services that get matched or mirrored requests from an HTTPRoute or a VirtualService.
	trials []string
	// unserved marks an HTTPRoute that some parent rejects, or has accepted in no generation.
	unserved bool
}

// share is the traffic that a route sends to one Stack.
type share struct {
	// span starts at 0 in a split, where only its width means something.
	span
	stack string
	// service is empty if the route needs none.
	service string
	// weight is the number that stands in a split.
	weight float64
}

func (r *route) shareOf(stack string) share {
	if r != nil {
		for _, sh := range r.shares {
			if sh.stack == stack {
				return sh
			}
		}
	}
	return share{}
}

// sameAs reports whether r and other do the same with traffic. A nil route does nothing.
func (r *route) sameAs(other *route) bool {
	if r == nil || other == nil {
		return r.idle() && other.idle()
	}
	return slices.Equal(r.shares, other.shares)
}

func (r *route) idle() bool { return r == nil || len(r.shares) == 0 }

// reach is the range that r serves with those of its shares that work.
func (r *route) reach(works func(*route, share) bool) span {
	var working float64
	for _, sh := range r.shares {
		if !works(r, sh) {
			continue
		}
		if r.owner != nil {
			return sh.span
		}
		working += sh.weight
	}
	if working == 0 {
		return span{}
	}
	return span{0, toUnits(working / r.total)}
}

// routeSlot is where the route of object is kept, or nil if it carries no shared traffic.
func (p place) routeSlot(object metav1.Object) **route {
	var k kind
	switch object.(type) {
	case *v1.StackSet:
		return &p.family.status
	case *networkingv1.Ingress:
		k = ingress
	case *rgv1.RouteGroup:
		k = routeGroup
	case *gwv1.HTTPRoute:
		k = httpRoute
	case *gwv1.GRPCRoute:
		k = grpcRoute
	case *VirtualService:
		if p.stack != nil || p.family == nil {
			return nil
		}
		return &p.family.mesh
	default:
		return nil
	}
	switch {
	case p.stack != nil && k <= routeGroup && object.GetName() == p.stack.name+"-traffic-segment":
		return &p.stack.segments[k]
	case p.stack == nil && p.family != nil:
		return &p.family.central[k]
	}
	return nil
}
