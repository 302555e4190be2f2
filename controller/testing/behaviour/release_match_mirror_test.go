package behaviour_test

import (
	"strings"
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMatchTextStaysText(t *testing.T) {
	f := deployWithPlan(t, `steps: [{approve: true, match: [
		{headers: [{name: x-a, value: 'a.") && True() \'}], cookies: [{name: group, regex: '^\d"$'}]},
		{headers: [{name: x-b, value: "1"}]}]}]`, sim.ViaBoth)
	f.change(sim.Version("v2"))
	for name, want := range map[string][]string{
		"app-v2-traffic-match-0": {
			`HeaderRegexp("X-A", "^a\\.\"\\) && True\\(\\) \\\\$")`, `Cookie("group", "^\\d\"$")`, "Weight(60)",
		},
		"app-v2-traffic-match-1": {`HeaderRegexp("X-B", "^1$")`, "Weight(60)"},
	} {
		wantEqual(t, "Ingress "+name, get[*networkingv1.Ingress](f, name).Annotations[keyPredicate],
			strings.Join(want, " && "))
		wantEqual(t, "RouteGroup "+name, get[*rgv1.RouteGroup](f, name).Spec.Routes[0].Predicates, want)
	}
}

func TestMatchAndMirrorPassTheGateAndLastOneStep(t *testing.T) {
	f := deployWithPlan(t,
		`steps: [{weight: 50, mirror: 10, match: [{headers: [{name: a, value: b}]}], approve: true}, {approve: true}]`)
	wantRoutes := func(exist bool) {
		t.Helper()
		for _, name := range []string{"match-0", "shadow", "tap"} {
			f.wantExists(skipper.KindIngress, "app-v2-traffic-"+name, exist)
		}
	}
	f.ReadyAtMost["app-v2"] = 1
	f.change(sim.Version("v2"))
	wantRoutes(false)

	clear(f.ReadyAtMost)
	wantOrder(t, f.sentDuring(f.settle), "create Ingress app-v2-traffic-shadow", "create Ingress app-v2-traffic-tap")
	wantRoutes(true)
	wantEqual(t, "the tap", get[*networkingv1.Ingress](f, "app-v2-traffic-tap").Annotations[keyPredicate],
		"TrafficSegment(0.00, 0.05) && Weight(30)")

	wantOrder(t,
		f.sentDuring(func() { f.command(release.Approve, "v2") }),
		"delete Ingress app-v2-traffic-tap",
		"delete Ingress app-v2-traffic-shadow",
	)
	wantRoutes(false)
}

// Nothing can fence a creation, so a delayed one may bring a match back while its Stack drains.
func TestAMatchThatArrivesLateRestartsTheDrain(t *testing.T) {
	f := deployWithPlan(t, `steps: [{match: [{headers: [{name: a, value: b}]}], approve: true}]`)
	f.change(sim.Version("v2"))
	late := get[*networkingv1.Ingress](f, "app-v2-traffic-match-0").DeepCopy()
	f.command(release.Abort, "v2")
	idleSince := get[*v1.Stack](f, "app-v2").Status.NoTrafficSince

	f.Now = f.Now.Add(5 * time.Second)
	late.ResourceVersion, late.UID = "", ""
	f.Put(late)
	f.settle()

	f.wantExists(skipper.KindIngress, late.Name, false)
	if again := get[*v1.Stack](f, "app-v2").Status.NoTrafficSince; again.Sub(idleSince.Time) < 5*time.Second {
		t.Errorf("app-v2 counts as idle since %v, and was before since %v", again, idleSince)
	}
}

func TestAMatchGivesWayToANeighbourThatComesDuringItsStep(t *testing.T) {
	f := deployWithPlan(t, `steps: [{match: [{headers: [{name: a, value: b}]}], wait: 1m}, {approve: true}]`)
	f.change(sim.Version("v2"))
	f.wantExists(skipper.KindIngress, "app-v2-traffic-match-0", true)

	neighbour := &networkingv1.Ingress{Spec: *get[*networkingv1.Ingress](f, "app-v1-traffic-segment").Spec.DeepCopy()}
	neighbour.Name = "api"
	neighbour.Annotations = map[string]string{keyPredicate: `Method("POST")`}
	f.Put(neighbour)
	f.settle()
	f.wantExists(skipper.KindIngress, "app-v2-traffic-match-0", false)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "step 1 of 2 cannot go on", "would take requests from Ingress")
	f.wait(2 * time.Minute)
	wantEqual(t, "the step", f.Release().Step, 1)

	f.Delete(skipper.KindIngress, "api")
	f.settle()
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
}

func TestInCentralModeAMatchGetsRoundNoFilterThatWasAddedSince(t *testing.T) {
	f := deployWithPlan(t, `steps: [{approve: true, match: [{headers: [{name: a, value: b}]}]}]`,
		sim.ViaRouteGroup, sim.Annotated(v1.AnnotationTrafficSegments, "central"))
	f.change(sim.Version("v2"))
	const guard = `oauthTokeninfoAllScope("a")`
	f.change(func(set *v1.StackSet) { set.Spec.RouteGroup.Routes[0].Filters = []string{guard} })
	for _, name := range []string{"app", "app-v2-traffic-match-0"} {
		wantEqual(t, "the filters of "+name, get[*rgv1.RouteGroup](f, name).Spec.Routes[0].Filters, []string{guard})
	}
}
