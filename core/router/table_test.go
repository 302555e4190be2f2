package router_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestARoutersRole(t *testing.T) {
	status := traffic.Weights{1000, 9000}
	for name, c := range map[string]struct {
		first, second fake
		want          router.Role
	}{
		"asked for": {fake{}, fake{noun: "b"}, router.Role{Assumed: status}},
		"before one with weights": {
			fake{}, fake{state: own(steady(all, 0))}, router.Role{Assumed: traffic.Weights{all, 0}},
		},
		"replaced": {fake{dropped: true}, fake{noun: "b"}, router.Role{Assumed: status, Leaving: true, ReplacedBy: "b"}},
		"dropped":  {fake{dropped: true}, fake{dropped: true}, router.Role{Assumed: status, Leaving: true}},
		"per Stack and replaced": {
			fake{dropped: true, perStack: true}, fake{noun: "b"},
			router.Role{Assumed: status, Leaving: true, ReplacedBy: "b"},
		},
		"per Stack, beside one without objects": {
			fake{dropped: true, perStack: true}, fake{noun: "b", statusOnly: true}, router.Role{Assumed: status},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tableOf(&c.first, &c.second)
			if !reflect.DeepEqual(c.first.role, c.want) {
				t.Errorf("the role is %+v, want %+v", c.first.role, c.want)
			}
		})
	}
}

func TestWhichStacksAreRouted(t *testing.T) {
	reaches, refuses := &fake{reach: router.Reaches}, &fake{reach: router.Refuses}
	byStatus := &fake{reach: router.Reaches, statusOnly: true}
	for name, c := range map[string]struct {
		routers            []*fake
		routable, byStatus bool
	}{
		"no route":                  {[]*fake{{}}, false, true},
		"one of two reaches":        {[]*fake{{}, reaches}, true, false},
		"the third refuses":         {[]*fake{reaches, reaches, refuses}, false, false},
		"only the status reaches":   {[]*fake{{}, byStatus}, true, true},
		"the status and an object":  {[]*fake{reaches, byStatus}, true, false},
		"the status, and a refusal": {[]*fake{refuses, byStatus}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			table := tableOf(c.routers...)
			if table.Routable(0) != c.routable || table.ByStatus(0) != c.byStatus {
				t.Errorf("Routable and ByStatus are %v and %v, want %v and %v",
					table.Routable(0), table.ByStatus(0), c.routable, c.byStatus)
			}
		})
	}
}

func TestASwitchIsReportedOnceEveryRouterHasIt(t *testing.T) {
	done := own(steady(0, all))
	unconfirmed := done
	unconfirmed.Unconfirmed = "no answer"
	for name, c := range map[string]struct {
		third     router.State
		inTransit bool
		want      traffic.Weights
	}{
		"one cannot acknowledge, and so never waits": {done, false, traffic.Weights{0, all}},
		"one has yet to acknowledge":                 {unconfirmed, true, traffic.Weights{1000, 9000}},
		"one has yet to be written":                  {own(steady(1000, 9000)), true, traffic.Weights{1000, 9000}},
	} {
		t.Run(name, func(t *testing.T) {
			table := tableOf(&fake{state: done}, &fake{state: done}, &fake{state: c.third})
			if table.InTransit() != c.inTransit || !slices.Equal(table.Reportable(), c.want) {
				t.Errorf("InTransit is %v with %v, want %v with %v", table.InTransit(), table.Reportable(), c.inTransit, c.want)
			}
		})
	}
}

func TestARouterThatLagsHoldsNoStackBack(t *testing.T) {
	table := tableOf(&fake{noun: "old", dropped: true, perStack: true}, &fake{noun: "new"})
	if got := table.Pending(0); got != "new" {
		t.Errorf("the Stack waits for %q, want the new router", got)
	}
}

func TestUnreadable(t *testing.T) {
	for name, c := range map[string]struct{ unsettled, hidden, want string }{
		"a late write to something else": {"other", "", ""},
		"a late write to a route":        {"route", "", "a write to Kind route got no answer, and may yet be made"},
		"routes that cannot be listed":   {"other", "forbidden", "forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			table := tableOf(&fake{}, &fake{noun: "route", hidden: c.hidden})
			table.Unsettled = []model.Key{{Kind: "Kind", Name: c.unsettled}}
			if got := table.Unreadable(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhoMayRefuseAMirror(t *testing.T) {
	no := errors.New("no")
	reaches := &fake{noun: "a", reach: router.Reaches}
	for name, c := range map[string]struct {
		routers []*fake
		want    string
	}{
		"nobody objects":      {[]*fake{reaches}, ""},
		"one of two objects":  {[]*fake{reaches, {objection: no}}, "no"},
		"a leaving one":       {[]*fake{reaches, {dropped: true, objection: no}}, ""},
		"one refuses a Stack": {[]*fake{{reach: router.Refuses, objection: no}}, "no"},
		"only the status reaches": {
			[]*fake{{noun: "a"}, {noun: "b"}, {noun: "c", statusOnly: true, reach: router.Reaches}},
			"match and mirror need spec.a or spec.b: add one, or remove them",
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := tableOf(c.routers...)
			if got := textOf(table.CheckMatchAndMirror(router.MatchAndMirror{Candidate: 1, Mirror: 1})); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if err := table.CheckMatchAndMirror(router.MatchAndMirror{}); err != nil {
				t.Errorf("asking for nothing is refused: %v", err)
			}
		})
	}
}
