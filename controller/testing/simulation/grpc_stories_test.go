package simulation

import (
	"strings"
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/router/gateway"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	byGRPC      = router{name: "gRPC", routing: []Option{ViaGRPC}, mirror: 10}
	onBothKinds = router{name: "both kinds", routing: []Option{ViaGateway, AlsoViaGRPC}, mirror: 10}
)

// grpcStories holds those that only a GRPCRoute has. It shares its planning with an HTTPRoute, so
// a sampled run adds just the releases and switches of all routers' stories, and any other run adds all.
func grpcStories(sampled bool) map[string]story {
	type sizes = map[string]int32
	all := byGRPC.stories()
	if sampled {
		all = byGRPC.releaseStories()
		all["switches"] = byGRPC.switches()
	}
	rest := idle().then(2 * time.Minute)
	move := edit(ViaGRPC)
	move.Interruptible = true

	all["a canary on both kinds of route"] = onBothKinds.releaseStories()["a canary"]
	all["a move from an HTTPRoute"] = story{
		Scenario{byGateway.create(), edit(Version("v2")), finally(Split{"v1": 50, "v2": 50})},
		Scenario{
			move, finally(Split{"v2": 100}).then(time.Minute),
			rest.serving(Split{"v2": 100}).without(gateway.KindHTTPRoute, App).with(gateway.KindGRPCRoute, App),
		},
	}
	all["a silent gateway holds a drain"] = story{
		Scenario{byGRPC.create(Lifecycle(0, 5)), gatewayIs(Gateway{Silent: true})},
		Scenario{
			edit(Version("v2"), Traffic(Split{"v2": 100})).then(10*time.Minute).
				sized(sizes{"v1": 2}).
				saying(v1.ReasonRouteUnacknowledged, "has yet to acknowledge GRPCRoute app"),
			edit(Version("v3"), Traffic(Split{"v3": 100})).then(10 * time.Minute).sized(sizes{"v1": 2, "v2": 2}),
			gatewayIs(Gateway{}).then(time.Minute),
			rest.serving(Split{"v3": 100}).sized(sizes{"v1": 0, "v2": 0}),
		},
	}
	return all
}

func TestSpoiledGRPCRoutesAreCaught(t *testing.T) {
	for want, test := range map[string]struct {
		story story
		spoil func(*gwv1.GRPCRoute)
	}{
		"NoGap": {byGRPC.switches(), func(route *gwv1.GRPCRoute) { route.Spec.Rules[0].BackendRefs[0].Name = "missing" }},
		"CapacityGate": {byGRPC.trafficStories()["a version that never starts"], func(route *gwv1.GRPCRoute) {
			route.Spec.Rules[0].BackendRefs[0].Name = "app-v2"
		}},
		"which a gateway may still send requests to": {
			grpcStories(true)["a silent gateway holds a drain"],
			func(route *gwv1.GRPCRoute) { delete(route.Annotations, v1.AnnotationEarlierBackends) },
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(test.story.stage); err != nil {
				t.Fatal(err)
			}
			s.Admit = spoiling(func(route *gwv1.GRPCRoute) {
				if route.Name == App {
					test.spoil(route)
				}
			})
			if err := s.Play(test.story.plot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}
