// Package core decides. Plan turns a container into ordered writes, and Report turns
// their outcomes into statuses and events.
//
// Nothing here or below has a client, a clock, a logger or state of its own, and nothing
// changes its input. The same container and time always give the same plan.
package core

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Decision is the plan for one container.
type Decision struct {
	// Writes is in an order that respects their dependencies.
	Writes []change.Write
	// Switch holds those of the writes that move traffic.
	Switch []change.ID
	// RecheckAt is the first moment at which time alone changes the plan, or zero.
	RecheckAt time.Time
	// Probes is all the measurements that are wanted. Their readings come back in a later container.
	Probes []model.Probe
	// Preliminary means that the rest of the plan depends on what the server makes
	// of these writes. Apply them, and go on with Resume.
	Preliminary bool

	findings []change.Finding
	// failures and events are those of the preliminary decisions before this one.
	failures []change.Finding
	events   []change.Event
	// table and stacks are nil if the Stacks were not looked at.
	table  *router.Table
	stacks []stackPlan
	// goal is the weights that the routes were to carry, and nil if none could move.
	goal traffic.Weights
	// alike goes into the memo.
	alike model.SpecPair
}

// stackPlan is what is known and decided about one Stack.
type stackPlan struct {
	name string
	// unfit means that nothing can be rendered from the spec, and broken that no route can.
	unfit, broken bool
	// ports is nil if no Service can be rendered.
	ports []corev1.ServicePort
	// portless means that it needs none.
	portless bool
	live     workload.State

	desired    traffic.Weight
	prescaling v1.PrescalingStatus
	// record is the status write that the Stack's growth waits for.
	record change.Step

	// override and idle are a release's say.
	override workload.Override
	idle     release.Idle

	demand workload.Demand
	size   workload.Size
}

type planner struct {
	change.Builder
	c      *model.Container
	set    *v1.StackSet
	routed bool
	table  *router.Table
	stacks []stackPlan
	alike  model.SpecPair
}

// Plan decides what to write for one container.
func Plan(c *model.Container, now time.Time) *Decision {
	p := &planner{Builder: change.Builder{Container: c, Now: now}, c: c, set: c.StackSet, routed: router.Routed(&c.StackSet.Spec.Routing)}
	d := &Decision{}
	switch {
	case p.set.DeletionTimestamp != nil:
		// Its Stacks are being collected or orphaned. Neither is a reason to move their traffic.
	case c.Unreadable != "":
		p.Stall(p.set, v1.ReasonUnreadable, change.EventFailedManageStackSet, "%s", c.Unreadable)
	case !c.Standalone() && p.createStack():
		d.Preliminary = true
	default:
		p.table = router.Read(c)
		p.survey()
		if d.Preliminary = p.advanceExperiments() || p.advanceRelease(); !d.Preliminary {
			p.planStacks(d)
		}
	}
	d.Writes, d.RecheckAt, d.findings, d.table, d.stacks = p.Writes, p.RecheckAt, p.Findings, p.table, p.stacks
	d.alike = p.alike
	return d
}

// Resume goes on with a pass after a preliminary decision, on the container as its writes left it.
// Such decisions are a new Stack, and the progress of experiments and of a release.
func Resume(c *model.Container, preliminary *Decision, outcomes []change.Outcome, now time.Time) (*model.Container, *Decision) {
	next := *change.After(c, preliminary.Writes, outcomes)
	next.Rounds++
	for i := range preliminary.Writes {
		w := &preliminary.Writes[i]
		// A webhook may have given the new Stack away, and creating it again would never end.
		if key := w.Key(); outcomes[i].Result != change.Applied || w.Verb == change.Create && next.Owned.Get(key.Kind, key.Name) == nil {
			next.Tried = append(slices.Clip(next.Tried), key)
		} else if key.Kind == model.KindStackSet {
			next.Advanced = true
		}
	}
	d := Plan(&next, now)
	d.failures = slices.Concat(preliminary.failures, change.Failures(preliminary.Writes, outcomes))
	d.events = slices.Concat(preliminary.events, change.AppliedEvents(preliminary.Writes, outcomes))
	return &next, d
}

// Onward goes on with a pass whose writes have all been made, if their switch lets a release advance. That spares
// the statuses of a state which would last for one pass. It returns nil if the pass is to end with its report.
func Onward(c *model.Container, d *Decision, outcomes []change.Outcome, now time.Time) (*model.Container, *Decision) {
	if c.StackSet.Spec.Release == nil || len(d.Switch) == 0 || len(c.Tried) > 0 || !change.AllApplied(outcomes) {
		return nil, nil
	}
	// The report tells of a switch by what status.traffic said before it.
	if slices.ContainsFunc(d.Writes, func(w change.Write) bool { return w.Key().Kind == model.KindStackSet }) {
		return nil, nil
	}
	next := *change.After(c, d.Writes, outcomes)
	next.Memo.Residue, next.Advanced = change.Remember(&next, d.Writes, outcomes), false
	onward := Plan(&next, now)
	if !onward.Preliminary {
		return nil, nil
	}
	onward.failures, onward.events = d.failures, slices.Concat(d.events, change.AppliedEvents(d.Writes, outcomes))
	return &next, onward
}

func (p *planner) planStacks(d *Decision) {
	p.checkRelease()
	wish := p.wish()
	p.holdArms()
	p.prescale()
	d.goal = p.gate(wish)
	records := p.recordProgress(d.goal, wish.trial)

	goal := router.Goal{Weights: d.goal, Trial: wish.trial, Broken: func(i int) bool { return p.stacks[i].broken }}
	if d.goal != nil {
		goal.After = records
	}
	goal.After.Blocked = goal.After.Blocked || p.table.Blind() != ""
	carried := p.table.Carry(&p.Builder, goal)
	if p.moves(d.goal) {
		d.Switch = carried.Writes
	}

	p.try(wish.trial, carried)

	var repointed change.Step
	for i := range p.stacks {
		repointed = repointed.And(p.runStack(i, d.goal, carried))
	}
	if carried.Done() && !goal.After.Blocked {
		p.table.Retire(&p.Builder, repointed)
	}
	d.Probes = p.runExperiments()
	p.removeArms()
	if !p.c.Standalone() {
		p.writeBack(wish)
		p.followTemplate()
		p.removeExcess()
	}
}
