package skipper

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// segmentPlan is one planning of all segments. The order of its writes is that of traffic.Layout.
type segmentPlan struct {
	*segments
	b        *change.Builder
	replaced bool
	targets  []traffic.Segment
	// syncBroken means that Skipper cannot parse an annotation which every Ingress takes from the StackSet.
	syncBroken bool
	// pinned names the Stacks whose segments set a cookie, if it has one.
	pinned router.MatchAndMirror
}

func (r *segments) planWeights(b *change.Builder, goal router.Goal, replaced bool) change.Task {
	// With no goal, the weights are the owned widths, so that packing them only trims overlaps.
	weights := goal.WeightsOr(r.carried)
	p := segmentPlan{segments: r, b: b, replaced: replaced, targets: r.layout.Pack(weights), pinned: goal.MatchAndMirror}
	p.syncBroken = checkSynced(r.in.Container) != nil
	p.warnOfDifferences(weights)

	var all change.Task
	moves := r.layout.Moves(p.targets, p.changes)
	moved := make(map[int]change.Task, len(moves))
	for _, move := range moves {
		after := goal.After
		for _, earlier := range move.After {
			after = after.And(moved[earlier])
		}
		after.Blocked = after.Blocked || p.awaitsOtherKind(move)
		moved[move.Stack] = p.planStack(move.Stack, after)
		all = all.And(moved[move.Stack])
	}
	for i := range r.stacks {
		if !p.changes(i) {
			p.planStack(i, change.Task{})
		}
	}
	p.planEdits(all)
	return all
}

// changes reports whether one of a Stack's objects has to be moved or made.
func (p *segmentPlan) changes(stack int) bool {
	for f := range forms {
		object := &p.stacks[stack].objects[f]
		if p.toBeMade(stack, f) || object.live != nil && !object.at(p.targets[stack]) {
			return true
		}
	}
	return false
}

func (p *segmentPlan) toBeMade(stack int, f form) bool {
	s, object := &p.in.Stacks[stack], &p.stacks[stack].objects[f]
	return object.live == nil && object.wanted && (!p.replaced || s.HasLentRouting()) && !s.Leaving()
}

// renderable reports whether an object can be rendered from its Stack's spec.
func (p *segmentPlan) renderable(stack int, f form) bool {
	invalid := p.in.Backends[stack].Invalid || f == asIngress && p.syncBroken
	return p.stacks[stack].objects[f].wanted && !invalid && !p.in.Stacks[stack].Leaving()
}

// drained reports whether the drain time has passed since a Stack's segment was last written.
func (p *segmentPlan) drained(stack int) bool {
	return p.b.Clock.Passed(p.carried[stack].ChangedAt.Add(p.in.Drain()))
}

// awaitsOtherKind holds a Stack back from giving up traffic to a route of another kind until
// that route has been there for the drain time. Skipper lists the kinds one after the other,
// so it could otherwise see the shrinking and not the growth.
func (p *segmentPlan) awaitsOtherKind(move traffic.Move) bool {
	giver, target := &p.stacks[move.Stack], p.targets[move.Stack]
	if target.Contains(giver.live) {
		return false
	}
	waits := false
	for i := range p.stacks {
		taker := &p.stacks[i]
		if i == move.Stack || !p.reaches(i) || taker.hasFormsOf(giver) {
			continue
		}
		// What the taker matches already counts too, as the giver may no longer own it.
		tookOver := !target.Contains(taker.live.Intersect(giver.live))
		if slices.Contains(move.After, i) || tookOver && !p.drained(i) {
			waits = true
		}
	}
	return waits
}

func (g *stackSegment) hasFormsOf(other *stackSegment) bool {
	for f := range forms {
		if other.objects[f].live != nil && !g.objects[f].wanted {
			return false
		}
	}
	return true
}

// planStack plans a Stack's objects, and returns the task that brings them all to the target.
func (p *segmentPlan) planStack(stack int, after change.Task) change.Task {
	var all change.Task
	for f := range forms {
		object := &p.stacks[stack].objects[f]
		switch {
		case p.toBeMade(stack, f):
			all = all.And(mustWrite(p.create(stack, f, after)))
		case object.live == nil:
		case !object.at(p.targets[stack]):
			all = all.And(mustWrite(p.move(stack, f, after)))
		case p.renderable(stack, f) && !p.awaitsEdit(stack, f):
			p.render(stack, f, change.Task{})
		default:
			p.removeIfUnwanted(stack, f)
		}
	}
	return all
}

// mustWrite blocks a task that has no write although its segment is not at the target. A webhook is undoing the move.
func mustWrite(task change.Task) change.Task { return task.BlockedIf(task.Done()) }

func (p *segmentPlan) create(stack int, f form, after change.Task) change.Task {
	if !p.renderable(stack, f) || f == asGroup && p.targets[stack].Empty() && p.awaitsTieBreaker(stack) {
		return change.Blocked()
	}
	return p.render(stack, f, after)
}

func (p *segmentPlan) move(stack int, f form, after change.Task) change.Task {
	object := &p.stacks[stack].objects[f]
	var task change.Task
	if p.renderable(stack, f) && change.Current(object.live, &p.in.Stacks[stack]) && !p.awaitsEdit(stack, f) {
		task = p.render(stack, f, after)
	} else {
		// An edit stays out of this write: if the API server refused it, the traffic could not move.
		task = p.moveOnly(stack, f, after)
	}
	if !object.readable {
		p.b.Warn(p.in.StackSet, v1.ReasonRoutesRepaired, EventFailedManageSegments,
			"%s has no readable TrafficSegment, and is rebuilt from the other segments and status.traffic",
			model.KeyOf(object.live))
	}
	return task
}

// removeIfUnwanted deletes a segment whose block was taken out of the Stack,
// once it is empty or the other kind has carried its traffic for the drain time.
func (p *segmentPlan) removeIfUnwanted(stack int, f form) {
	s := &p.in.Stacks[stack]
	object, other := &p.stacks[stack].objects[f], &p.stacks[stack].objects[f.other()]
	if object.wanted || s.Unreadable != "" || s.Leaving() {
		return
	}
	since := p.carried[stack].ChangedAt
	if !object.segment.Empty() {
		if !other.wanted || !other.at(object.segment) {
			return
		}
		since = model.Later(since, model.EndOfSecond(other.live.GetCreationTimestamp().Time))
	}
	if p.b.Clock.Passed(since.Add(p.in.Drain())) {
		p.b.Remove(object.live, s.Stack, f.topic(), change.Task{})
	}
}

// warnOfDifferences reports requests that only some of the weighted Stacks have a route for.
func (p *segmentPlan) warnOfDifferences(weights traffic.Weights) {
	var first *model.Stack
	for i, weight := range weights {
		switch {
		case weight == 0 || !p.reaches(i):
		case first == nil:
			first = &p.in.Stacks[i]
		default:
			p.compareRoutes(first, &p.in.Stacks[i])
		}
	}
	if first != nil {
		p.warnOfUnserved(weights, first)
	}
}

func (p *segmentPlan) compareRoutes(a, b *model.Stack) {
	for _, pair := range [2][2]*model.Stack{{a, b}, {b, a}} {
		if host := hostNotIn(pair[0].Routing(), pair[1].Routing()); host != "" {
			p.b.Warn(p.in.StackSet, v1.ReasonRoutesDiffer, EventFailedManageSegments,
				"%s serves the host %q and %s does not, so a share of its requests has no route: "+
					"finish the switch, or add the host", pair[0].Name, host, pair[1].Name)
		}
	}
	if !samePaths(a.Routing(), b.Routing()) {
		p.b.Warn(p.in.StackSet, v1.ReasonRoutesDiffer, EventFailedManageSegments,
			"%s and %s serve different paths, so a share of some requests may have no route: "+
				"finish the switch, or align the paths", a.Name, b.Name)
	}
}
