package core

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxRounds ends a pass in which something keeps undoing an experiment's status.
const maxRounds = 8

func (p *planner) experimentScene() *experiment.Scene {
	return &experiment.Scene{Builder: &p.Builder, Table: p.table, Unready: func(i int) string {
		s, live := &p.c.Stacks[i], &p.stacks[i].live
		if lacking := p.lacking(i, workload.Override{}); lacking != "" || s.Spec.MinReadySeconds <= 0 || live.Available >= live.Fit {
			return lacking
		}
		return fmt.Sprintf("its pods have not been ready for %d seconds", s.Spec.MinReadySeconds)
	}}
}

// eachExperiment leaves out one that a release has made and has yet to record as its own.
func (p *planner) eachExperiment(visit func(*experiment.Scene, *model.Experiment, experiment.Charge)) {
	if len(p.c.Experiments) == 0 {
		return
	}
	scene := p.experimentScene()
	for i := range p.c.Experiments {
		e := &p.c.Experiments[i]
		if p.c.Standalone() {
			visit(scene, e, experiment.Charge{})
		} else if charge, known := release.ChargeOf(p.c, p.table, e); known {
			visit(scene, e, charge)
		}
	}
}

// advanceExperiments plans the recording of their progress, and reports whether the rest of the plan has to wait for it.
func (p *planner) advanceExperiments() (planned bool) {
	if p.c.Rounds >= maxRounds {
		return false
	}
	p.eachExperiment(func(scene *experiment.Scene, e *model.Experiment, charge experiment.Charge) {
		if next, events := experiment.Advance(scene, e, charge); next != nil {
			want := *e.StackExperiment
			want.Status = *next
			write := change.Write{Verb: change.UpdateStatus, Live: e.StackExperiment, Want: &want, Subject: e.StackExperiment, Topic: change.TopicExperimentStatus, Events: events}
			planned = !p.Add(write, change.Step{}).Blocked || planned
		}
	})
	return planned
}

// RecordBy returns until when a container's readings may be kept from its plans, as if they had
// not been taken yet. It is zero if anything but the record of passing measurements depends on them.
func RecordBy(c *model.Container, now time.Time) (by time.Time) {
	for _, write := range Plan(c, now).Writes {
		live, was := write.Live.(*v1.StackExperiment)
		want, is := write.Want.(*v1.StackExperiment)
		if !was || !is {
			return time.Time{}
		}
		if at := analysis.RecordBy(&live.Status, &want.Status); at.IsZero() {
			return at
		} else if by.IsZero() || at.Before(by) {
			by = at
		}
	}
	return by
}

func (p *planner) runExperiments() (probes []model.Probe) {
	p.eachExperiment(func(scene *experiment.Scene, e *model.Experiment, charge experiment.Charge) {
		probes = append(probes, experiment.Act(scene, e, charge)...)
	})
	if !p.c.Standalone() && len(p.c.Experiments) > 0 {
		experiment.Prune(&p.Builder, func(e *model.Experiment) bool { return release.Refers(p.set.Status.Release, e) })
	}
	return probes
}

// experimentOf returns the experiment whose arm a Stack is, or nil.
func (p *planner) experimentOf(s *model.Stack) *model.Experiment {
	if at := slices.IndexFunc(p.c.Experiments, func(e model.Experiment) bool { return s.IsArm() && e.UID == s.ArmOf }); at >= 0 {
		return &p.c.Experiments[at]
	}
	return nil
}

// copied reports whether an arm borrows a Stack's configuration, or is about to.
func (p *planner) copied(s *model.Stack) bool {
	return slices.ContainsFunc(p.c.Experiments, func(e model.Experiment) bool {
		return experiment.Lasting(&e) && slices.ContainsFunc(e.Spec.Arms, func(arm v1.ExperimentArm) bool { return arm.StackName == s.Name })
	})
}

// holdArms keeps the arms of a lasting experiment up, and lets all others go as soon as they have drained.
func (p *planner) holdArms() {
	for i := range p.stacks {
		switch e, plan := p.experimentOf(&p.c.Stacks[i]), &p.stacks[i]; {
		case e == nil:
		case experiment.Lasting(e):
			plan.idle = release.Idle{Exempt: true}
		default:
			if plan.idle = (release.Idle{TTL: new(time.Duration)}); plan.override.Mode == workload.Own {
				plan.override = workload.Override{Mode: workload.Retire}
			}
		}
	}
}

// removeArms keeps the teardown order for an arm that requests may have reached.
func (p *planner) removeArms() {
	for i := range p.stacks {
		s, plan := &p.c.Stacks[i], &p.stacks[i]
		e := p.experimentOf(s)
		if e == nil || !e.Status.Phase.Final() || e.DeletionTimestamp != nil || p.table.Shares[i].Serving {
			continue
		}
		if !p.routed || !router.Routed(&s.Spec.Routing) || plan.demand.Down && plan.live.Stopped() {
			p.Remove(s.Stack, e.StackExperiment, change.TopicArm, change.Step{})
		}
	}
}

// withoutArms gives the weight of each arm back to the stable Stack that it came from, or else to the
// Stack that has most. It is for when no release says what the arms are to have.
func (p *planner) withoutArms(weights traffic.Weights) traffic.Weights {
	if len(p.c.Experiments) == 0 {
		return weights
	}
	rest := slices.Clone(weights)
	for i, weight := range weights {
		if e := p.experimentOf(&p.c.Stacks[i]); e != nil {
			rest[i] = 0
			if stable, exists := p.c.StackIndex(e.Spec.Stable); exists && !p.c.Stacks[stable].Leaving() && !p.c.Stacks[stable].IsArm() {
				rest[stable] += weight
			}
		}
	}
	switch {
	case rest.Sum() > 0:
		rest[slices.Index(rest, slices.Max(rest))] += weights.Sum() - rest.Sum()
	case weights.Sum() > 0:
		return p.fallback()
	}
	return rest
}

// saveExperiments writes the conditions. The rest of an experiment's status was recorded before the plan.
func (r *reporter) saveExperiments() {
	for i := range r.c.Experiments {
		e := &r.c.Experiments[i]
		status := &e.Status
		if e.DeletionTimestamp != nil || status.Phase == "" || r.toldOfEnd(e) {
			continue
		}
		if status.Phase.Final() && status.Phase != v1.VerdictSuccessful {
			r.Stall(e.StackExperiment, status.Reason, "", "%s", status.Message)
		} else if !status.Phase.Final() && !r.hasFinding(e) {
			continue // It was not looked at, and must not pass for complete.
		}
		if observation := r.observation(e.StackExperiment, &status.Observation, v1.ReasonCompleted); !r.sameObservation(e.StackExperiment, &observation, &status.Observation) {
			want := *e.StackExperiment
			want.Status.Observation = observation
			r.Add(change.Write{Verb: change.UpdateStatus, Live: e.StackExperiment, Want: &want, Subject: e.StackExperiment, Topic: change.TopicExperimentStatus}, change.Step{})
		}
	}
}

func (r *reporter) hasFinding(e *model.Experiment) bool {
	return slices.ContainsFunc(r.Findings, func(f change.Finding) bool { return f.Subject.GetUID() == e.UID })
}

// toldOfEnd spares a pass at rest the conditions of a StackSet's history.
func (r *reporter) toldOfEnd(e *model.Experiment) bool {
	ready := meta.FindStatusCondition(e.Status.Conditions, v1.ConditionReady)
	return e.Status.Phase.Final() && ready != nil && e.Status.ObservedGeneration == e.Generation &&
		ready.Reason == string(e.Status.Reason) && (ready.Message == "" || ready.Message == e.Status.Message) && !r.hasFinding(e)
}
