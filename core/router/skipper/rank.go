package skipper

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// Skipper looks a request up in two stages. Routes with a Path or a PathSubtree hang in a tree, where the most specific
// path wins whatever the weights, and all other routes come after those. Only among the routes of one place does the
// rank decide: a point for each predicate, plus any Weight.

// pathMode is what Skipper makes of an Ingress's path whose type is ImplementationSpecific.
type pathMode string

const (
	pathsAsPrefixPatterns pathMode = "kubernetes-ingress"
	pathsAsPatterns       pathMode = "path-regexp"
	pathsAsSubtrees       pathMode = "path-prefix"
)

// maxWeight keeps a sum of weights from overflowing. It is far above any that the controller gives.
const maxWeight = 1 << 20

// rankedRoute is what decides whether one of Skipper's routes takes a request from another on the same host.
type rankedRoute struct {
	// place is the route's place in the tree, or empty.
	place string
	rank  int
	// prefix is how each path that the route matches begins, and methods are those it matches, as far as either is known.
	prefix  string
	methods []string
	// idle means that the route has an empty segment.
	idle bool
}

// mayOverlap takes two routes of one place, and is false only if no request can match both.
func (r *rankedRoute) mayOverlap(other *rankedRoute) bool {
	shared := func(method string) bool { return slices.Contains(other.methods, method) }
	if len(r.methods) > 0 && len(other.methods) > 0 && !slices.ContainsFunc(r.methods, shared) {
		return false
	}
	return strings.HasPrefix(r.prefix, other.prefix) || strings.HasPrefix(other.prefix, r.prefix)
}

// hangAt gives one place to all spellings of a path, and to the wildcard that takes all below it.
func (r *rankedRoute) hangAt(path string) {
	path, _, _ = strings.Cut(path, "/*")
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i] = ":"
		}
	}
	r.place = "/" + strings.Join(segments, "/")
}

// addPattern learns a prefix only from a pattern that is nothing else, so that no pattern has to be compiled.
func (r *rankedRoute) addPattern(pattern string) {
	r.rank++
	if literal, anchored := strings.CutPrefix(pattern, "^"); anchored && regexp.QuoteMeta(literal) == literal {
		r.prefix = literal
	}
}

func (r *rankedRoute) addPredicates(predicates []call) {
	for _, predicate := range predicates {
		text := strings.Trim(predicate.first, "\"`")
		switch predicate.name {
		case "Path", "PathSubtree":
			r.hangAt(text)
		case "Weight":
			weight, _ := strconv.ParseFloat(text, 64) // Skipper drops a route with anything else.
			r.rank += int(min(max(weight, -maxWeight), maxWeight))
		case "TrafficSegment":
			r.idle = r.idle || predicate.first == predicate.second
		case "Method":
			r.rank++
			r.methods = []string{strings.ToUpper(text)}
		default:
			r.rank++
		}
	}
}

// ingressRanks ranks the routes of one Ingress.
type ingressRanks struct {
	mode pathMode
	// annotated has what the annotations give to each route of a path: to the custom ones, and to the path's own.
	annotated []rankedRoute
}

// rankIngress takes the mode that Skipper's flag sets for Ingresses that name none.
func rankIngress(annotations map[string]string, flagged pathMode) ingressRanks {
	ranks := ingressRanks{mode: pathMode(annotations[annotationPathMode])}
	if !slices.Contains([]pathMode{pathsAsPrefixPatterns, pathsAsPatterns, pathsAsSubtrees}, ranks.mode) {
		ranks.mode = flagged
	}
	ofCustomRoutes := predicatesOfRoutes(annotations[annotationRoutes])
	for _, predicates := range append(ofCustomRoutes, predicatesIn(annotations[annotationPredicate])) {
		var route rankedRoute
		route.addPredicates(predicates)
		ranks.annotated = append(ranks.annotated, route)
	}
	return ranks
}

// ofPath returns the routes of one path, in a rule that names a host.
func (r ingressRanks) ofPath(path networkingv1.HTTPIngressPath) []rankedRoute {
	pathType := ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific)
	base := rankedRoute{rank: 1}
	switch {
	case path.Path == "":
	case pathType != networkingv1.PathTypeImplementationSpecific || r.mode == pathsAsSubtrees:
		base.hangAt(path.Path)
	case r.mode == pathsAsPatterns:
		base.addPattern(path.Path)
	default:
		base.addPattern("^" + path.Path)
	}
	routes := slices.Clone(r.annotated)
	for i := range routes {
		route := &routes[i]
		route.rank += base.rank
		route.place, route.prefix = cmp.Or(route.place, base.place), base.prefix
	}
	return routes
}

// rankGroup returns the routes of a RouteGroup that names a host.
func rankGroup(specs []rgv1.RouteGroupRouteSpec) []rankedRoute {
	routes := make([]rankedRoute, len(specs))
	for i := range specs {
		spec, route := &specs[i], &routes[i]
		route.rank = 1
		if path := spec.Path + spec.PathSubtree; path != "" {
			route.hangAt(path)
		}
		if spec.PathRegexp != "" {
			route.addPattern(spec.PathRegexp)
		}
		for _, method := range spec.Methods {
			route.methods = append(route.methods, strings.ToUpper(string(method)))
		}
		route.rank += min(len(spec.Methods), 1)
		for _, predicate := range spec.Predicates {
			route.addPredicates(predicatesIn(predicate))
		}
	}
	return routes
}

// rankOnHosts returns those routes of an Ingress or a RouteGroup that serve any of some sorted hosts.
// It stops once it has more than maxNeighbourRoutes.
func rankOnHosts(obj model.Object, hosts []string, flagged pathMode) []rankedRoute {
	shared := func(host string) bool {
		_, found := slices.BinarySearch(hosts, host)
		return found
	}
	switch obj := obj.(type) {
	case *networkingv1.Ingress:
		return rankIngress(obj.Annotations, flagged).ofRules(obj.Spec.Rules, shared)
	case *rgv1.RouteGroup:
		if len(obj.Spec.Hosts) == 0 || slices.ContainsFunc(obj.Spec.Hosts, shared) {
			return lessHostIf(len(obj.Spec.Hosts) == 0, rankGroup(obj.Spec.Routes))
		}
	}
	return nil
}

func (r ingressRanks) ofRules(rules []networkingv1.IngressRule, shared func(host string) bool) []rankedRoute {
	var routes []rankedRoute
	for _, rule := range rules {
		if rule.HTTP == nil || rule.Host != "" && !shared(rule.Host) {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			routes = append(routes, lessHostIf(rule.Host == "", r.ofPath(path))...)
			if len(routes) > maxNeighbourRoutes {
				return routes
			}
		}
	}
	return routes
}

// lessHostIf takes the point for the host from routes that serve every host.
func lessHostIf(everyHost bool, routes []rankedRoute) []rankedRoute {
	if everyHost {
		for i := range routes {
			routes[i].rank--
		}
	}
	return routes
}
