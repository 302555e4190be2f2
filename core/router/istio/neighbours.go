package istio

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// NeighbourHosts implements router.Router. Only gateways merge the routes of a host, and only public hosts are shared.
func (Router) NeighbourHosts(routing *v1.Routing) []string {
	if block := routing.VirtualService; block != nil && !inMesh(block.Gateways) {
		return indexed(block.Hosts)
	}
	return nil
}

// servedHosts implements model.KindInfo.Hosts.
func servedHosts(obj model.Object) []string {
	if route, is := obj.(*VirtualService); is {
		return indexed(route.Spec.Hosts)
	}
	return nil
}

func indexed(hosts []string) []string {
	return distinct(hosts, func(host string) string {
		if host == anyHost {
			return model.EveryHost
		}
		return host
	})
}

// matchesOn implements model.KindInfo.Matches. Sidecars follow one route of a host, so there two clash on any paths.
func matchesOn(obj model.Object, _ string) []model.RouteMatch {
	route, is := obj.(*VirtualService)
	if !is {
		return nil
	}
	var all []model.RouteMatch
	requests := requestsOf(rulesIn(route.Spec.HTTP))
	for _, gateway := range (naming{namespace: route.Namespace}).gateways(route.Spec.Gateways) {
		front := "Istio " + gateway
		if gateway == mesh {
			all = append(all, model.RouteMatch{Front: front})
			continue
		}
		for _, text := range requests[:min(len(requests), max(model.MaxMatches-len(all), 0))] {
			all = append(all, model.RouteMatch{Front: front, Requests: text})
		}
	}
	return all
}

// requestsOf spells each match, and all requests in one way however they are asked for.
func requestsOf(rules []v1.VirtualServiceRule) []string {
	var requests []string
	for i := range rules {
		if takesAll(rules[i].Match) {
			requests = append(requests, "")
			continue
		}
		for _, match := range rules[i].Match[:min(len(rules[i].Match), max(model.MaxMatches-len(requests), 0))] {
			requests = append(requests, string(change.Encode(match)))
		}
	}
	return requests
}

// outline keeps of a foreign route only where it is served.
func outline(obj model.Object, identity metav1.ObjectMeta) model.Object {
	route, is := obj.(*VirtualService)
	if !is || len(route.Spec.HTTP) == 0 {
		return nil
	}
	return &VirtualService{ObjectMeta: identity, Spec: Spec{Hosts: route.Spec.Hosts, Gateways: route.Spec.Gateways}}
}

// overtaken returns another application's route that the copies of some rules could take requests from, if any.
// A gateway joins the routes of a host in no set order, and puts last only the entries that take every request.
// The copy of such an entry tests a header, so it loses that place. Any other copy stands where its rule does.
func (r *route) overtaken(spec *Spec, rules []v1.VirtualServiceRule) model.Object {
	if !slices.ContainsFunc(rules, func(rule v1.VirtualServiceRule) bool { return takesAll(rule.Match) }) {
		return nil
	}
	ourHost := func(host string) bool { return slices.Contains(spec.Hosts, host) }
	ourGateway := func(gateway string) bool { return gateway != mesh && slices.Contains(spec.Gateways, gateway) }
	for _, obj := range r.in.Neighbours {
		other, is := obj.(*VirtualService)
		if is && slices.ContainsFunc(other.Spec.Hosts, ourHost) &&
			slices.ContainsFunc(naming{namespace: other.Namespace}.gateways(other.Spec.Gateways), ourGateway) {
			return other
		}
	}
	return nil
}
