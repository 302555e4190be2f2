package behaviour_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	stickyGates     = `sticky: {}, ` + twoGates
	keyStickyFilter = "zalando.org/skipper-filter"
)

func cookieFilter(version string) string {
	return `appendResponseHeader("Set-Cookie", "app-version=app-` + version + `.1; Path=/; Max-Age=3600; HttpOnly")`
}

// midStickyRelease is midRelease with pins.
func midStickyRelease(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, stickyGates, options...)
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	return f
}

func (f *fixture) filtersOf(ingress string) string {
	f.t.Helper()
	return get[*networkingv1.Ingress](f, ingress).Annotations[keyStickyFilter]
}

// wantPins checks whether both Stacks have a pin, and a segment that sets their cookie, or neither has either.
func (f *fixture) wantPins(want bool) {
	f.t.Helper()
	for _, version := range []string{"v1", "v2"} {
		f.wantExists(skipper.KindIngress, "app-"+version+"-traffic-pin", want)
		wantEqual(f.t, "whether "+version+" sets a cookie", f.filtersOf("app-"+version+"-traffic-segment") != "", want)
	}
}

func TestSegmentsSetTheCookieBesideTheUsersFiltersAndLoseItAgain(t *testing.T) {
	const own = `setResponseHeader("A", "b")`
	f := midStickyRelease(t, sim.ViaBoth, func(set *v1.StackSet) {
		set.Spec.Ingress.Metadata.Annotations = map[string]string{keyStickyFilter: own}
		group := set.Spec.RouteGroup
		group.AdditionalBackends = []rgv1.RouteGroupBackend{{Name: "nothing", Type: rgv1.ShuntRouteGroupBackend}}
		group.Routes = []rgv1.RouteGroupRouteSpec{
			{PathSubtree: "/", Filters: []string{own}},
			{PathSubtree: "/admin", Backends: []rgv1.RouteGroupBackendReference{{BackendName: "nothing"}}},
		}
	})
	for _, version := range []string{"v1", "v2"} {
		segment, pin := "app-"+version+"-traffic-segment", "app-"+version+"-traffic-pin"
		wantEqual(t, segment, f.filtersOf(segment), cookieFilter(version)+" -> "+own)
		routes := get[*rgv1.RouteGroup](f, segment).Spec.Routes
		wantEqual(t, segment, routes[0].Filters, []string{cookieFilter(version), own})
		wantEqual(t, "the filters of a route that leads elsewhere", routes[1].Filters, nil)

		predicates := []string{`Cookie("app-version", "^app-` + version + `\\.1$")`, "Weight(40)"}
		wantEqual(t, pin, get[*networkingv1.Ingress](f, pin).Annotations[keyPredicate], strings.Join(predicates, " && "))
		wantEqual(t, pin, f.filtersOf(pin), own)
		wantEqual(t, pin, get[*rgv1.RouteGroup](f, pin).Spec.Routes[1].Predicates, predicates)
	}
	f.command(release.Abort, "v2")
	wantEqual(t, "the Ingress's filters", f.filtersOf("app-v1-traffic-segment"), own)
	group := get[*rgv1.RouteGroup](f, "app-v1-traffic-segment")
	wantEqual(t, "the RouteGroup's", group.Spec.Routes[0].Filters, []string{own})
}

func TestAnInheritedSegmentSetsTheCookie(t *testing.T) {
	f := deployWithPlan(t, stickyGates, sim.ViaBoth)
	f.inherit()
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantPins(true)
	f.command(release.Abort, "v2")
	f.wantPins(false)
}

func TestPinsLastFromTheFirstWeightToThePromotionsMove(t *testing.T) {
	f := deployWithPlan(t, `sticky: {}, steps: [{weight: 25, approve: true}, `+
		`{weight: 50, approve: true, match: [{headers: [{name: a, value: b}]}]}]`)
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.wantPins(false)

	f.ReadyAtMost["app-v2"] = 1
	f.settle()
	f.Always = func(c *sim.Cluster) error {
		if c.All().Get(skipper.KindIngress, "app-v1-traffic-pin") == nil ||
			c.All().Get(skipper.KindIngress, "app-v2-traffic-pin") == nil {
			return errors.New("a pin is gone")
		}
		return nil
	}
	f.command(release.Approve, "v2")
	f.wantPhase(v1.PhaseProgressing, v1.ReasonScaling, 2)
	f.wantPins(true)
	// The pins must follow an edit of the Stack, although the gate is closed.
	edit(f, "app-v2", func(stack *v1.Stack) { stack.Spec.Ingress.Metadata.Annotations = map[string]string{"a": "b"} })
	wantEqual(t, "the pin's annotation", get[*networkingv1.Ingress](f, "app-v2-traffic-pin").Annotations["a"], "b")

	f.ReadyAtMost["app-v2"] = 2
	f.settle()
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.command(release.Approve, "v2")
	f.wantPhase(v1.PhasePromoting, v1.ReasonScaling, 3)
	f.wantPins(true)

	f.Always = nil
	clear(f.ReadyAtMost)
	wantOrder(t, f.sentDuring(f.settle), "update Ingress app-v1-traffic-segment", "delete Ingress app-v2-traffic-pin")
	f.wantStable("v2")
	f.wantPins(false)
}

func TestWhatFreesTheBrowsersAtOnce(t *testing.T) {
	for name, deed := range map[string]func(*fixture){
		"an abort": func(f *fixture) { f.command(release.Abort, "v2") },
		"an abort to a Stack without pods": func(f *fixture) {
			f.ReadyAtMost["app-v1"] = 0
			f.command(release.Abort, "v2")
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
		},
		"a loss of health": func(f *fixture) {
			f.ReadyAtMost["app-v2"] = 0
			f.settle()
		},
		"an override": func(f *fixture) { f.change(sim.Traffic(sim.Split{"v1": 75, "v2": 25})) },
		"a promotion": func(f *fixture) { f.command(release.Promote, "v2") },
	} {
		t.Run(name, func(t *testing.T) {
			f := midStickyRelease(t)
			f.wantPins(true)
			deed(f)
			f.wantPins(false)
		})
	}
}

func TestACookieOfAnEarlierAttemptPinsNobody(t *testing.T) {
	f := midStickyRelease(t)
	f.command(release.Abort, "v2")
	f.command(release.Retry, "v2")
	wantEqual(t, "the pin", get[*networkingv1.Ingress](f, "app-v1-traffic-pin").Annotations[keyPredicate],
		`Cookie("app-version", "^app-v1\\.2$") && Weight(40)`)
}

func TestInCentralModeDrawsSetTheCookieAndFollowTheStackSetsBlocks(t *testing.T) {
	f := midStickyRelease(t, sim.ViaRouteGroup, sim.Annotated(v1.AnnotationTrafficSegments, "central"))
	route := func(name string) rgv1.RouteGroupRouteSpec { return get[*rgv1.RouteGroup](f, name).Spec.Routes[0] }
	wantDraws := func(bound string) {
		t.Helper()
		wantEqual(t, "the draws",
			slices.Concat(route("app-v2-traffic-draw").Predicates, route("app-v1-traffic-draw").Predicates),
			[]string{"TrafficSegment(0.00, " + bound + ")", "Weight(20)", "TrafficSegment(" + bound + ", 1.00)", "Weight(20)"})
	}
	wantDraws("0.25")
	f.command(release.Approve, "v2")
	wantDraws("0.50")

	const guard = `oauthTokeninfoAllScope("a")`
	f.change(func(set *v1.StackSet) { set.Spec.RouteGroup.Routes[0].Filters = []string{guard} })
	wantEqual(t, "the pin's filters", route("app-v1-traffic-pin").Filters, []string{guard})
	wantEqual(t, "the draw's filters", route("app-v1-traffic-draw").Filters, []string{cookieFilter("v1"), guard})
	wantEqual(t, "the central filters", route("app").Filters, []string{guard})

	wantOrder(t, f.sentDuring(func() { f.command(release.Abort, "v2") }),
		"update RouteGroup app", "delete RouteGroup app-v2-traffic-draw", "delete RouteGroup app-v1-traffic-pin")
	f.wantAll(skipper.KindRouteGroup, "app", "app-v1", "app-v2")
}

func TestStickyIsRefusedBeforeTheFirstStep(t *testing.T) {
	for want, c := range map[string]struct {
		plan    string
		routing sim.Option
		deed    func(*fixture)
	}{
		"the cookies of spec.release.sticky need spec.ingress": {routing: sim.ViaExternal},
		"sticky cannot pin the callers of spec.service":        {routing: spec(`service: {split: Replicas}`)},
		"steps[0]: the cookies of spec.release.sticky need":    {routing: sim.ViaService},
		"which spec.release.split shrinks": {
			plan: `split: Replicas, ` + stickyGates, routing: sim.Unrouted,
		},
		"steps[1]: spec.release.sticky would keep pinned requests from Skipper's mirror": {
			plan: `sticky: {}, steps: [{weight: 5}, {mirror: 10}]`,
		},
		"spec.release.sticky needs the routes of app-v2 to have the kinds, paths": {deed: func(f *fixture) {
			f.Change(func(set *v1.StackSet) { set.Spec.Ingress.Path = "/new" })
		}},
		"spec.release.sticky would outrank the routes in the annotation": {routing: func(set *v1.StackSet) {
			set.Spec.Ingress.Metadata.Annotations = map[string]string{"zalando.org/skipper-routes": `Path("/a") -> <shunt>`}
		}},
		"spec.release.sticky would get round the annotation zalando.org/skipper-filter": {deed: func(f *fixture) {
			edit(f, "app-v1-traffic-segment", func(ingress *networkingv1.Ingress) {
				metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, keyStickyFilter, "status(403)")
			})
		}},
		"the cookies of spec.release.sticky would take requests from Ingress": {deed: func(f *fixture) {
			neighbour := &networkingv1.Ingress{Spec: *get[*networkingv1.Ingress](f, "app-v1-traffic-segment").Spec.DeepCopy()}
			neighbour.Name, neighbour.Annotations = "api", map[string]string{keyPredicate: `Method("POST")`}
			f.Put(neighbour)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			if c.plan == "" {
				c.plan = stickyGates
			}
			if c.routing == nil {
				c.routing = sim.ViaIngress
			}
			f := deployWithPlan(t, c.plan, c.routing)
			if c.deed != nil {
				c.deed(f)
			}
			f.change(sim.Version("v2"))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, want)
			f.wantSizes(sizes{"v1": 4, "v2": 0})
		})
	}
}

func TestStepsThatShareNoTrafficNeedNoPins(t *testing.T) {
	f := deployWithPlan(t, `sticky: {}, steps: [{mirror: 10, approve: true}, {weight: 100, approve: true}]`)
	f.change(sim.Version("v2"))
	for step := range int32(2) {
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, step+1)
		f.wantPins(false)
		f.command(release.Approve, "v2")
	}
}

func TestAServiceWithoutASplitLeavesThePinsToTheRouterBesideIt(t *testing.T) {
	midStickyRelease(t, sim.WithService).wantPins(true)
}

func TestPinsFollowEditsOfTheRouting(t *testing.T) {
	for name, mode := range map[string]sim.Option{
		"segments": spec(`routeEdits: AllStacks`), "central": sim.Annotated(v1.AnnotationTrafficSegments, "central"),
	} {
		t.Run(name, func(t *testing.T) {
			f := midStickyRelease(t, mode)
			for _, annotations := range []map[string]string{{keyStickyFilter: "status(403)"}, nil} {
				f.change(func(set *v1.StackSet) { set.Spec.Ingress.Metadata.Annotations = annotations })
				f.wait(time.Minute)
				wantEqual(t, "the pin's filters", f.filtersOf("app-v1-traffic-pin"), annotations[keyStickyFilter])
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			}
		})
	}
}
