package release

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func hasExperiment(step *v1.Step) bool { return step.Experiment != nil || len(step.Analysis) > 0 }

func armWeights(step *v1.Step) map[string]traffic.Weight {
	if step.Experiment == nil {
		return nil
	}
	weights := map[string]traffic.Weight{}
	for i := range step.Experiment.Arms {
		if arm := &step.Experiment.Arms[i]; arm.Weight > 0 {
			weights[arm.Name] = traffic.FromPercent(arm.Weight)
		}
	}
	return weights
}

// specFor returns the experiment of a step or, if that is nil, of the plan's background analysis.
func specFor(plan *v1.Release, step *v1.Step, stable, candidate string) *v1.ExperimentSpec {
	spec := &v1.ExperimentSpec{Stable: stable, Candidate: candidate}
	if step == nil {
		spec.Analysis = plan.Analysis
		spec.ProgressDeadline = &metav1.Duration{Duration: deadlineOf(plan, nil)}
		return spec
	}
	spec.Analysis = step.Analysis
	spec.ProgressDeadline = &metav1.Duration{Duration: deadlineOf(plan, step.Deadline)}
	if step.Experiment == nil {
		return spec
	}
	spec.Analysis = slices.Concat(step.Analysis, step.Experiment.Analysis)
	spec.Duration = step.Experiment.Duration
	spec.ProgressDeadline = cmp.Or(step.Experiment.ProgressDeadline, spec.ProgressDeadline)
	for _, arm := range step.Experiment.Arms {
		if arm.From != "" {
			arm.StackName = map[v1.Side]string{v1.SideStable: stable, v1.SideCandidate: candidate}[arm.From]
		}
		spec.Arms = append(spec.Arms, v1.ExperimentArm{Arm: arm.Arm, PodTemplate: arm.PodTemplate})
	}
	return spec
}

func (v *view) specOf(run *v1.Run) *v1.ExperimentSpec {
	var step *v1.Step
	if run != v.status.BackgroundRun {
		step = new(v.step().Step)
	}
	return specFor(v.status.Plan, step, v.status.Stable, v.status.Candidate)
}

// checkExperiments refuses a plan with an experiment that would be refused.
func (v *view) checkExperiments(plan *v1.Release, candidate string) error {
	check := func(step *v1.Step, role experiment.Role) error {
		if off := v.o.Off(model.KindExperiment); off != "" {
			return errors.New("no analysis or experiment can run. " + off)
		}
		return experiment.Check(v.o, specFor(plan, step, v.status.Stable, candidate), role)
	}
	if len(plan.Analysis) > 0 {
		if err := check(nil, experiment.Role{Background: true}); err != nil {
			return fmt.Errorf("spec.release: %w", err)
		}
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if !hasExperiment(step) {
			continue
		}
		if err := check(step, experiment.Role{Step: true, Weights: armWeights(step)}); err != nil {
			return fmt.Errorf("spec.release.steps[%d]: %w", i, err)
		}
	}
	return nil
}

// RoleOf returns what the recorded status asks of one of a StackSet's experiments.
// It is not known while the release has yet to decide whether the experiment is its own.
func RoleOf(o *observed.State, e *model.Experiment) (role experiment.Role, known bool) {
	status := o.StackSet.Status.Release
	if StateOf(status) == Idle || o.StackSet.Spec.Release == nil {
		return experiment.Role{Dismissed: true}, true
	}
	for _, run := range runsOf(status) {
		if run.Experiment != e.Name || run.UID != "" && run.UID != e.UID {
			continue
		}
		if run == status.StepRun {
			role = experiment.Role{Step: true, Weights: armWeights(new(stepOf(status).Step))}
		} else {
			role = experiment.Role{Background: true, Until: status.BackgroundUntil}
		}
		candidate, exists := o.StackIndex(status.Candidate)
		role.NoTraffic = len(role.Weights) == 0 && (!exists || !o.Routes.Shares[candidate].Serving)
		return role, run.UID != ""
	}
	return experiment.Role{Dismissed: true}, true
}

// arms returns the arms that a step needs now, by their positions, with their weights.
func (v *view) arms(step *v1.Step) map[int]traffic.Weight {
	run := v.status.StepRun
	if run == nil {
		return nil
	}
	e := v.o.Experiment(run.Experiment)
	if e == nil || e.UID != run.UID || !e.Active() {
		return nil
	}
	arms, weights := map[int]traffic.Weight{}, armWeights(step)
	for i := range e.Status.Arms {
		arm := &e.Status.Arms[i]
		if at := experiment.FindArm(v.o.Container, e, arm); at != none {
			arms[at] = weights[arm.Name]
		}
	}
	return arms
}

// planExperiments makes the object of each run that has none, and passes on what stalls the others.
func planExperiments(b *change.Builder, v *view) {
	if !v.state.Advancing() {
		return
	}
	off := v.o.Off(model.KindExperiment)
	for _, run := range runsOf(v.status) {
		e := v.o.Experiment(run.Experiment)
		switch {
		case run.Phase.Final():
		case off != "":
			b.Stall(v.set, v1.ReasonFeatureOff, EventStalled, "experiment %s cannot run. %s", run.Experiment, off)
		case e != nil:
			if stalled := meta.FindStatusCondition(e.Status.Conditions, v1.ConditionStalled); stalled != nil {
				b.Stall(v.set, v1.Reason(stalled.Reason), "", "experiment %s: %s", e.Name, stalled.Message)
			}
		case run.UID == "" && v.o.Others.Get(model.KindExperiment, run.Experiment) == nil:
			want := v.newExperiment(run)
			b.Add(change.Write{Verb: change.Create, Want: want, Subject: v.set, Topic: change.TopicExperiment}, change.Task{})
		}
	}
}

func (v *view) newExperiment(run *v1.Run) *v1.StackExperiment {
	spec := v.specOf(run)
	return &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       v.set.Namespace,
			Name:            run.Experiment,
			OwnerReferences: []metav1.OwnerReference{model.Reference(v.set)},
			Labels:          change.Overlay(change.Untracked(v.set.Labels), map[string]string{v1.LabelStackSet: v.set.Name}),
			Annotations:     experiment.WithController(v.set, map[string]string{v1.AnnotationSpecHash: model.Hash(spec)}),
		},
		Spec: *spec,
	}
}
