package core

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// releasing reports whether the release, and not the user, is the origin of the desired weights.
func (p *planner) releasing() bool { return p.set.Spec.Release != nil && p.routed }

func (p *planner) scene() *release.Scene {
	scene := &release.Scene{Builder: &p.Builder, Table: p.table, Weights: p.table.Weights(), Live: make([]workload.State, len(p.stacks))}
	if scene.Weights.Sum() == 0 {
		scene.Weights = p.fallback()
	}
	for i := range p.stacks {
		scene.Live[i] = p.stacks[i].live
	}
	scene.Shortfall = func(i int, size workload.Override) string {
		if !p.table.Routable(i) {
			return "no route can reach it"
		}
		return p.lacking(i, size)
	}
	return scene
}

// advanceRelease plans the recording of a release's progress, and reports whether the rest of the plan has to wait for it.
func (p *planner) advanceRelease() bool {
	var next *v1.ReleaseStatus
	var events []change.Event
	switch {
	case p.c.Advanced:
		return false
	case p.releasing():
		if next, events = release.Advance(p.scene()); next == nil {
			return false
		}
	case p.set.Status.Release == nil || p.frozen():
		return false
	}
	want := *p.set
	want.Status.Release = next
	write := change.Write{Verb: change.UpdateStatus, Live: p.set, Want: &want, Subject: p.set, Topic: change.TopicStackSetStatus, Events: events}
	return !p.Add(write, change.Step{}).Blocked
}

// frozen reports whether spec.release was removed, and spec.traffic still has weights from before it.
func (p *planner) frozen() bool {
	status := p.set.Status.Release
	if status == nil || p.set.Spec.Release != nil || !p.routed || status.TrafficHash != release.TrafficHash(p.set) {
		return false
	}
	weights := p.withoutArms(p.table.Weights())
	return weights.Sum() > 0 && !slices.EqualFunc(p.entries(weights), p.set.Spec.Traffic, sameEntry)
}

// releaseWish takes the desired weights, the sizes and the trial from the recorded status of the release.
func (p *planner) releaseWish() wish {
	var asked traffic.Weights
	status := p.set.Status.Release
	if status != nil && status.Overridden {
		if asked, _ = p.askedWeights(); asked.Sum() == 0 {
			asked = p.withoutArms(p.table.Weights())
		}
	}
	if p.c.Advanced && status == nil {
		p.Stall(p.set, v1.ReasonFeatureOff, release.EventStalled, "status.release is not stored, so no release can run: update the CRDs")
	}
	scene := p.scene()
	intent := release.Intend(scene, asked)
	w := wish{weights: intent.Next(scene), trial: intent.Trial, verbatim: true}
	desired := intent.Weights
	if desired == nil || p.table.Weights().Sum() == 0 {
		w.weights, w.fallback = p.withoutArms(scene.Weights), p.table.Weights().Sum() == 0
	}
	if desired == nil {
		desired = w.weights
	}
	// The progress that failed to be recorded may be an abort, so the older one is not acted on.
	if slices.Contains(p.c.Tried, model.KeyOf(p.set)) {
		w.weights = scene.Weights
	}
	for i := range p.stacks {
		plan := &p.stacks[i]
		plan.desired, plan.override, plan.idle = desired[i], intent.Sizes[i], intent.Idle[i]
	}
	return w
}

// try plans the routes for match and mirror. They pass the same gate as a weight, and follow the weights.
func (p *planner) try(trial router.Trial, carried change.Step) {
	var gate change.Step
	if !trial.Empty() {
		gate = p.stacks[trial.Candidate].record
		gate.Blocked = gate.Blocked || !carried.Done() || !p.ready(trial.Candidate) || p.stacks[trial.Stable].broken && trial.Mirror > 0
	}
	p.table.Try(&p.Builder, trial, gate)
}

func (p *planner) checkRelease() {
	switch {
	case p.set.Spec.Release == nil:
	case !p.routed:
		p.Stall(p.set, v1.ReasonInvalidSpec, release.EventStalled, "spec.release has no traffic to move: add spec.ingress, spec.routegroup, spec.httpRoute or spec.externalIngress, or remove it")
	case p.set.Spec.StackTemplate.OnChange == v1.OnChangeUpdate:
		p.Stall(p.set, v1.ReasonInvalidSpec, release.EventStalled, "spec.stackTemplate.onChange is Update, which would get round spec.release and is ignored: use NewStack")
	}
}
