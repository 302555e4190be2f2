package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func gatewayIs(mood Gateway) Act { return do(func(s *Simulation) { s.Gateway = mood }) }

// written wants these weights in the HTTPRoute, whatever the gateway has made of them.
func (a Act) written(want string) Act {
	return a.checking(func(s *Simulation) error {
		var got []string
		if route := Get[*gwv1.HTTPRoute](s.Cluster, App); route != nil {
			for _, backend := range route.Spec.Rules[0].BackendRefs {
				got = append(got, fmt.Sprint(backend.Name, "=", *backend.Weight))
			}
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the HTTPRoute has the backends %v, want %s", got, want)
		}
		return nil
	})
}

// saying wants a condition of the StackSet with a reason, and a text in its message.
func (a Act) saying(reason v1.Reason, text string) Act {
	return a.checking(func(s *Simulation) error {
		conditions := Get[*v1.StackSet](s.Cluster, App).Status.Conditions
		says := func(c metav1.Condition) bool { return c.Reason == string(reason) && strings.Contains(c.Message, text) }
		if !slices.ContainsFunc(conditions, says) {
			return fmt.Errorf("the conditions are %v, want one of %s with %q", conditions, reason, text)
		}
		return nil
	})
}

// outliving wants the first deletion of a kind to come no sooner than the TTL after the creation of its successor.
func (a Act) outliving(kind, successor model.Kind, name string) Act {
	return a.checking(func(s *Simulation) error {
		heir := s.All().Get(successor, name)
		if heir == nil {
			return fmt.Errorf("there is no %s %s", successor, name)
		}
		for _, r := range s.history {
			shared := r.object.GetName() == App || strings.HasSuffix(r.object.GetName(), skipper.SegmentSuffix)
			age := r.at.Sub(heir.GetCreationTimestamp().Time)
			if r.deleted && shared && model.KindOf(r.object) == kind && age < s.Options.SourceSwitchTTL {
				return fmt.Errorf("%s was deleted when its successor was %v old", model.KeyOf(r.object), age)
			}
		}
		return nil
	})
}

func gatewayStories() map[string]story {
	type sizes = map[string]int32
	const segment = "app-v1" + skipper.SegmentSuffix
	ship, halves := edit(Version("v2")), finally(Split{"v1": 50, "v2": 50})
	silent, mended := gatewayIs(Gateway{Silent: true}), gatewayIs(Gateway{})
	hurried := func(a Act) Act {
		a.Interruptible = true
		return a
	}
	// Most writes follow a deadline. This lets those of them arrive that were delayed.
	rest := idle().then(2 * time.Minute)
	inOneEdit := func(r router, gone string) story {
		return story{
			Scenario{r.create(Lifecycle(20, 5)), ship, halves},
			Scenario{
				hurried(edit(ViaGateway)),
				edit(Version("v3"), Traffic(Split{"v3": 100})).then(2*time.Minute).
					outliving(skipper.KindIngress, gateway.KindHTTPRoute, App),
				rest.serving(Split{"v3": 100}).without(skipper.KindIngress, gone).sized(sizes{"v1": 0, "v2": 0}),
			},
		}
	}
	twoSteps := Releasing(v1.Step{Weight: Percent(20), Wait: For(30 * time.Second)},
		v1.Step{Weight: Percent(50), Approve: true})
	return map[string]story{
		"switches side by side": sideBySide.switches(),
		"a canary side by side": sideBySide.releaseStories()["a canary"],
		"a move to the gateway side by side": {
			Scenario{create(), ship, halves},
			Scenario{
				hurried(edit(AlsoViaGateway)),
				finally(Split{"v1": 20, "v2": 80}).written("app-v1=20 app-v2=80").
					then(time.Minute).
					with(skipper.KindIngress, segment),
				edit(ViaGateway).then(time.Minute).without(skipper.KindIngress, segment),
				finally(Split{"v2": 100}).written("app-v2=100"),
			},
		},
		"a move from segments to the gateway in one edit": inOneEdit(bySegments, segment),
		"a move from central to the gateway in one edit":  inOneEdit(byCentral, App),
		"a move back from the gateway side by side": {Scenario{byGateway.create()}, Scenario{
			edit(ViaIngress, AlsoViaGateway, Version("v2")).serving(Split{"v1": 100}),
			halves, finally(Split{"v2": 100}),
			edit(ViaIngress).then(time.Minute),
			rest.serving(Split{"v2": 100}).without(gateway.KindHTTPRoute, App),
		}},
		"a move back from the gateway in one edit": {
			Scenario{byGateway.create()},
			Scenario{
				// Nothing else reaches a Stack that was made without an ingress.
				edit(ViaIngress).then(time.Minute).written("app-v1=100"),
				edit(Version("v2"), Traffic(Split{"v2": 100})).then(time.Minute).
					outliving(gateway.KindHTTPRoute, skipper.KindIngress, "app-v2"+skipper.SegmentSuffix),
				rest.serving(Split{"v2": 100}).without(gateway.KindHTTPRoute, App),
			},
		},
		"a move to a silent gateway": {Scenario{create(), silent}, Scenario{
			edit(ViaGateway).then(10*time.Minute).with(skipper.KindIngress, segment),
			mended.then(time.Minute), rest.without(skipper.KindIngress, segment),
		}},
		"a silent gateway holds a drain": {
			Scenario{byGateway.create(Lifecycle(0, 5)), silent},
			Scenario{
				edit(Version("v2"), Traffic(Split{"v2": 100})).then(10 * time.Minute).
					written("app-v2=100").
					serving(Split{"v1": 100}),
				edit(Version("v3"), Traffic(Split{"v3": 100})).then(10 * time.Minute).
					written("app-v3=100").
					sized(sizes{"v1": 2, "v2": 2}),
				mended.then(time.Minute),
				rest.serving(Split{"v3": 100}).sized(sizes{"v1": 0, "v2": 0}),
			},
		},
		"a silent gateway holds a step but no abort": {
			Scenario{byGateway.create(twoSteps), silent},
			Scenario{
				ship.then(3*time.Minute).
					in(v1.PhaseProgressing).
					written("app-v1=80 app-v2=20").
					saying(v1.ReasonScaling, "Gateway default/public has yet to acknowledge"),
				command(release.Abort, "v2").then(3 * time.Minute).written("app-v1=100").sized(sizes{"v2": 1}),
				mended.then(time.Minute),
				rest.in(v1.PhaseAborted).serving(Split{"v1": 100}).sized(sizes{"v2": 0}),
			},
		},
		"a rejection is mended": {
			Scenario{byGateway.create(twoSteps)},
			Scenario{
				gatewayIs(Gateway{Rejects: gwv1.RouteReasonNotAllowedByListeners}).
					saying(v1.ReasonRouteRejected, "NotAllowedByListeners"),
				ship.then(3 * time.Minute).in(v1.PhaseProgressing).serving(Split{"v1": 100}),
				mended.then(time.Minute),
				rest.in(v1.PhasePaused).serving(Split{"v1": 50, "v2": 50}),
			},
		},
		"the HTTPRoute is deleted": {Scenario{byGateway.create(), ship, halves}, Scenario{
			do(func(s *Simulation) { s.Delete(gateway.KindHTTPRoute, App) }).written("app-v1=50 app-v2=50"),
		}},
	}
}
