package invariants

import (
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// gatewayRoute is what the checker needs of an HTTPRoute or a GRPCRoute.
type gatewayRoute struct {
	*metav1.ObjectMeta
	kind    kind
	parents []gwv1.ParentReference
	status  []gwv1.RouteParentStatus
	rules   []gatewayRule
}

type gatewayRule struct {
	backends  []gwv1.BackendRef
	mirrors   []*gwv1.HTTPRequestMirrorFilter
	redirects bool
}

func (k kind) onGateway() bool { return k == httpRoute || k == grpcRoute }

// asGatewayRoute returns nil for any other object.
func asGatewayRoute(object metav1.Object) *gatewayRoute {
	switch object := object.(type) {
	case *gwv1.HTTPRoute:
		g := &gatewayRoute{&object.ObjectMeta, httpRoute, object.Spec.ParentRefs, object.Status.Parents, nil}
		for i := range object.Spec.Rules {
			g.rules = append(g.rules, readHTTPRule(&object.Spec.Rules[i]))
		}
		return g
	case *gwv1.GRPCRoute:
		g := &gatewayRoute{&object.ObjectMeta, grpcRoute, object.Spec.ParentRefs, object.Status.Parents, nil}
		for i := range object.Spec.Rules {
			g.rules = append(g.rules, readGRPCRule(&object.Spec.Rules[i]))
		}
		return g
	}
	return nil
}

func readHTTPRule(rule *gwv1.HTTPRouteRule) (read gatewayRule) {
	for _, filter := range rule.Filters {
		if read.redirects = read.redirects || filter.RequestRedirect != nil; filter.RequestMirror != nil {
			read.mirrors = append(read.mirrors, filter.RequestMirror)
		}
	}
	for _, backend := range rule.BackendRefs {
		read.backends = append(read.backends, backend.BackendRef)
	}
	return read
}

func readGRPCRule(rule *gwv1.GRPCRouteRule) (read gatewayRule) {
	for _, filter := range rule.Filters {
		if filter.RequestMirror != nil {
			read.mirrors = append(read.mirrors, filter.RequestMirror)
		}
	}
	for _, backend := range rule.BackendRefs {
		read.backends = append(read.backends, backend.BackendRef)
	}
	return read
}

// read takes the first rule with backends for the split. Mirrors, and rules that split otherwise, are trials.
func (g *gatewayRoute) read() *route {
	r := &route{kind: g.kind}
	var trials []string
	var dead bool
	for _, rule := range g.rules {
		for _, mirror := range rule.mirrors {
			trials = append(trials, string(mirror.BackendRef.Name))
		}
		var shares []share
		for _, backend := range rule.backends {
			shares = append(shares,
				share{stack: string(backend.Name), service: string(backend.Name), weight: float64(ptr.Deref(backend.Weight, 1))})
		}
		switch split := newSplit(g.kind, shares); {
		case split.idle():
			dead = dead || !rule.redirects
		case r.idle():
			r = split
		case !split.sameAs(r):
			trials = append(trials, split.services()...)
		}
	}
	r.trials, r.unreadable, r.unserved = trials, dead, !g.acceptedSince(0)
	return r
}

// services returns all that get a request from r.
func (r *route) services() []string {
	names := slices.Clone(r.trials)
	for _, sh := range r.shares {
		names = append(names, sh.service)
	}
	return names
}

// acceptedSince reports whether every parent says Accepted and ResolvedRefs, of a generation or a later one.
func (g *gatewayRoute) acceptedSince(generation int64) bool {
	complete := func(ref gwv1.ParentReference) gwv1.ParentReference {
		ref.Group, ref.Kind = new(ptr.Deref(ref.Group, gwv1.GroupName)), new(ptr.Deref(ref.Kind, "Gateway"))
		ref.Namespace = new(ptr.Deref(ref.Namespace, gwv1.Namespace(g.Namespace)))
		return ref
	}
	for _, parent := range g.parents {
		for _, kind := range []gwv1.RouteConditionType{gwv1.RouteConditionAccepted, gwv1.RouteConditionResolvedRefs} {
			if !slices.ContainsFunc(g.status, func(status gwv1.RouteParentStatus) bool {
				return equal(complete(status.ParentRef), complete(parent)) &&
					apimeta.IsStatusConditionTrue(status.Conditions, string(kind)) &&
					apimeta.FindStatusCondition(status.Conditions, string(kind)).ObservedGeneration >= generation
			}) {
				return false
			}
		}
	}
	return len(g.parents) > 0
}

// followsParents reports whether w gives a route the other parents that the user has asked for.
// None can have answered yet.
func (f *family) followsParents(w *write) bool {
	old, next := asGatewayRoute(w.old), asGatewayRoute(w.new)
	if old == nil || next == nil || f.set == nil || !next.kind.in(f.set.Spec.Routing) || equal(old.parents, next.parents) {
		return false
	}
	if next.kind == grpcRoute {
		return equal(next.parents, f.set.Spec.GRPCRoute.ParentRefs)
	}
	return equal(next.parents, f.set.Spec.HTTPRoute.ParentRefs)
}

// followGateway records a write to the family's HTTPRoute or GRPCRoute, which now reads as next.
func (f *family) followGateway(w *write, next *route) {
	if object := asGatewayRoute(w.new); object == nil {
		f.followedBy[asGatewayRoute(w.old).kind] = nil
	} else {
		own := &f.followedBy[object.kind]
		if w.acknowledged = object.acceptedSince(object.Generation); w.acknowledged {
			*own = nil
		}
		*own = slices.Compact(slices.Sorted(slices.Values(append(*own, next.services()...))))
	}
	f.followed = slices.Concat(f.followedBy[:]...)
}

// triedByCentral returns the Services that get matched, mirrored or pinned requests from a route of the whole family.
func (f *family) triedByCentral() (services []string) {
	for _, r := range f.central {
		if r != nil {
			services = append(services, r.trials...)
		}
	}
	return services
}

// serviceName is that of the Service which routes name.
func (s *stack) serviceName() string {
	if s.grouped() {
		return s.name + serveSuffix
	}
	return s.name
}

// checkTrials wants a Stack to be ready when a route starts to send it matched or mirrored requests.
func (f *family) checkTrials(w *write, previous, next *route) {
	if next == nil {
		return
	}
	for _, s := range f.stacks {
		if name := s.serviceName(); slices.Contains(next.trials, name) &&
			(previous == nil || !slices.Contains(previous.trials, name)) {
			checkTrial(w, s)
		}
	}
}
