package router_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// stickyExtra pins browsers to the first two Stacks.
func stickyExtra() router.MatchAndMirror {
	return router.MatchAndMirror{Candidate: 1, Sticky: router.Sticky{Cookie: "side", MaxAgeSeconds: 60, Attempt: 7}}
}

// someRouteHas reports whether the text of some object, other than the StackSet, has a pattern.
func (r *rig) someRouteHas(pattern string) bool {
	compiled := regexp.MustCompile(pattern)
	return slices.ContainsFunc(r.cluster.All(), func(obj model.Object) bool {
		return model.KindOf(obj) != model.KindStackSet && compiled.Match(change.Encode(obj))
	})
}

// pins reports whether some route tests for a Stack's cookie. Its dot is escaped only in a regular expression.
func (r *rig) pins(stack int) bool { return r.someRouteHas(stackNames[stack] + `\\+\.7`) }

func (r *rig) setsCookie(stack int) bool {
	return r.someRouteHas("side=" + stackNames[stack] + `\.7; Path=/; Max-Age=60`)
}

func pinsBrowsers(r *rig) {
	asked := stickyExtra()
	r.carry(7500, 2500, 0)
	if err := r.read().CheckMatchAndMirror(asked); err != nil {
		if text := err.Error(); !strings.Contains(text, "sticky") || strings.Contains(text, "mirror") {
			r.Fatalf("the refusal does not speak of sticky alone: %v", err)
		}
		return
	}
	wantBoth := func(what string, holds func(int) bool) {
		if !holds(0) || !holds(1) || holds(2) {
			r.Fatalf("%s is %v, %v and %v for the three Stacks", what, holds(0), holds(1), holds(2))
		}
	}
	r.beginStep(asked)
	r.settle()
	r.watch = func() { wantBoth("whether a route tests the cookie", r.pins) }

	// The next step has a match, and the one after that has none. The gate is closed while the candidate grows for each.
	matching := asked
	matching.Match = []v1.Match{{Headers: []v1.ValueMatch{{Name: "preview", Value: "yes"}}}}
	for i, next := range []router.MatchAndMirror{matching, asked} {
		wantBoth("whether a route sets the cookie", r.setsCookie)
		r.beginStep(next)
		r.gate = change.Blocked()
		r.settle()
		r.gate = change.Task{}
		weight := traffic.Weight(5000 + 1000*i)
		r.carry(all-weight, weight, 0)
		r.wantWeights(all-weight, weight, 0)
		if !r.read().HasMatchAndMirror(next) {
			r.Fatalf("%+v is not routed", next)
		}
	}

	// Browsers are freed although the gate is closed, and although no weight may move.
	r.watch = nil
	r.goal, r.gate = router.Goal{}, change.Blocked()
	r.settle()
	if r.pins(0) || r.pins(1) || r.setsCookie(0) || r.setsCookie(1) {
		r.Fatalf("a route still tests or sets the cookie after it is withdrawn")
	}
}
