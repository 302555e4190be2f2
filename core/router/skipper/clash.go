package skipper

import (
	"cmp"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// The annotations that give a route to one Skipper of several. Every Skipper takes a route that has neither.
const (
	annotationIngressClass = "kubernetes.io/ingress.class"
	annotationGroupClass   = "zalando.org/routegroup.class"
	defaultClass           = "skipper"
)

// matchesOn implements model.KindInfo.Matches. An Ingress's path counts as a RouteGroup's
// subtree, or as its path if it is Exact.
func matchesOn(route model.Object, host string) []model.RouteMatch {
	if isCopy(route) {
		return nil // It stands for its original.
	}
	var class string
	var requests []string
	switch route := route.(type) {
	case *networkingv1.Ingress:
		class = cmp.Or(route.Annotations[annotationIngressClass], ptr.Deref(route.Spec.IngressClassName, ""))
		requests = ingressRequests(route, host)
	case *rgv1.RouteGroup:
		class, requests = route.Annotations[annotationGroupClass], groupRequests(route)
	}
	if class == "" {
		class = defaultClass
	}
	var matches []model.RouteMatch
	for _, text := range requests[:min(len(requests), model.MaxMatches)] {
		matches = append(matches, model.RouteMatch{Front: "Skipper " + class, Requests: text})
	}
	return matches
}

func ingressRequests(ingress *networkingv1.Ingress, host string) []string {
	var requests []string
	for _, rule := range ingress.Spec.Rules {
		if rule.Host != host || rule.HTTP == nil {
			continue
		}
		conditions, idle := conditionsOf(ingress.Annotations[annotationPredicate])
		for _, path := range rule.HTTP.Paths {
			switch {
			case idle:
			case ptr.Deref(path.PathType, "") == networkingv1.PathTypeExact:
				requests = append(requests, "at "+path.Path+conditions)
			default:
				requests = append(requests, below(path.Path)+conditions)
			}
		}
	}
	return slices.Compact(requests)
}

func groupRequests(group *rgv1.RouteGroup) []string {
	var requests []string
	for i := range min(len(group.Spec.Routes), model.MaxMatches) {
		route := &group.Spec.Routes[i]
		conditions, idle := conditionsOf(route.Predicates...)
		if idle {
			continue
		}
		path := below(route.PathSubtree)
		if route.Path != "" {
			path = "at " + route.Path
		}
		if route.PathRegexp != "" {
			path += " like " + route.PathRegexp
		}
		if len(route.Methods) == 0 {
			requests = append(requests, path+conditions)
		}
		for _, method := range route.Methods {
			requests = append(requests, strings.ToUpper(string(method))+" "+path+conditions)
		}
	}
	return requests
}

func below(path string) string { return "below " + strings.TrimSuffix(path, "/") }

// conditionsOf returns the predicates that tell one application's requests
// from another's, in one order. It also reports whether they have an empty segment.
func conditionsOf(expressions ...string) (conditions string, idle bool) {
	var kept []string
	for _, expression := range expressions {
		for _, predicate := range predicatesIn(expression) {
			switch predicate.name {
			case "TrafficSegment":
				idle = idle || predicate.first == predicate.second
			case "True", "Weight":
			default:
				kept = append(kept, " && "+predicate.name+"("+predicate.first+", "+predicate.second+")")
			}
		}
	}
	slices.Sort(kept)
	return strings.Join(kept, ""), idle
}
