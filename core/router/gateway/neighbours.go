package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A gateway picks among the routes of a parent by host name, path, method, number of headers, number of query
// parameters and age, in that order. The copy of a rule for a match differs from it only by more headers.
// So it can overtake only a match that is the rule's equal up to the method.

// maxNeighbourMatches bounds the work of comparing the block's rules with them.
const maxNeighbourMatches = 10_000

// NeighbourHosts implements router.Router.
func (Router) NeighbourHosts(routing *v1.Routing) []string {
	if routing.HTTPRoute == nil {
		return nil
	}
	return hostsOrEvery(routing.HTTPRoute.Hostnames)
}

func hostsOrEvery(hostnames []gwv1.Hostname) []string {
	if len(hostnames) == 0 {
		return []string{model.EveryHost}
	}
	return hostsOf(hostnames)
}

func servedHosts(route model.Object) []string {
	if route, is := route.(*gwv1.HTTPRoute); is {
		return hostsOrEvery(route.Spec.Hostnames)
	}
	return nil
}

// outline keeps of a foreign route what gives it precedence.
func outline(obj model.Object, identity metav1.ObjectMeta) model.Object {
	route, is := obj.(*gwv1.HTTPRoute)
	if !is {
		return nil
	}
	kept := &gwv1.HTTPRoute{ObjectMeta: identity}
	kept.CreationTimestamp = route.CreationTimestamp
	kept.Spec.ParentRefs, kept.Spec.Hostnames = route.Spec.ParentRefs, route.Spec.Hostnames
	for i := range route.Spec.Rules {
		kept.Spec.Rules = append(kept.Spec.Rules, gwv1.HTTPRouteRule{Matches: route.Spec.Rules[i].Matches})
	}
	return kept
}

// checkNeighbours refuses a match if the copies of some rules would take requests from another application.
func (r *route) checkNeighbours(rules []gwv1.HTTPRouteRule, asked []v1.Match) error {
	added := 0
	for i := range asked {
		added = max(added, len(asked[i].Headers))
	}
	if added == 0 {
		return nil
	}
	own, count := precedencesOf(rules), 0
	for _, obj := range r.in.Neighbours {
		neighbour, is := obj.(*gwv1.HTTPRoute)
		if !is || !r.competesWith(neighbour) {
			continue
		}
		others := precedencesOf(neighbour.Spec.Rules)
		count += len(others)
		if count > maxNeighbourMatches {
			return fmt.Errorf("match cannot be checked against the over %d matches that other HTTPRoutes have "+
				"on the same host names: use a weight", maxNeighbourMatches)
		}
		older := r.live == nil || !r.live.CreationTimestamp.Before(&neighbour.CreationTimestamp)
		if overtakes(own, others, added, older) {
			return fmt.Errorf("match would take requests from %s, which has the same host name and path and "+
				"precedes only by its headers, query parameters or age: give it a longer path, or use a weight",
				r.in.NameOf(neighbour))
		}
	}
	return nil
}

// competesWith reports whether another route has one of the block's host names, on one of its parents.
func (r *route) competesWith(other *gwv1.HTTPRoute) bool {
	hosts := hostsOrEvery(r.block.Hostnames)
	if !slices.ContainsFunc(servedHosts(other), func(host string) bool { return slices.Contains(hosts, host) }) {
		return false
	}
	for i := range r.block.ParentRefs {
		ours := parentOf(r.in.StackSet.Namespace, &r.block.ParentRefs[i])
		for j := range other.Spec.ParentRefs {
			if ours.overlaps(parentOf(other.Namespace, &other.Spec.ParentRefs[j])) {
				return true
			}
		}
	}
	return false
}

// overlaps reports whether two references may lead to one listener.
func (p parent) overlaps(other parent) bool {
	return p.kind == other.kind && p.namespace == other.namespace && p.name == other.name &&
		(p.section == "" || other.section == "" || p.section == other.section) &&
		(p.port == 0 || other.port == 0 || p.port == other.port)
}

// precedence is where a match stands among those of one host name.
type precedence struct {
	pathType            gwv1.PathMatchType
	path                string
	method              gwv1.HTTPMethod
	headers, parameters int
}

func precedencesOf(rules []gwv1.HTTPRouteRule) []precedence {
	var all []precedence
	for i := range rules {
		matches := rules[i].Matches
		if len(matches) == 0 {
			matches = []gwv1.HTTPRouteMatch{{}}
		}
		for _, match := range matches {
			path := ptr.Deref(match.Path, gwv1.HTTPPathMatch{})
			all = append(all, precedence{
				pathType:   ptr.Deref(path.Type, gwv1.PathMatchPathPrefix),
				path:       strings.TrimSuffix(ptr.Deref(path.Value, "/"), "/"),
				method:     ptr.Deref(match.Method, ""),
				headers:    len(match.Headers),
				parameters: len(match.QueryParams),
			})
		}
	}
	return all
}

// precedes takes two matches with one path and method. older decides a tie.
func (p precedence) precedes(other precedence, older bool) bool {
	order := cmp.Or(cmp.Compare(p.headers, other.headers), cmp.Compare(p.parameters, other.parameters))
	return order > 0 || order == 0 && older
}

// overtakes reports whether some added headers put one of the block's matches before one that precedes it now.
func overtakes(own, others []precedence, added int, othersAreOlder bool) bool {
	for _, other := range others {
		for _, original := range own {
			if other.pathType != original.pathType || other.path != original.path || other.method != original.method {
				continue
			}
			copied := original
			copied.headers += added
			if other.precedes(original, othersAreOlder) && !other.precedes(copied, othersAreOlder) {
				return true
			}
		}
	}
	return false
}
