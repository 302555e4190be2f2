package router_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestWhichRouterLeads(t *testing.T) {
	first, second := steady(3000, 7000), steady(6000, 4000)
	lagging := func() *fake { return &fake{dropped: true, perStack: true, state: own(first)} }
	for name, c := range map[string]struct {
		routers []*fake
		want    traffic.Weight
	}{
		"the earlier of two":            {[]*fake{{state: own(first)}, {state: own(second)}}, 3000},
		"one with weights of its own":   {[]*fake{{state: router.State{Shares: first}}, {state: own(second)}}, 6000},
		"one that keeps up":             {[]*fake{lagging(), {noun: "b", state: own(second)}}, 6000},
		"one that lags, over a new one": {[]*fake{lagging(), {noun: "b", state: router.State{Shares: second}}}, 3000},
		"a leaving one that keeps up":   {[]*fake{{dropped: true, state: own(first)}, {state: own(second)}}, 3000},
		"one with any weights":          {[]*fake{{}, {state: router.State{Shares: second}}}, 6000},
		"the status, if none has any":   {[]*fake{{}, {statusOnly: true}}, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			if got := tableOf(c.routers...).Weights(); !slices.Equal(got, traffic.Weights{c.want, all - c.want}) {
				t.Errorf("the weights are %v, want %v for the first Stack", got, c.want)
			}
		})
	}
}

func TestOtherRoutersOnlyMakeThePlannerMoreCareful(t *testing.T) {
	later := noon.Add(time.Minute)
	type share = router.Share
	beside := func(s share) *fake { return &fake{state: own([]share{s})} }
	lagging := func(s share) *fake { return &fake{dropped: true, perStack: true, state: own([]share{s})} }
	half, quarter := steady(5000)[0], steady(2500)[0]
	for name, c := range map[string]struct {
		lead   share
		others []*fake
		want   share
	}{
		"they agree": {half, []*fake{beside(half)}, half},
		"one is behind": {
			half, []*fake{beside(quarter)}, share{Weight: 5000, Ungated: 2500, Serving: true, Uncertain: true},
		},
		"one still sends requests": {share{}, []*fake{beside(half)}, share{Serving: true, Uncertain: true}},
		"one is uncertain":         {share{}, []*fake{beside(share{Uncertain: true})}, share{Uncertain: true}},
		"one lags, and holds no switch up": {
			half, []*fake{lagging(quarter)}, share{Weight: 5000, Ungated: 2500, Serving: true},
		},
		"one has left the Stack out": {half, []*fake{lagging(share{LeftOut: true})}, half},
		"one repeats the assumed":    {half, []*fake{{state: router.State{Shares: []share{quarter}}}}, half},
		"one cannot acknowledge, and dates its write": {
			share{ChangedAt: noon}, []*fake{beside(share{ChangedAt: later})}, share{ChangedAt: later},
		},
		"a third stands beside them": {
			share{ChangedAt: noon},
			[]*fake{beside(share{Serving: true}), beside(share{ChangedAt: later})},
			share{Serving: true, ChangedAt: later},
		},
	} {
		t.Run(name, func(t *testing.T) {
			lead := &fake{noun: "lead", state: own([]share{c.lead})}
			got := listOf(append([]*fake{lead}, c.others...)...).Read(inputWith(0)).Shares[0]
			if got != c.want {
				t.Errorf("the share is %+v, want %+v", got, c.want)
			}
			if lead.state.Shares[0] != c.lead {
				t.Error("merging has changed the leading router's own shares")
			}
		})
	}
}
