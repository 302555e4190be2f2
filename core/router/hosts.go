package router

import (
	"slices"
	"strconv"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routeKinds are the kinds of object that Skipper reads routes from.
func routeKinds() [2]model.Kind { return [2]model.Kind{model.KindIngress, model.KindRouteGroup} }

func blockHosts(routing *v1.Routing, kind model.Kind) []string {
	switch {
	case kind == model.KindIngress && routing.Ingress != nil:
		return routing.Ingress.Hosts
	case kind == model.KindRouteGroup && routing.RouteGroup != nil:
		return routing.RouteGroup.Hosts
	case kind == model.KindHTTPRoute && routing.HTTPRoute != nil:
		hosts := make([]string, len(routing.HTTPRoute.Hostnames))
		for i, hostname := range routing.HTTPRoute.Hostnames {
			hosts[i] = string(hostname)
		}
		return hosts
	}
	return nil
}

// LiveHosts returns the hosts of a route of any kind.
func LiveHosts(route model.Object) []string {
	var hosts []string
	switch route := route.(type) {
	case *networkingv1.Ingress:
		for _, rule := range route.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
	case *rgv1.RouteGroup:
		hosts = route.Spec.Hosts
	case *gwv1.HTTPRoute:
		for _, host := range route.Spec.Hostnames {
			hosts = append(hosts, string(host))
		}
	}
	return hosts
}

// hostNotIn returns a host of one set of blocks that the other lacks, if any.
func hostNotIn(routing, other *v1.Routing) string {
	for _, kind := range routeKinds() {
		hosts := blockHosts(routing, kind)
		if slices.Equal(hosts, blockHosts(other, kind)) {
			continue
		}
		known := sorted(slices.Concat(blockHosts(other, model.KindIngress), blockHosts(other, model.KindRouteGroup)))
		for _, host := range hosts {
			if _, found := slices.BinarySearch(known, host); !found {
				return host
			}
		}
	}
	return ""
}

func samePaths(a, b *v1.Routing) bool {
	if a.Ingress != nil && b.Ingress != nil && a.Ingress.Path != b.Ingress.Path {
		return false
	}
	return a.RouteGroup == nil || b.RouteGroup == nil ||
		slices.EqualFunc(a.RouteGroup.Routes, b.RouteGroup.Routes, func(a, b rgv1.RouteGroupRouteSpec) bool {
			return a.Path == b.Path && a.PathSubtree == b.PathSubtree && a.PathRegexp == b.PathRegexp
		})
}

// warnOfDifferences reports requests that only some of the weighted Stacks have a route for.
func (r *segments) warnOfDifferences(b *change.Builder, weights traffic.Weights) {
	warn := func(format string, args ...any) {
		b.Warn(r.c.StackSet, v1.ReasonRoutesDiffer, change.EventFailedManageSegments, format, args...)
	}
	var first *model.Stack
	for i := range r.c.Stacks {
		s := &r.c.Stacks[i]
		if weights[i] == 0 || !r.reaches(i) {
			continue
		}
		if first == nil {
			first = s
			continue
		}
		for _, pair := range [2][2]*model.Stack{{first, s}, {s, first}} {
			if host := hostNotIn(&pair[0].Spec.Routing, &pair[1].Spec.Routing); host != "" {
				warn("%s serves the host %q and %s does not, so a share of its requests has no route: finish the switch, or add the host", pair[0].Name, host, pair[1].Name)
			}
		}
		if !samePaths(&first.Spec.Routing, &s.Spec.Routing) {
			warn("%s and %s serve different paths, so a share of some requests may have no route: finish the switch, or align the paths", first.Name, s.Name)
		}
	}
}

// losesRoutes reports whether ending the conversion would take a host's or a path's route away.
// Central objects follow the StackSet's spec, while segments have what is frozen in their Stacks.
func (t *Table) losesRoutes(b *change.Builder) bool {
	if modeOf(t.c) != modeSegments {
		return false
	}
	for i := range t.c.Stacks {
		s, routing := &t.c.Stacks[i], &t.c.StackSet.Spec.Routing
		lacking := "serves other paths"
		if host := hostNotIn(routing, &s.Spec.Routing); host != "" {
			lacking = "lacks the host " + strconv.Quote(host)
		} else if samePaths(routing, &s.Spec.Routing) {
			continue
		}
		if t.Shares[i].Weight > 0 {
			b.Warn(t.c.StackSet, v1.ReasonConversionHeld, change.EventFailedManageSegments,
				"the central routes stay, as %s has traffic but %s: switch to a new version, or give the Stack the StackSet's routing", s.Name, lacking)
			return true
		}
	}
	return false
}
