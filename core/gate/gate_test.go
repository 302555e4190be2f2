package gate_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var percents = fixtures.Percents

// threeStacks returns an application whose third Stack has no traffic.
func threeStacks(first, second v1.Weight) *app {
	return fixtures.NewApp(
		version{Percent: first, Pods: 3}, version{Percent: second, Pods: 3}, version{Pods: 3},
	)
}

func unready(stacks ...int) func(*app) {
	return func(a *app) {
		for _, i := range stacks {
			a.Stacks[i].Run(3, 0)
		}
	}
}

// byIngress routes the application by an Ingress, which only the given Stacks have.
func byIngress(stacks ...int) func(*app) {
	return func(a *app) {
		ingress := &v1.Ingress{Hosts: []string{"app.example"}, BackendPort: intstr.FromInt32(80)}
		a.Set.Spec.Routing = v1.Routing{Ingress: ingress}
		a.Set.Annotations = map[string]string{v1.AnnotationTrafficSegments: "true"}
		for i := range a.Stacks {
			a.Stacks[i].Spec.Routing = v1.Routing{} // One that was made for another router would be lent a segment.
		}
		for _, i := range stacks {
			a.Stacks[i].Spec.Routing = a.Set.Spec.Routing
		}
	}
}

func admit(a *app, want desired.State) gate.Admitted {
	scope, o := a.Observe()
	return gate.Admit(scope, o, &want, sizing.PlanFloors(scope, o, &want))
}

const waiting = "app Reconciling TrafficWaiting"

func TestAdmit(t *testing.T) {
	prescale := func(a *app) { a.Set.Annotations = map[string]string{v1.AnnotationPrescale: "yes"} }
	for name, c := range map[string]struct {
		edit     func(*app)
		next     traffic.Weights
		admitted bool
		findings string
	}{
		"all gainers are ready":        {unchanged, percents(20, 50, 30), true, ""},
		"one unready gainer stops all": {unready(2), percents(20, 50, 30), false, waiting},
		"a loser is not judged":        {unready(0), percents(20, 50, 30), true, ""},
		"nor one that keeps its share": {unready(1), percents(30, 40, 30), true, ""},
		"nor one without traffic":      {unready(2), percents(0, 100, 0), true, ""},
		"the least gain is judged":     {unready(2), traffic.Weights{5999, 4000, 1}, false, waiting},
		"a floor that is met":          {prescale, percents(10, 40, 50), true, ""},
		"a floor that is not met":      {prescale, percents(9, 40, 51), false, waiting},
		"no Stack for the traffic":     {unchanged, percents(0, 0, 0), false, "app Stalled UnknownStack"},
		"the first Stack is to come": {
			func(a *app) { a.Set.Status.ObservedStackVersion = "" }, percents(0, 0, 0), false, "",
		},
		"a route may yet change": {unanswered("Ingress", "app"), percents(20, 50, 30), false, waiting},
		"nothing is routed": {func(a *app) {
			a.Set.Spec.Routing = v1.Routing{}
			unready(2)(a)
		}, percents(0, 0, 100), true, ""},
	} {
		a := threeStacks(60, 40)
		c.edit(a)
		got := admit(a, desired.Weighted(c.next))
		var want traffic.Weights
		if c.admitted {
			want = c.next
		}
		fixtures.Expect(t, name+": the weights", got.Weights, want)
		fixtures.Expect(t, name+": the findings", fixtures.Summary(got.Changes), c.findings)
	}
}

func TestAdmitNamesEveryUnreadyGainer(t *testing.T) {
	a := threeStacks(100, 0)
	unready(0, 1, 2)(a)
	got := admit(a, desired.Weighted(percents(50, 25, 25)))
	fixtures.Expect(t, "the message", got.Changes.Findings[0].Message, "stacks not ready: app-v2, app-v3")
}

func TestAdmitRefusesAStackThatNoRouteReaches(t *testing.T) {
	a := threeStacks(100, 0)
	byIngress(0)(a)
	got := admit(a, desired.Weighted(percents(0, 100, 0)))
	fixtures.Expect(t, "the findings", fixtures.Summary(got.Changes), "app-v2 Stalled NotRoutable; "+waiting)
	fixtures.Expect(t, "the refusal", slices.Equal(got.Weights, percents(0, 100, 0)), false)
}

func TestAdmitWhileNothingServes(t *testing.T) {
	for name, c := range map[string]struct {
		edit       func(*app)
		lastResort bool
		want       traffic.Weights
		findings   string
	}{
		"a ready Stack stands in":          {unready(0, 2), false, percents(0, 100, 0), waiting},
		"the desired one if none is ready": {unready(0, 1, 2), false, percents(0, 0, 100), ""},
		"a last resort is not judged":      {unready(2), true, percents(0, 0, 100), ""},
	} {
		a := threeStacks(0, 0)
		c.edit(a)
		want := desired.Weighted(percents(0, 0, 100))
		want.LastResort = c.lastResort
		got := admit(a, want)
		fixtures.Expect(t, name+": the weights", got.Weights, c.want)
		fixtures.Expect(t, name+": the findings", fixtures.Summary(got.Changes), c.findings)
	}
}

func TestAdmitMatchAndMirror(t *testing.T) {
	match := router.MatchAndMirror{Candidate: 1, Match: []v1.Match{{Headers: []v1.ValueMatch{{Name: "a", Value: "b"}}}}}
	mirror := router.MatchAndMirror{Candidate: 1, Mirror: traffic.Percent}
	for name, c := range map[string]struct {
		edit  func(*app)
		asked router.MatchAndMirror
		want  bool
	}{
		"nothing is asked":               {unchanged, router.MatchAndMirror{Candidate: 1}, false},
		"a match":                        {unchanged, match, true},
		"a mirror":                       {unchanged, mirror, true},
		"a match to an unready Stack":    {unready(1), match, false},
		"a mirror to an unready Stack":   {unready(1), mirror, false},
		"a mirror from an unready Stack": {unready(0), mirror, true},
		"a match beside invalid routes":  {invalidate, match, true},
		"a mirror of invalid routes":     {invalidate, mirror, false},
	} {
		a := threeStacks(100, 0)
		c.edit(a)
		want := desired.Weighted(percents(100, 0, 0))
		want.MatchAndMirror = c.asked
		fixtures.Expect(t, name, admit(a, want).MatchAndMirror, c.want)
	}
}

// Each fact is added to those before it, and must outweigh them.
func TestFallbackOrderOfPreference(t *testing.T) {
	a := threeStacks(0, 0)
	expect := func(what string, want ...traffic.Weight) {
		t.Helper()
		_, o := a.Observe()
		fixtures.Expect(t, what, gate.Fallback(o), percents(want...))
	}
	a.Stacks[2].CreationTimestamp = *fixtures.Ago(1000 * time.Hour)
	expect("the oldest", 0, 0, 100)

	a.Stacks[1].Status.NoTrafficSince = fixtures.Ago(time.Minute)
	a.Stacks[2].Status.NoTrafficSince = fixtures.Ago(time.Hour)
	expect("the last to have lost its traffic", 0, 100, 0)

	unready(1, 2)(a)
	expect("a ready one", 100, 0, 0)

	byIngress(1, 2)(a)
	expect("a routable one", 0, 100, 0)

	aborted := v1.ReleaseRecord{Stack: "app-v2", UID: "app-v2"}
	aborted.Outcome = v1.OutcomeAborted
	a.Set.Status.Release = &v1.ReleaseStatus{History: []v1.ReleaseRecord{aborted}}
	expect("never one that has failed", 0, 0, 100)

	a.Stacks[0].DeletionTimestamp = fixtures.Ago(0)
	a.Stacks[2].DeletionTimestamp = fixtures.Ago(0)
	expect("never one that is being deleted", 0, 0, 0)
}
