package router

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// PlanWeights plans the writes that bring the goal to every route.
func (t *Table) PlanWeights(b *change.Builder, goal Goal) change.Task {
	all := t.planStatus(b, goal)
	goal.After = goal.After.And(all)
	for i := range slices.Backward(t.members) {
		m, own := &t.members[i], goal
		own.Beside = t.beside(m)
		// With no goal each router keeps its own weights. One that has none yet starts from those of the rest.
		if m.state.Shares != nil && !m.state.OwnWeights {
			own.Weights = goal.WeightsOr(t.Shares)
		}
		all = all.And(m.PlanWeights(b, own))
	}
	return all
}

// planStatus puts the goal into status.traffic first, if that is the only route of a Stack whose weight changes.
func (t *Table) planStatus(b *change.Builder, goal Goal) change.Task {
	for i, weight := range goal.Weights {
		if weight != t.reported[i] && t.ByStatus(i) && !t.Stacks[i].Leaving() {
			want := *t.StackSet
			want.Status.Traffic = t.StatusEntries(goal.Weights)
			return b.Add(change.StatusWrite(t.StackSet, &want), goal.After)
		}
	}
	return change.Task{}
}

func (t *Table) beside(m *member) string {
	for i := range t.members {
		if other := &t.members[i]; other != m && other.carries() && !other.traits.Portless {
			return other.traits.Noun
		}
	}
	return ""
}

// PlanMatchAndMirror plans the routes that are asked for, and the removal of all others. Whatever sends the
// candidate new requests waits for the gate; while that is blocked, a route that would have to change is removed.
func (t *Table) PlanMatchAndMirror(b *change.Builder, asked MatchAndMirror, gate change.Task) {
	for i := range t.members {
		t.members[i].PlanMatchAndMirror(b, asked, gate)
	}
}

// PlanPreview plans the routes that reach a Stack under its own host name, whatever its weight.
func (t *Table) PlanPreview(b *change.Builder, stack int) {
	for i := range slices.Backward(t.members) {
		t.members[i].PlanPreview(b, stack)
	}
}

// Retiring reports whether there are objects that others are to replace.
func (t *Table) Retiring() bool {
	return slices.ContainsFunc(t.members, func(m member) bool { return m.state.Converting || m.leaving && m.state.Exists })
}

// PlanRetirement is the one rule for removing routers. One that the StackSet has dropped goes once all that it
// asks for could have served alone for the switch TTL, which gives clients and DNS the time to follow.
// It also lets each router end a conversion between modes of its own.
// The caller must make sure that the routes carry their goal, and that nothing moves in this pass.
func (t *Table) PlanRetirement(b *change.Builder, after change.Task) {
	for i := range t.members {
		if m := &t.members[i]; m.leaving && m.state.Exists && t.successorsProven(b.Clock) {
			m.PlanRemoval(b, after)
		}
	}
	for i := range t.members {
		if m := &t.members[i]; !m.leaving {
			m.PlanConversionEnd(b, after)
		}
	}
}

func (t *Table) successorsProven(clock *model.Clock) bool {
	for i := range t.members {
		if m := &t.members[i]; m.asked && !m.traits.StatusOnly {
			since, complete := m.CompleteSince()
			if !complete || !t.OutlastedTTL(clock, since) {
				return false
			}
		}
	}
	return true
}

// OutlastedTTL reports whether a route that was complete at a stored time may now do without the one that it replaces.
func (in *Input) OutlastedTTL(clock *model.Clock, since time.Time) bool {
	return clock.Passed(model.EndOfSecond(since).Add(in.Options.SourceSwitchTTL))
}
