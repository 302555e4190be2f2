package gateway

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// matchesOn implements model.KindInfo.Matches. A route has the same rules on all its hosts.
// The listeners of a gateway are not told apart, as a route that names none is on all of them.
func (p Protocol) matchesOn(obj model.Object, host string) []model.RouteMatch {
	route := p.view(obj)
	if route == nil {
		return nil
	}
	onGateways := slices.Contains(hostsOrEvery(route.Spec.Hostnames), host)
	var all []model.RouteMatch
	requests := requestsOf(route.Spec.Rules)
	for i := range route.Spec.ParentRefs {
		to := parentOf(route.Namespace, &route.Spec.ParentRefs[i])
		front := string(to.kind) + " " + string(to.namespace) + "/" + string(to.name)
		switch {
		case to.inMesh() && string(to.name) == host:
			front += " for " + route.Namespace // A route from another namespace serves only the callers there.
		case to.inMesh() || !onGateways:
			continue
		}
		for _, text := range requests[:min(len(requests), model.MaxMatches-len(all))] {
			all = append(all, model.RouteMatch{Front: front, Requests: text})
		}
	}
	return all
}

// requestsOf spells each match with its path in full, so that a default that is left out makes no difference.
func requestsOf(rules []gwv1.HTTPRouteRule) []string {
	var requests []string
	for i := range rules {
		matches := rules[i].Matches
		if len(matches) == 0 {
			matches = []gwv1.HTTPRouteMatch{{}}
		}
		for _, match := range matches[:min(len(matches), model.MaxMatches-len(requests))] {
			path := ptr.Deref(match.Path, gwv1.HTTPPathMatch{})
			pathType, value := ptr.Deref(path.Type, gwv1.PathMatchPathPrefix), ptr.Deref(path.Value, "/")
			if pathType == gwv1.PathMatchPathPrefix {
				value = strings.TrimSuffix(value, "/")
			}
			match.Path = &gwv1.HTTPPathMatch{Type: &pathType, Value: &value}
			requests = append(requests, string(change.Encode(match)))
		}
	}
	return requests
}
