// Package failover keeps weights that are set by hand from sending requests to a Stack that cannot answer them.
//
// It keeps no record. A Stack gives its share up when it has no ready unit, and gets it back
// through the gate, which asks for far more. So one unit that comes and goes moves no traffic.
package failover

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Lend returns what is desired, with the next weights changed so that dead Stacks lend their shares to the others.
func Lend(b *change.Builder, o *observed.State, want desired.State) desired.State {
	present, asked := o.Routes.Weights(), want.Weights()
	if present.Sum() == 0 || asked.Sum() == 0 || b.HasFailed(model.KeyOf(o.StackSet)) {
		return want
	}
	if next, takers := leaveTheDead(o, present, asked); next != nil {
		want.Next, want.Stacks = next, slices.Clone(want.Stacks)
		for i, share := range takers {
			if share > 0 {
				want.Stacks[i].Admission = desired.AsRefuge
			}
		}
	} else if next := aroundLenders(o, &want, present, asked); next != nil {
		want.Next = next
	}
	for i := range o.Stacks {
		if asked[i] > 0 && want.Next[i] == 0 && want.Next.Sum() > 0 {
			b.Warn(o.StackSet, v1.ReasonFailedOver, change.EventTrafficNotSwitched,
				"%s is not ready, so the other weighted Stacks have its share until it is", o.Stacks[i].Name)
		}
	}
	return want
}

// leaveTheDead moves the traffic of the Stacks with no ready unit, and no other, as any other move may have to wait.
// It also returns the proportions in which that traffic is taken. Both are nil if there is nothing to move.
func leaveTheDead(o *observed.State, present, asked traffic.Weights) (next, takers traffic.Weights) {
	next = slices.Clone(present)
	found := false
	for i, share := range o.Routes.Shares {
		// An earlier move may have reached only some of the routes. The others must catch up on the same terms.
		if (share.Weight > 0 || share.Serving && share.Uncertain) && o.Dead(i) {
			next[i], found = 0, true
		}
	}
	if !found {
		return nil, nil
	}
	// A Stack without traffic may be far from ready, so it takes some only if no serving
	// one can. Last come those that serve and are to lose all, in a switch that has yet to be made.
	serving := slices.Clone(asked)
	for i, weight := range present {
		if weight == 0 {
			serving[i] = 0
		}
	}
	for _, proportions := range [...]traffic.Weights{serving, asked, present} {
		takers = make(traffic.Weights, len(asked))
		for i, weight := range proportions {
			if gate.CheckRefuge(o, i).None() {
				takers[i] = weight
			}
		}
		if takers.Sum() > 0 {
			return fillUp(next, takers, present.Unit()), takers
		}
	}
	return nil, nil
}

// aroundLenders gives each Stack its weight, but for those that have none now and are not ready. Their
// shares stay where they are. It returns nil if there is no such Stack, or if one that serves is to lose all.
func aroundLenders(o *observed.State, want *desired.State, present, asked traffic.Weights) traffic.Weights {
	next, borrowed := slices.Clone(asked), make(traffic.Weights, len(asked))
	for i, weight := range asked {
		switch {
		case weight == 0 && present[i] > 0:
			return nil
		case weight > 0 && present[i] == 0 && !gate.CheckAt(o, i, want.Stacks[i].Size, floorOf(o, i)).None():
			next[i] = 0
		}
		borrowed[i] = max(present[i]-weight, 0)
	}
	if next.Sum() == asked.Sum() {
		return nil
	}
	return fillUp(next, borrowed, min(present.Unit(), asked.Unit()))
}

// floorOf returns the floor that prescaling has recorded for a Stack, or 0.
func floorOf(o *observed.State, stack int) int32 { return o.Stacks[stack].Status.Prescaling.Replicas }

// fillUp adds what some weights lack of the whole, in whole units and in some proportions.
// What the rounding leaves goes to those that it has taken from, so none gets more than its part rounded up.
func fillUp(weights, proportions traffic.Weights, unit traffic.Weight) traffic.Weights {
	units, sum := int64((traffic.Total-weights.Sum())/unit), int64(proportions.Sum())
	var given, reached int64
	for i, proportion := range proportions {
		reached += int64(proportion)
		part := units*reached/sum - given
		weights[i] += traffic.Weight(part) * unit
		given += part
	}
	return weights
}
