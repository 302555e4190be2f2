package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// EditsAllStacks lets edits of the Ingress and RouteGroup blocks reach all Stacks.
func EditsAllStacks(set *v1.StackSet) { set.Spec.RouteEdits = v1.RouteEditsAllStacks }

// Covering returns a check, fit for Cluster.Always, that each request for a host and a path has a segment.
// The checker knows no hosts or paths.
func Covering(host, path string) func(*Cluster) error {
	return func(c *Cluster) error {
		var segments []traffic.Segment
		for _, obj := range c.objects {
			if strings.HasSuffix(obj.GetName(), skipper.SegmentSuffix) {
				segment, _ := skipper.ParseSegment(predicateFor(obj, host, path))
				segments = append(segments, segment)
			}
		}
		slices.SortFunc(segments, func(a, b traffic.Segment) int { return cmp.Compare(a.Lo, b.Lo) })
		var reach traffic.Weight
		for _, segment := range segments {
			if segment.Lo <= reach {
				reach = max(reach, segment.Hi)
			}
		}
		if reach < traffic.Total {
			return fmt.Errorf("%s%s has no route from %v%% on", host, path, reach)
		}
		return nil
	}
}

// predicateFor returns the predicates of an object's route for a host and a path, as it is written, or "" without one.
func predicateFor(obj model.Object, host, path string) string {
	switch obj := obj.(type) {
	case *networkingv1.Ingress:
		hasPath := func(served networkingv1.HTTPIngressPath) bool { return served.Path == path }
		for _, rule := range obj.Spec.Rules {
			if rule.Host == host && slices.ContainsFunc(rule.HTTP.Paths, hasPath) {
				return obj.Annotations["zalando.org/skipper-predicate"]
			}
		}
	case *rgv1.RouteGroup:
		for i := range obj.Spec.Routes {
			if route := &obj.Spec.Routes[i]; route.PathSubtree == path && slices.Contains(obj.Spec.Hosts, host) {
				return strings.Join(route.Predicates, " && ")
			}
		}
	}
	return ""
}
