package router_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestRetirement(t *testing.T) {
	// A stored time may stand for any moment of its second.
	proven := noon.Add(-switchTTL - time.Second)
	for name, c := range map[string]struct {
		successors []*fake
		removed    bool
		recheckAt  time.Time
	}{
		"an incomplete successor": {[]*fake{{}}, false, time.Time{}},
		"a second too soon":       {[]*fake{{completeAt: proven.Add(time.Second)}}, false, noon.Add(time.Second)},
		"a proven successor":      {[]*fake{{completeAt: proven}}, true, time.Time{}},
		"one of two is proven":    {[]*fake{{completeAt: proven}, {}}, false, time.Time{}},
		"both are proven":         {[]*fake{{completeAt: proven}, {completeAt: proven}}, true, time.Time{}},
		"a third is leaving too":  {[]*fake{{completeAt: proven}, {dropped: true}}, true, time.Time{}},
		"one without objects":     {[]*fake{{statusOnly: true}}, true, time.Time{}},
		"no successor":            {nil, true, time.Time{}},
	} {
		t.Run(name, func(t *testing.T) {
			old := &fake{dropped: true, state: own(steady(all, 0))}
			table := tableOf(append(c.successors, old)...)
			b := builderAt(table, noon)
			table.PlanRetirement(b, change.Task{})
			if old.removed != c.removed || old.cleaned || !b.Clock.NextDeadline().Equal(c.recheckAt) {
				t.Errorf("removed is %v, cleaned is %v, and the recheck is at %v", old.removed, old.cleaned, b.Clock.NextDeadline())
			}
			for i, successor := range c.successors {
				if successor.removed || successor.cleaned == successor.dropped {
					t.Errorf("successor %d: removed is %v, and cleaned is %v", i, successor.removed, successor.cleaned)
				}
			}
		})
	}
}

func TestWithoutAGoalOnlyANewRouterIsGivenWeights(t *testing.T) {
	old := &fake{noun: "old", state: own(steady(3000, 7000))}
	added := &fake{noun: "new", state: router.State{Shares: steady(1000, 9000)}}
	table := tableOf(old, added)
	table.PlanWeights(builderAt(table, noon), router.Goal{})
	if old.goal.Weights != nil || old.goal.Beside != "new" {
		t.Errorf("the old router is given %+v", old.goal)
	}
	if !slices.Equal(added.goal.Weights, traffic.Weights{3000, 7000}) || added.goal.Beside != "old" {
		t.Errorf("the new router is given %+v", added.goal)
	}
}

func TestTheStatusIsWrittenFirstIfItIsAStacksOnlyRoute(t *testing.T) {
	for name, c := range map[string]struct {
		reach  router.Reach
		goal   traffic.Weights
		writes int
	}{
		"its only route":   {router.NoRoute, traffic.Weights{0, all}, 1},
		"it has an object": {router.Reaches, traffic.Weights{0, all}, 0},
		"nothing changes":  {router.NoRoute, traffic.Weights{1000, 9000}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fake{reach: c.reach}
			table := tableOf(f)
			b := builderAt(table, noon)
			table.PlanWeights(b, router.Goal{Weights: c.goal})
			if len(b.Writes) != c.writes || !slices.Equal(f.goal.After.Writes, b.Writes) {
				t.Errorf("there are %d writes and the router waits for %d, want %d",
					len(b.Writes), len(f.goal.After.Writes), c.writes)
			}
		})
	}
}
