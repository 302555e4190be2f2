package router_test

import (
	"slices"
	"strings"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/router/external"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/istio"
	"github.com/stackshift-io/stackshift/core/router/sharedservice"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/router/workers"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// sample is one way to use a router, with a stand-in for its proxy that shares no code with it.
type sample struct {
	name   string
	router router.Router
	// ask sets the routing blocks of a StackSet.
	ask sim.Option
	// sends reports whether an object makes the proxy send some request to a Stack.
	sends func(obj model.Object, stack string) bool
	// selects takes its place for a router that works on pods, and so needs all objects to tell.
	selects func(c *sim.Cluster, stack string) bool
	// acknowledge, if set, writes the proxy's answer to an object. Until then the proxy follows the earlier version.
	acknowledge func(c *sim.Cluster, obj model.Object)
}

func samples() []sample {
	return []sample{
		skipperSample("segments in Ingresses", "true", sim.ViaIngress),
		skipperSample("segments in RouteGroups", "true", sim.ViaRouteGroup),
		skipperSample("segments in both", "true", sim.ViaBoth),
		skipperSample("a central Ingress", "central", sim.ViaIngress),
		skipperSample("a central RouteGroup", "central", sim.ViaRouteGroup),
		skipperSample("both central", "central", sim.ViaBoth),
		{name: "gateway", router: gateway.Router{}, ask: sim.ViaGateway, sends: gatewaySends, acknowledge: gatewayAccepts},
		{
			name: "gRPC", router: gateway.Router{Protocol: gateway.GRPC}, ask: sim.ViaGRPC,
			sends: grpcSends, acknowledge: grpcAccepts,
		},
		{name: "istio", router: istio.Router{}, ask: sim.ViaIstio, sends: istioSends},
		{name: "pod counts", router: sharedservice.Router{}, ask: sim.ViaPodCounts, selects: serviceSelects},
		{name: "workers", router: workers.Router{}, ask: sim.AsWorkers, sends: statusSends},
		{name: "external", router: external.Router{}, ask: sim.ViaExternal, sends: statusSends},
	}
}

func skipperSample(name, mode string, blocks sim.Option) sample {
	ask := func(set *v1.StackSet) {
		blocks(set)
		sim.Annotated(v1.AnnotationTrafficSegments, mode)(set)
	}
	return sample{name: name, router: skipper.Router{}, ask: ask, sends: skipperSends}
}

func skipperSends(obj model.Object, stack string) bool {
	const nothing = "TrafficSegment(0.00, 0.00)"
	switch route := obj.(type) {
	case *networkingv1.Ingress:
		toStack := func(path networkingv1.HTTPIngressPath) bool { return path.Backend.Service.Name == stack }
		return len(route.Spec.Rules) > 0 && slices.ContainsFunc(route.Spec.Rules[0].HTTP.Paths, toStack) &&
			!strings.Contains(route.Annotations["zalando.org/skipper-predicate"], nothing)
	case *rgv1.RouteGroup:
		toStack := func(backend rgv1.RouteGroupBackendReference) bool { return backend.BackendName == stack }
		return slices.ContainsFunc(route.Spec.DefaultBackends, toStack) &&
			!slices.Contains(route.Spec.Routes[0].Predicates, nothing)
	}
	return false
}

func gatewaySends(obj model.Object, stack string) bool {
	route, is := obj.(*gwv1.HTTPRoute)
	if !is {
		return false
	}
	toStack := func(backend gwv1.HTTPBackendRef) bool { return string(backend.Name) == stack }
	mirrors := func(filter gwv1.HTTPRouteFilter) bool {
		return filter.RequestMirror != nil && string(filter.RequestMirror.BackendRef.Name) == stack
	}
	return slices.ContainsFunc(route.Spec.Rules, func(rule gwv1.HTTPRouteRule) bool {
		return slices.ContainsFunc(rule.BackendRefs, toStack) || slices.ContainsFunc(rule.Filters, mirrors)
	})
}

func grpcSends(obj model.Object, stack string) bool {
	route, is := obj.(*gwv1.GRPCRoute)
	if !is {
		return false
	}
	toStack := func(backend gwv1.GRPCBackendRef) bool { return string(backend.Name) == stack }
	mirrors := func(filter gwv1.GRPCRouteFilter) bool {
		return filter.RequestMirror != nil && string(filter.RequestMirror.BackendRef.Name) == stack
	}
	return slices.ContainsFunc(route.Spec.Rules, func(rule gwv1.GRPCRouteRule) bool {
		return slices.ContainsFunc(rule.BackendRefs, toStack) || slices.ContainsFunc(rule.Filters, mirrors)
	})
}

func gatewayAccepts(c *sim.Cluster, obj model.Object) {
	if _, is := obj.(*gwv1.HTTPRoute); is {
		sim.Edit(c, obj.GetName(), func(route *gwv1.HTTPRoute) {
			accept(&route.Status.RouteStatus, route.Spec.ParentRefs, route.Generation, c.Now)
		})
	}
}

func grpcAccepts(c *sim.Cluster, obj model.Object) {
	if _, is := obj.(*gwv1.GRPCRoute); is {
		sim.Edit(c, obj.GetName(), func(route *gwv1.GRPCRoute) {
			accept(&route.Status.RouteStatus, route.Spec.ParentRefs, route.Generation, c.Now)
		})
	}
}

func accept(status *gwv1.RouteStatus, parents []gwv1.ParentReference, generation int64, now time.Time) {
	if len(parents) == 0 {
		return
	}
	if status.Parents == nil {
		status.Parents = []gwv1.RouteParentStatus{{ParentRef: parents[0]}}
	}
	for _, kind := range []string{"Accepted", "ResolvedRefs"} {
		meta.SetStatusCondition(&status.Parents[0].Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionTrue,
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		})
	}
}

func statusSends(obj model.Object, stack string) bool {
	set, is := obj.(*v1.StackSet)
	return is && slices.ContainsFunc(set.Status.Traffic, func(entry v1.ActualTraffic) bool {
		return entry.ServiceName == stack && entry.Weight > 0
	})
}

func serviceSelects(c *sim.Cluster, stack string) bool {
	return sim.Get[*corev1.Service](c, sim.App) != nil && c.Behind(sim.App)[strings.TrimPrefix(stack, sim.App+"-")] > 0
}

func istioSends(obj model.Object, stack string) bool {
	return model.KindOf(obj) == istio.KindVirtualService &&
		strings.Contains(string(change.Encode(obj)), `"host":"`+stack+`.`)
}
