package router

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// segmentPlan is one planning of all segments. The order of its writes is that of traffic.Layout.
type segmentPlan struct {
	*segments
	b        *change.Builder
	goal     Goal
	replaced bool
	targets  []traffic.Segment
}

func (r *segments) carry(b *change.Builder, goal Goal, replaced bool) change.Step {
	// With no goal, the weights are the owned widths, so that packing them only trims overlaps.
	weights := goal.or(r.carried)
	p := segmentPlan{segments: r, b: b, goal: goal, replaced: replaced, targets: r.layout.Pack(weights)}
	r.warnOfDifferences(b, weights)

	var all change.Step
	moves := r.layout.Moves(p.targets, p.changes)
	steps := make(map[int]change.Step, len(moves))
	for _, move := range moves {
		after := goal.After
		for _, earlier := range move.After {
			after = after.And(steps[earlier])
		}
		after.Blocked = after.Blocked || p.awaitsOtherKind(move)
		steps[move.Stack] = p.write(move.Stack, after)
		all = all.And(steps[move.Stack])
	}
	for i := range r.stacks {
		if !p.changes(i) {
			p.write(i, change.Step{})
		}
	}
	return all
}

// changes reports whether one of a Stack's objects has to be moved or made.
func (p *segmentPlan) changes(stack int) bool {
	return slices.ContainsFunc(p.stacks[stack].forms[:], func(form segmentForm) bool {
		if form.object == nil {
			return form.wanted && !p.replaced && !p.c.Stacks[stack].Leaving()
		}
		return !form.at(p.targets[stack])
	})
}

// awaitsOtherKind holds a Stack back from giving up traffic to a route of another kind until
// that route has been there for the drain time. Skipper lists the kinds one after the other,
// so it could otherwise see the shrinking and not the growth.
func (p *segmentPlan) awaitsOtherKind(move traffic.Move) bool {
	giver, target := &p.stacks[move.Stack], p.targets[move.Stack]
	if giver.live.Intersect(target) == giver.live {
		return false
	}
	waits := false
	for i := range p.stacks {
		taker := &p.stacks[i]
		if i == move.Stack || !p.reaches(i) || taker.hasKindsOf(giver) {
			continue
		}
		// What the taker matches already counts too: the giver may no longer own it.
		shared := taker.live.Intersect(giver.live)
		if slices.Contains(move.After, i) ||
			shared.Intersect(target) != shared && !p.b.Passed(p.carried[i].ChangedAt.Add(model.Drain(p.c.StackSet))) {
			waits = true
		}
	}
	return waits
}

func (g *stackSegment) hasKindsOf(other *stackSegment) bool {
	for form := range g.forms {
		if other.forms[form].object != nil && !g.forms[form].wanted {
			return false
		}
	}
	return true
}

// write plans a Stack's objects, and returns the step that brings them all to the target.
func (p *segmentPlan) write(stack int, after change.Step) change.Step {
	var all change.Step
	s, g, target := &p.c.Stacks[stack], &p.stacks[stack], p.targets[stack]
	for form := range g.forms {
		f := &g.forms[form]
		renderable := f.wanted && !p.goal.Broken(stack) && !s.Leaving()
		var step change.Step
		switch {
		case f.object == nil && (!f.wanted || p.replaced || s.Leaving()):
			continue
		case f.object == nil && (!renderable || form == 1 && target.Empty() && p.awaitsLift(stack)):
			step.Blocked = true
		case f.at(target) && renderable:
			p.render(stack, form, change.Step{})
			continue
		case f.at(target):
			p.removeIfUnwanted(stack, form)
			continue
		case f.object == nil || renderable && change.Current(f.object, s):
			step = p.render(stack, form, after)
		default:
			// An edit of the Stack that the API server refuses must not pin its traffic.
			step = p.moveOnly(stack, form, after)
		}
		if f.object != nil && !f.readable {
			p.b.Warn(p.c.StackSet, v1.ReasonRoutesRepaired, change.EventFailedManageSegments,
				"%s has no readable TrafficSegment, and is rebuilt from the other segments and status.traffic", model.KeyOf(f.object))
		}
		// No write for a segment that is not at its target means that a webhook undoes the move.
		step.Blocked = step.Blocked || step.Done()
		all = all.And(step)
	}
	return all
}

// removeIfUnwanted deletes a segment whose block was taken out of the Stack,
// once it is empty or the other kind has carried its traffic for the drain time.
func (p *segmentPlan) removeIfUnwanted(stack, form int) {
	s, g := &p.c.Stacks[stack], &p.stacks[stack]
	f, other := &g.forms[form], &g.forms[1-form]
	if f.wanted || s.Unreadable != "" || s.Leaving() {
		return
	}
	since := p.carried[stack].ChangedAt
	if !f.segment.Empty() {
		if !other.wanted || !other.at(f.segment) {
			return
		}
		since = latest(since, model.EndOfSecond(other.object.GetCreationTimestamp().Time))
	}
	if p.b.Passed(since.Add(model.Drain(p.c.StackSet))) {
		p.b.Remove(f.object, s.Stack, segmentTopic(form), change.Step{})
	}
}
