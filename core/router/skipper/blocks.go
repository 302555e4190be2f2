package skipper

import (
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func blockHosts(routing *v1.Routing, kind model.Kind) []string {
	switch {
	case kind == KindIngress && routing.Ingress != nil:
		return routing.Ingress.Hosts
	case kind == KindRouteGroup && routing.RouteGroup != nil:
		return routing.RouteGroup.Hosts
	}
	return nil
}

func blockAnnotations(routing *v1.Routing, kind model.Kind) map[string]string {
	switch {
	case kind == KindIngress && routing.Ingress != nil:
		return routing.Ingress.Metadata.Annotations
	case kind == KindRouteGroup && routing.RouteGroup != nil:
		return routing.RouteGroup.Metadata.Annotations
	}
	return nil
}

// findRoute returns the Ingress or the RouteGroup of a name, or nil.
func findRoute(objects model.Objects, kind model.Kind, name string) model.Object {
	if kind == KindIngress {
		if live := model.Find[*networkingv1.Ingress](objects, name); live != nil {
			return live
		}
	} else if live := model.Find[*rgv1.RouteGroup](objects, name); live != nil {
		return live
	}
	return nil
}

func liveHosts(route model.Object) []string {
	var hosts []string
	switch route := route.(type) {
	case *networkingv1.Ingress:
		for _, rule := range route.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
	case *rgv1.RouteGroup:
		hosts = route.Spec.Hosts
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
		known := sorted(slices.Concat(blockHosts(other, KindIngress), blockHosts(other, KindRouteGroup)))
		for _, host := range hosts {
			if _, found := slices.BinarySearch(known, host); !found {
				return host
			}
		}
	}
	return ""
}

// samePaths compares the blocks of each kind that both have.
func samePaths(a, b *v1.Routing) bool {
	if a.Ingress != nil && b.Ingress != nil && !pathsOf(a.Ingress).same(pathsOf(b.Ingress)) {
		return false
	}
	return a.RouteGroup == nil || b.RouteGroup == nil ||
		slices.EqualFunc(a.RouteGroup.Routes, b.RouteGroup.Routes, samePath)
}

func samePath(a, b rgv1.RouteGroupRouteSpec) bool {
	return a.Path == b.Path && a.PathSubtree == b.PathSubtree && a.PathRegexp == b.PathRegexp
}

func sorted(hosts []string) []string {
	if slices.IsSorted(hosts) {
		return hosts
	}
	return slices.Sorted(slices.Values(hosts))
}

// annotatedTime returns the zero time for an annotation that is missing or mangled.
func annotatedTime(obj model.Object, key string) time.Time {
	if text, present := obj.GetAnnotations()[key]; present {
		if stamp, err := time.Parse(time.RFC3339, text); err == nil {
			return stamp
		}
	}
	return time.Time{}
}
