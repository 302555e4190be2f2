package skipper

import (
	"fmt"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A copy must outrank its original, and ranks are whole numbers. So no copy can stay below a route of another
// application that leads the original by one point, and a step that would overtake such a route is refused.

const (
	// safeLead is more than a tap, a match or a pin gains by its weight and its predicates.
	// The shadow gains more, but takes only the requests that the tap has copied.
	safeLead = 100
	// maxNeighbourRoutes bounds the work of comparing a Stack's routes with them.
	maxNeighbourRoutes = 10_000
)

// NeighbourHosts implements router.Router.
func (Router) NeighbourHosts(routing *v1.Routing) []string {
	if !hasBlock(routing) {
		return nil
	}
	return slices.Concat(blockHosts(routing, KindIngress), blockHosts(routing, KindRouteGroup), []string{model.EveryHost})
}

// servedHosts needs no case for an Ingress's rule without a host, whose empty one is model.EveryHost.
func servedHosts(route model.Object) []string {
	if group, is := route.(*rgv1.RouteGroup); is && len(group.Spec.Hosts) == 0 {
		return []string{model.EveryHost}
	}
	return liveHosts(route)
}

// outline keeps of a foreign route what ranks it.
func outline(route model.Object, identity metav1.ObjectMeta) model.Object {
	switch route := route.(type) {
	case *networkingv1.Ingress:
		for _, key := range [...]string{annotationPredicate, annotationRoutes, annotationPathMode} {
			if value, present := route.Annotations[key]; present {
				metav1.SetMetaDataAnnotation(&identity, key, value)
			}
		}
		return &networkingv1.Ingress{ObjectMeta: identity, Spec: networkingv1.IngressSpec{Rules: route.Spec.Rules}}
	case *rgv1.RouteGroup:
		routes := slices.Clone(route.Spec.Routes)
		for i := range routes {
			routes[i].Filters, routes[i].Backends = nil, nil
		}
		return &rgv1.RouteGroup{ObjectMeta: identity, Spec: rgv1.RouteGroupSpec{Hosts: route.Spec.Hosts, Routes: routes}}
	}
	return nil
}

// checkNeighbours refuses to copy a Stack's routes if the copies would take requests from another application.
func (r *routes) checkNeighbours(asked router.MatchAndMirror, s *model.Stack) error {
	if err := r.outranking(s); err != nil {
		return fmt.Errorf("%s %w", asked.Subject(), err)
	}
	return nil
}

// outranking gives that refusal without its subject.
func (r *routes) outranking(s *model.Stack) error {
	if len(r.in.Neighbours) == 0 {
		return nil
	}
	err, known := r.outranked[s]
	if known {
		return err
	}
	// Skipper's flag for the mode cannot be seen from here, so both of its usual values are tried.
	for _, flagged := range [...]pathMode{pathsAsPrefixPatterns, pathsAsSubtrees} {
		for _, kind := range routeKinds() {
			if err == nil {
				err = r.findOutranked(s, kind, flagged)
			}
		}
	}
	if r.outranked == nil {
		r.outranked = map[*model.Stack]error{}
	}
	r.outranked[s] = err
	return err
}

func (r *routes) findOutranked(s *model.Stack, kind model.Kind, flagged pathMode) error {
	hosts := sorted(blockHosts(s.Routing(), kind))
	if hosts == nil || r.in.Off(kind) != "" {
		return nil
	}
	own := r.rankOwn(s, kind, flagged)
	count := 0
	for _, neighbour := range r.in.Neighbours {
		if isCopy(neighbour) {
			continue // It stands for its original, which is here too.
		}
		others := rankOnHosts(neighbour, hosts, flagged)
		count += len(others)
		if count > maxNeighbourRoutes {
			return fmt.Errorf("cannot be checked against the over %d routes that other applications have "+
				"on the hosts of %s: use a weight alone", maxNeighbourRoutes, s.Name)
		}
		if overtakes(own, others) {
			return fmt.Errorf("would take requests from %s, which shares a host with %s and "+
				"outranks it only narrowly: give that route the predicate Weight(%d), or a pathSubtree or Prefix path "+
				"of its own, or use a weight alone",
				r.in.NameOf(neighbour), s.Name, safeLead)
		}
	}
	return nil
}

func (r *routes) rankOwn(s *model.Stack, kind model.Kind, flagged pathMode) []rankedRoute {
	if kind == KindRouteGroup {
		return rankGroup(s.Routing().RouteGroup.Routes)
	}
	ranks, paths := rankIngress(r.effectiveAnnotations(s, kind), flagged), pathsOf(s.Routing().Ingress)
	var routes []rankedRoute
	for _, path := range paths {
		routes = append(routes, ranks.ofPath(networkingv1.HTTPIngressPath{Path: path.Path, PathType: &path.PathType})...)
	}
	return routes
}

// overtakes reports whether a copy of one of some routes would win a request that one of the others wins now.
func overtakes(own, others []rankedRoute) bool {
	for i := range others {
		other := &others[i]
		for j := range own {
			lead := other.rank - own[j].rank
			if lead > 0 && lead < safeLead && !other.idle && other.place == own[j].place && other.mayOverlap(&own[j]) {
				return true
			}
		}
	}
	return false
}

// isCopy reports whether an object is some Stack's for a match, a mirror or a sticky release.
func isCopy(route model.Object) bool {
	return slices.ContainsFunc(route.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		purpose, ofOwner := strings.CutPrefix(route.GetName(), owner.Name+copyInfix)
		return ofOwner && model.Kind(owner.Kind) == model.KindStack && isPurposeOfCopy(purpose)
	})
}
