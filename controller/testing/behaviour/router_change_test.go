package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// otherRouters returns each way to route without Skipper.
func otherRouters() map[string]sim.Option {
	viaGRPC := func(set *v1.StackSet) {
		sim.Unrouted(set)
		spec(`grpcRoute: {parentRefs: [{name: public}], hostnames: [app.example.org], backendPort: 80}`)(set)
	}
	return map[string]sim.Option{
		"httpRoute":       sim.ViaGateway,
		"externalIngress": sim.ViaExternal,
		"grpcRoute":       viaGRPC,
		"virtualService":  sim.ViaIstio,
		"service":         sim.ViaService,
		"pod counts":      sim.ViaPodCounts,
	}
}

// alone also drops the one router that is no block of the routing.
func alone(via sim.Option) sim.Option {
	return func(set *v1.StackSet) {
		set.Spec.Service = nil
		via(set)
	}
}

func TestAChangeOfRouterWithANewVersionLeavesNoShareUnrouted(t *testing.T) {
	bySkipper := map[model.Kind]sim.Option{skipper.KindIngress: sim.ViaIngress, skipper.KindRouteGroup: sim.ViaRouteGroup}
	switchOver := func(f *fixture, to sim.Option) {
		f.change(alone(to), sim.Version("v2"))
		f.wantCovered(appHost, "/")
		f.Always = sim.Covering(appHost, "/")
		f.change(sim.Traffic(sim.Split{"v1": 60, "v2": 40}))
		f.wantSegments("0.00, 0.60", "0.60, 1.00")
		f.change(sim.Traffic(sim.Split{"v2": 100}))
		f.wantSegments("0.00, 0.00", "0.00, 1.00")
		f.Always = nil
		f.wait(time.Hour)
		f.wantWeights(sim.Split{"v2": 100})
		f.wantSizes(sizes{"v1": 0})
		f.wantHealthy(f.set())
	}
	for kind, via := range bySkipper {
		for name, other := range otherRouters() {
			t.Run(fmt.Sprint(kind, " to ", name), func(t *testing.T) {
				f := deploy(t, via)
				switchOver(f, other)
				f.wantExists(kind, "app-v2-traffic-segment", false)
			})
			t.Run(fmt.Sprint(name, " to ", kind), func(t *testing.T) {
				f := deploy(t, other)
				switchOver(f, via)
				f.wantCovered(appHost, "/")
				f.wantExists(kind, "app-v1", false)
			})
			t.Run(fmt.Sprint("a central ", kind, " to ", name), func(t *testing.T) {
				f := deploy(t, via, inCentralMode)
				f.change(other, sim.Version("v2"), sim.Traffic(sim.Split{"v1": 60, "v2": 40}))
				f.wantWeights(sim.Split{"v1": 60, "v2": 40})
				switch route := f.All().Get(kind, "app").(type) {
				case *networkingv1.Ingress:
					wantEqual(t, "the port of v2", route.Spec.Rules[0].HTTP.Paths[1].Backend.Service.Port.Number, 80)
				case *rgv1.RouteGroup:
					wantEqual(t, "the port of v2", route.Spec.Backends[1].ServicePort, 80)
				default:
					wantEqual(t, "the router for which the route has gone at once", name, "externalIngress")
				}
			})
		}
		for otherKind, other := range bySkipper {
			if otherKind != kind {
				t.Run(fmt.Sprint(kind, " to ", otherKind), func(t *testing.T) {
					f := deploy(t, via)
					f.change(other, sim.Version("v2"))
					f.Always = sim.Covering(appHost, "/")
					for _, split := range []sim.Split{{"v1": 60, "v2": 40}, {"v2": 100}} {
						f.change(sim.Traffic(split))
						f.wait(time.Minute)
						f.wantWeights(split)
					}
				})
			}
		}
	}
}

func TestALentSegmentHasTheServingRoutesAndItsStacksPort(t *testing.T) {
	f := deploy(t, twoPorts, withIngressFilter("a()"))
	f.change(sim.Version("v2"), moreRoutes)
	f.change(sim.ViaGateway, httpRoute(`backendPort: 81`), sim.Version("v3"), sim.Traffic(sim.Split{"v3": 100}))
	f.wantIngress("app-v3-traffic-segment", "- [] app.example.org [/:I>app-v3]")
	lent := get[*networkingv1.Ingress](f, "app-v3-traffic-segment")
	wantEqual(t, "the filter", lent.Annotations[keyFilter], "a()")
	wantEqual(t, "the port", lent.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port.Number, 81)
}

func TestSegmentsStayAsTheyAreBesideAStackThatLacksTheirPort(t *testing.T) {
	f := deploy(t)
	f.change(sim.Unrouted, spec(`service: {}`), sim.Version("v2"),
		template(`service: {ports: [{name: other, port: 81, targetPort: 80}]}`), sim.Traffic(sim.Split{"v2": 100}))
	f.wantSegments("0.00, 1.00")
	f.wantExists(skipper.KindIngress, "app-v2-traffic-segment", false)
}
