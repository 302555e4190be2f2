package invariants

import (
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// readHTTPRoute takes the first rule with backends for the split. Mirrors, and rules that split otherwise, are trials.
func readHTTPRoute(object *gwv1.HTTPRoute) *route {
	r := &route{kind: httpRoute}
	var trials []string
	var dead bool
	for i := range object.Spec.Rules {
		rule, redirects := &object.Spec.Rules[i], false
		for _, filter := range rule.Filters {
			if redirects = redirects || filter.RequestRedirect != nil; filter.RequestMirror != nil {
				trials = append(trials, string(filter.RequestMirror.BackendRef.Name))
			}
		}
		var shares []share
		for _, backend := range rule.BackendRefs {
			shares = append(shares,
				share{stack: string(backend.Name), service: string(backend.Name), weight: float64(ptr.Deref(backend.Weight, 1))})
		}
		switch split := newSplit(httpRoute, shares); {
		case split.idle():
			dead = dead || !redirects
		case r.idle():
			r = split
		case !split.sameAs(r):
			trials = append(trials, split.services()...)
		}
	}
	r.trials, r.unreadable, r.unserved = trials, dead, !acceptedSince(object, 0)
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
func acceptedSince(object *gwv1.HTTPRoute, generation int64) bool {
	complete := func(ref gwv1.ParentReference) gwv1.ParentReference {
		ref.Group, ref.Kind = new(ptr.Deref(ref.Group, gwv1.GroupName)), new(ptr.Deref(ref.Kind, "Gateway"))
		ref.Namespace = new(ptr.Deref(ref.Namespace, gwv1.Namespace(object.Namespace)))
		return ref
	}
	for _, parent := range object.Spec.ParentRefs {
		for _, kind := range []gwv1.RouteConditionType{gwv1.RouteConditionAccepted, gwv1.RouteConditionResolvedRefs} {
			if !slices.ContainsFunc(object.Status.Parents, func(status gwv1.RouteParentStatus) bool {
				return equal(complete(status.ParentRef), complete(parent)) &&
					apimeta.IsStatusConditionTrue(status.Conditions, string(kind)) &&
					apimeta.FindStatusCondition(status.Conditions, string(kind)).ObservedGeneration >= generation
			}) {
				return false
			}
		}
	}
	return len(object.Spec.ParentRefs) > 0
}

// followsParents reports whether w gives an HTTPRoute the other parents that the user has asked for.
// None can have answered yet.
func (f *family) followsParents(w *write) bool {
	old, _ := w.old.(*gwv1.HTTPRoute)
	next, _ := w.new.(*gwv1.HTTPRoute)
	return old != nil && next != nil && f.set != nil && f.set.Spec.HTTPRoute != nil &&
		!equal(old.Spec.ParentRefs, next.Spec.ParentRefs) && equal(next.Spec.ParentRefs, f.set.Spec.HTTPRoute.ParentRefs)
}

// followGateway records a write to the family's HTTPRoute, which now reads as next.
func (f *family) followGateway(w *write, next *route) {
	object, _ := w.new.(*gwv1.HTTPRoute)
	if object == nil {
		f.followed = nil
		return
	}
	if w.acknowledged = acceptedSince(object, object.Generation); w.acknowledged {
		f.followed = nil
	}
	f.followed = slices.Compact(slices.Sorted(slices.Values(append(f.followed, next.services()...))))
}

// serviceName is that of the Service which routes name.
func (s *stack) serviceName() string {
	if s.grouped() {
		return s.name + serveSuffix
	}
	return s.name
}

// checkTrials wants a Stack to be ready when an HTTPRoute starts to send it matched or mirrored requests.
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
