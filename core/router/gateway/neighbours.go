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
// parameters and age, in that order. The copy of a rule for a detour differs from it only by more headers.
// So it can overtake only a match that is the rule's equal up to the method. For gRPC the path is the service and
// the method, and the same holds.

// maxNeighbourMatches bounds the work of comparing the block's rules with them.
const maxNeighbourMatches = 10_000

// NeighbourHosts implements router.Router.
func (g Router) NeighbourHosts(routing *v1.Routing) []string {
	if block := g.Protocol.blockOf(routing); block != nil {
		return claimedHosts(block.ParentRefs, block.Hostnames)
	}
	return nil
}

func hostsOrEvery(hostnames []gwv1.Hostname) []string {
	if len(hostnames) == 0 {
		return []string{model.EveryHost}
	}
	return hostsOf(hostnames)
}

func (p Protocol) servedHosts(obj model.Object) []string {
	if route := p.view(obj); route != nil {
		return claimedHosts(route.Spec.ParentRefs, route.Spec.Hostnames)
	}
	return nil
}

// outline keeps of a foreign route what gives it precedence.
func outline(obj model.Object, identity metav1.ObjectMeta) model.Object {
	identity.CreationTimestamp = obj.GetCreationTimestamp()
	switch route := obj.(type) {
	case *gwv1.HTTPRoute:
		kept := &gwv1.HTTPRoute{ObjectMeta: identity}
		kept.Spec.ParentRefs, kept.Spec.Hostnames = route.Spec.ParentRefs, route.Spec.Hostnames
		kept.Spec.Rules = convertAll(route.Spec.Rules, func(rule *gwv1.HTTPRouteRule) gwv1.HTTPRouteRule {
			return gwv1.HTTPRouteRule{Matches: rule.Matches}
		})
		return kept
	case *gwv1.GRPCRoute:
		kept := &gwv1.GRPCRoute{ObjectMeta: identity}
		kept.Spec.ParentRefs, kept.Spec.Hostnames = route.Spec.ParentRefs, route.Spec.Hostnames
		kept.Spec.Rules = convertAll(route.Spec.Rules, func(rule *gwv1.GRPCRouteRule) gwv1.GRPCRouteRule {
			return gwv1.GRPCRouteRule{Matches: rule.Matches}
		})
		return kept
	}
	return nil
}

// checkNeighbours refuses detours if their copies of some rules would take requests from another application.
func (r *route) checkNeighbours(rules []gwv1.HTTPRouteRule, detours []detour, cause string) error {
	added := 0
	for i := range detours {
		added = max(added, len(detours[i].headers))
	}
	if added == 0 {
		return nil
	}
	own, count := precedencesOf(rules), 0
	for _, obj := range r.in.Neighbours {
		neighbour := r.view(obj)
		if neighbour == nil || !r.competesWith(neighbour) {
			continue
		}
		others := precedencesOf(neighbour.Spec.Rules)
		count += len(others)
		if count > maxNeighbourMatches {
			return fmt.Errorf("%s cannot be checked against the over %d matches that other %ss have "+
				"on the same host names: use a weight alone", cause, maxNeighbourMatches, r.kind())
		}
		older := r.live == nil || !r.live.CreationTimestamp.Before(&neighbour.CreationTimestamp)
		if overtakes(own, others, added, older) {
			return fmt.Errorf("%s would take requests from %s, which has the same host name and path and "+
				"precedes only by its headers, query parameters or age: give it a longer path, or use a weight alone",
				cause, r.in.NameOf(obj))
		}
	}
	return nil
}

// competesWith reports whether another route has one of the block's parents, and there the same callers.
// On a gateway those come by a host name. In a mesh, a route of another namespace has that namespace's alone.
func (r *route) competesWith(other *gwv1.HTTPRoute) bool {
	hosts, namespace := hostsOrEvery(r.block.Hostnames), r.in.StackSet.Namespace
	sharesHost := slices.ContainsFunc(hostsOrEvery(other.Spec.Hostnames), func(host string) bool {
		return slices.Contains(hosts, host)
	})
	for i := range r.block.ParentRefs {
		ours := parentOf(namespace, &r.block.ParentRefs[i])
		if ours.inMesh() && other.Namespace != namespace || !ours.inMesh() && !sharesHost {
			continue
		}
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
