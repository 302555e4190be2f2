package gateway

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routeWith returns an accepted route at 80 and 20 percent with a trial.
func routeWith(t *testing.T, in *router.Input, asked router.MatchAndMirror) *gwv1.HTTPRoute {
	t.Helper()
	live, b := liveRoute(in, answer("public", 2, isAccepted, isResolved)), newBuilder(in)
	r := read(in, live)
	desired, spec := r.render(traffic.Weights{8000, 2000}, asked, change.Task{})
	r.sync(b, live, desired, spec)
	return lastWritten(t, b)
}

func lastWritten(t *testing.T, b *change.Builder) *gwv1.HTTPRoute {
	t.Helper()
	if len(b.Writes) != 1 {
		t.Fatalf("there are %d writes, want one", len(b.Writes))
	}
	return HTTP.view(b.Writes[0].Want)
}

// ruleFor picks among rules with one path: that with the most headers, and then the first.
func ruleFor(route *gwv1.HTTPRoute, header http.Header) (best *gwv1.HTTPRouteRule) {
	fails := func(test gwv1.HTTPHeaderMatch) bool {
		return !regexp.MustCompile("^(?:" + test.Value + ")$").MatchString(header.Get(string(test.Name)))
	}
	for i := range route.Spec.Rules {
		tests := route.Spec.Rules[i].Matches[0].Headers
		if !slices.ContainsFunc(tests, fails) && (best == nil || len(tests) > len(best.Matches[0].Headers)) {
			best = &route.Spec.Rules[i]
		}
	}
	return best
}

func TestTheCookieThatABackendSetsLeadsBackToIt(t *testing.T) {
	asked := sticky()
	asked.Match, asked.Mirror = []v1.Match{{Headers: headerTests("Beta")}}, traffic.Percent
	route := routeWith(t, newInput(), asked)
	weighted := ruleFor(route, http.Header{"Cookie": {"app.version=app-v2.2"}})
	if len(weighted.BackendRefs) != 2 {
		t.Fatalf("a cookie of an earlier attempt leads to %+v, want both Stacks", weighted.BackendRefs)
	}
	for _, backend := range weighted.BackendRefs {
		added := backend.Filters[0].ResponseHeaderModifier.Add[0]
		cookie, err := http.ParseSetCookie(added.Value)
		if err != nil || added.Name != "Set-Cookie" || cookie.Path != "/" || cookie.MaxAge != 60 {
			t.Fatalf("%s adds %+v: %v", backend.Name, added, err)
		}
		request := http.Request{Header: http.Header{"Cookie": {"other=1"}}}
		request.AddCookie(cookie)
		pinned := ruleFor(route, request.Header)
		if to := pinned.BackendRefs; len(to) != 1 || to[0].Name != backend.Name || to[0].Filters != nil {
			t.Errorf("the cookie of %s leads to %+v", backend.Name, to)
		}
		if mirrored := len(pinned.Filters) > 0; mirrored != (backend.Name == "app-v1") {
			t.Errorf("requests that are pinned to %s are mirrored: %v", backend.Name, mirrored)
		}
		request.Header.Set("Beta", "1")
		if to := ruleFor(route, request.Header).BackendRefs[0].Name; to != "app-v2" {
			t.Errorf("a match with the cookie of %s leads to %s", backend.Name, to)
		}
	}
}

func TestWhatOneWriteOfWeightsLeavesOfATrial(t *testing.T) {
	matching := func(header string) router.MatchAndMirror {
		asked := sticky()
		asked.Match = []v1.Match{{Headers: headerTests(header)}}
		return asked
	}
	nextAttempt := sticky()
	nextAttempt.Sticky.Attempt++
	for name, c := range map[string]struct {
		asked          router.MatchAndMirror
		weights        traffic.Weights
		rules, cookies int
	}{
		"the same step":        {matching("a"), traffic.Weights{5000, 5000}, 4, 2},
		"a step with no match": {sticky(), traffic.Weights{5000, 5000}, 3, 2},
		"another match":        {matching("b"), traffic.Weights{5000, 5000}, 3, 2},
		"a closed gate":        {matching("b"), nil, 3, 2},
		"another attempt":      {nextAttempt, traffic.Weights{5000, 5000}, 1, 0},
		"an abort":             {router.MatchAndMirror{}, traffic.Weights{traffic.Total, 0}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			b := newBuilder(in)
			read(in, routeWith(t, in, matching("a"))).PlanWeights(b, router.Goal{Weights: c.weights, MatchAndMirror: c.asked})
			rules, cookies := lastWritten(t, b).Spec.Rules, 0
			for _, backend := range rules[0].BackendRefs {
				cookies += len(backend.Filters)
			}
			if len(rules) != c.rules || cookies != c.cookies {
				t.Errorf("there are %d rules and %d cookies, want %d and %d", len(rules), cookies, c.rules, c.cookies)
			}
		})
	}
}

func TestPinsWaitUntilEveryGatewayHasSaidWhatItIs(t *testing.T) {
	in := newInput()
	if b := newBuilder(in); !read(in, liveRoute(in)).PlanMatchAndMirror(b, sticky(), change.Task{}).Blocked {
		t.Errorf("pins are planned for an unknown gateway: %d writes", len(b.Writes))
	}
}
