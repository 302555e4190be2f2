package simulation

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/istio"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var byIstio = router{"istio", []Option{ViaIstio}, 10}

func istioStories() map[string]story {
	type sizes = map[string]int32
	const segment = "app-v1" + skipper.SegmentSuffix
	ship, halves, rest := edit(Version("v2")), finally(Split{"v1": 50, "v2": 50}), idle().then(2*time.Minute)
	sticky := func(set *v1.StackSet) { set.Spec.Release.Sticky = &v1.Sticky{} }
	steps := Releasing(
		v1.Step{Weight: Percent(25), Match: betaTesters(), Mirror: 10, Approve: true},
		v1.Step{Weight: Percent(50), Approve: true})
	return map[string]story{
		"a sticky release with the Service as its host": {
			Scenario{byIstio.create(WithService, Replicas(4), steps, sticky)},
			Scenario{
				ship.in(v1.PhasePaused).serving(Split{"v1": 75, "v2": 25}),
				command(release.Approve, "v2").serving(Split{"v1": 50, "v2": 50}),
				command(release.Abort, "v2").then(time.Minute).serving(Split{"v1": 100}).sized(sizes{"v2": 0}),
			},
		},
		"a move to Istio": {Scenario{create(), ship, halves}, Scenario{
			edit(ViaIstio).then(time.Minute),
			rest.serving(Split{"v1": 50, "v2": 50}).without(skipper.KindIngress, segment),
		}},
		"a move from Istio to a gateway": {Scenario{byIstio.create(), ship, halves}, Scenario{
			edit(ViaGateway, Traffic(Split{"v2": 100})).then(time.Minute),
			rest.serving(Split{"v2": 100}).without(istio.KindVirtualService, App),
		}},
		"the VirtualService is deleted": {Scenario{byIstio.create(), ship, halves}, Scenario{
			do(func(s *Simulation) { s.Delete(istio.KindVirtualService, App) }).
				with(istio.KindVirtualService, App).serving(Split{"v1": 50, "v2": 50}),
		}},
	}
}

// TestSpoiledVirtualServicesAreCaught shows that the stories reach each check of Istio's rules.
func TestSpoiledVirtualServicesAreCaught(t *testing.T) {
	sticky := istioStories()["a sticky release with the Service as its host"]
	life := byIstio.trafficStories()["a life from creation to removal"]
	lastTargets := func(spoil func(*istio.Target)) func(*istio.VirtualService) {
		return func(route *istio.VirtualService) { spoil(&route.Spec.HTTP[len(route.Spec.HTTP)-1].Route[0]) }
	}
	for want, test := range map[string]struct {
		story story
		spoil func(*istio.VirtualService)
		// hasty gives the daemon too short a push time.
		hasty bool
	}{
		"would be refused": {story: sticky, spoil: func(route *istio.VirtualService) { route.Spec.HTTP[0].Timeout = "0s" }},
		"puts an entry for all requests before others": {story: sticky, spoil: func(route *istio.VirtualService) {
			if len(route.Spec.HTTP[0].Match) > 0 {
				slices.Reverse(route.Spec.HTTP)
			}
		}},
		"which does not pin": {story: sticky, spoil: lastTargets(func(target *istio.Target) {
			if add := target.Headers.Response.Add; add != nil {
				add["set-cookie"] = "app-version=other"
			}
		})},
		"OwnCallers": {story: life, spoil: func(route *istio.VirtualService) { route.Spec.Hosts = []string{"app.default"} }},
		"which is no Service": {story: byIstio.switches(), spoil: lastTargets(func(target *istio.Target) {
			target.Destination.Host = "app-v1.default"
		})},
		"CapacityGate": {
			story: story{Scenario{byIstio.create(), leaveReady("v2", 0), edit(Version("v2"))}, Scenario{edit(
				func(set *v1.StackSet) { set.Spec.VirtualService.Hosts = []string{"other"} },
			)}},
			// A lone destination gets everything, even at weight 0.
			spoil: lastTargets(func(target *istio.Target) { target.Destination.Host, target.Weight = "app-v2", 0 }),
		},
		"names the Service app-v1": {story: life, hasty: true},
		"counts a step as routed":  {story: sticky, hasty: true},
		"from Istio's last push": {hasty: true, story: story{
			Scenario{byIstio.create(Lifecycle(0, 5), Version("v2")), edit(Version("v1"), Traffic(Split{"v1": 50, "v2": 50}))},
			Scenario{finally(Split{"v1": 100}).then(time.Minute)},
		}},
	} {
		t.Run(want, func(t *testing.T) {
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(test.story.stage); err != nil {
				t.Fatal(err)
			}
			if test.hasty {
				s.Options.Flags[istio.FlagPushTime] = []string{"1s"}
			} else {
				s.Admit = spoiling(test.spoil)
			}
			if err := errors.Join(s.Play(test.story.plot), s.Err()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation with %q", err, want)
			}
		})
	}
}
