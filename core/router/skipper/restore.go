package skipper

import (
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MadeFor implements router.Restorable.
func (Router) MadeFor(stack string, key model.Key) bool {
	purpose, ofStack := strings.CutPrefix(key.Name, stack+copyInfix)
	number, isMatch := strings.CutPrefix(purpose, matchPrefix)
	_, err := strconv.Atoi(number)
	known := key.Name == stack+SegmentSuffix || purpose == tapName || purpose == shadowName || isMatch && err == nil ||
		isPurposeOfSticky(purpose)
	return isRouteKind(key.Kind) && ofStack && known
}

// Weighted implements router.Restorable.
func (Router) Weighted(set string, route model.Object) []string {
	if route.GetName() == set {
		return centralBackends(route)
	}
	stack, isSegment := strings.CutSuffix(route.GetName(), SegmentSuffix)
	// The preview of a Stack may have such a name too.
	version := route.GetLabels()[v1.LabelStackVersion]
	if isSegment && (model.IsNamedFor(stack, set, version) || stack == version) && matchesAnything(route) {
		return []string{stack}
	}
	return nil
}

// matchesAnything is also true of a segment that has lost its predicate, which matches everything.
func matchesAnything(route model.Object) bool {
	switch route := route.(type) {
	case *networkingv1.Ingress:
		segment, readable := ParseSegment(route.Annotations[annotationPredicate])
		return !readable || !segment.Empty()
	case *rgv1.RouteGroup:
		segment, readable := groupSegment(route)
		return !readable || !segment.Empty()
	}
	return false
}

// centralBackends needs no weights of an Ingress, which lists only the Services that have one.
func centralBackends(route model.Object) []string {
	var names []string
	switch route := route.(type) {
	case *networkingv1.Ingress:
		if rules := route.Spec.Rules; len(rules) > 0 && rules[0].HTTP != nil {
			for _, path := range rules[0].HTTP.Paths {
				if service := path.Backend.Service; service != nil && !slices.Contains(names, service.Name) {
					names = append(names, service.Name)
				}
			}
		}
	case *rgv1.RouteGroup:
		for _, backend := range route.Spec.DefaultBackends {
			if backend.Weight > 0 {
				names = append(names, backend.BackendName)
			}
		}
	}
	return names
}
