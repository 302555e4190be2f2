package release

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func judged(step *v1.Step) bool { return step.Experiment != nil || len(step.Analysis) > 0 }

// checkArms checks what only a step's arms have. The error starts with a field of the step.
func checkArms(step *v1.Step, candidate traffic.Weight) error {
	if step.Experiment == nil {
		return nil
	}
	left := traffic.Total - candidate
	for i := range step.Experiment.Arms {
		arm := &step.Experiment.Arms[i]
		sources := len(slices.DeleteFunc([]bool{arm.From != "", arm.StackName != "", arm.PodTemplate != nil}, func(set bool) bool { return !set }))
		switch left -= traffic.FromPercent(arm.Weight); {
		case sources != 1:
			return fmt.Errorf("experiment.arms[%d] has %d of from, stackName and podTemplate: set exactly one", i, sources)
		case arm.Weight != 0 && !(arm.Weight >= 0.01 && arm.Weight <= 100):
			return fmt.Errorf("experiment.arms[%d].weight is %v: give 0.01 to 100", i, arm.Weight)
		case left < 0:
			return fmt.Errorf("experiment.arms[%d].weight takes the arms and the candidate past 100: lower it", i)
		}
	}
	return nil
}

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

// specFor returns the experiment of a step or, if that is nil, of the plan's own analysis.
func specFor(plan *v1.Release, step *v1.Step, stable, candidate string) *v1.ExperimentSpec {
	spec := &v1.ExperimentSpec{Stable: stable, Candidate: candidate, Analysis: plan.Analysis, ProgressDeadline: &metav1.Duration{Duration: deadlineOf(plan, nil)}}
	if step == nil {
		return spec
	}
	spec.Analysis, spec.ProgressDeadline.Duration = step.Analysis, deadlineOf(plan, step.Deadline)
	if step.Experiment == nil {
		return spec
	}
	spec.Analysis, spec.Duration = slices.Concat(step.Analysis, step.Experiment.Analysis), step.Experiment.Duration
	if own := step.Experiment.ProgressDeadline; own != nil {
		spec.ProgressDeadline = own
	}
	for _, arm := range step.Experiment.Arms {
		if arm.From != "" {
			arm.StackName = map[v1.Side]string{v1.SideStable: stable, v1.SideCandidate: candidate}[arm.From]
		}
		spec.Arms = append(spec.Arms, v1.ExperimentArm{Arm: arm.Arm, PodTemplate: arm.PodTemplate})
	}
	return spec
}

func (v *view) specOf(run *v1.Run) *v1.ExperimentSpec {
	if run == v.status.BackgroundRun {
		return specFor(v.status.Plan, nil, v.status.Stable, v.status.Candidate)
	}
	st := stageOf(v.status)
	return specFor(v.status.Plan, &st.Step, v.status.Stable, v.status.Candidate)
}

// checkExperiments refuses, before the first step, a plan with an experiment that would be refused.
func (v *view) checkExperiments(plan *v1.Release, stable, candidate string) error {
	check := func(step *v1.Step, charge experiment.Charge) error {
		if off := v.Container.Off(model.KindExperiment); off != "" {
			return errors.New("no analysis or experiment can run. " + off)
		}
		return experiment.Check(&experiment.Scene{Builder: v.Builder, Table: v.Table}, specFor(plan, step, stable, candidate), charge)
	}
	if len(plan.Analysis) > 0 {
		if err := check(nil, experiment.Charge{Background: true}); err != nil {
			return fmt.Errorf("spec.release: %w", err)
		}
	}
	for i := range plan.Steps {
		if step := &plan.Steps[i]; judged(step) {
			if err := check(step, experiment.Charge{Step: true, Weights: armWeights(step)}); err != nil {
				return fmt.Errorf("spec.release.steps[%d]: %w", i, err)
			}
		}
	}
	return nil
}

// ChargeOf returns what the recorded status asks of one of a StackSet's experiments.
// It is not known while the release has yet to decide whether the experiment is its own.
func ChargeOf(c *model.Container, table *router.Table, e *model.Experiment) (charge experiment.Charge, known bool) {
	status := c.StackSet.Status.Release
	if status == nil || status.Plan == nil || c.StackSet.Spec.Release == nil {
		return experiment.Charge{Dismissed: true}, true
	}
	for _, run := range runsOf(status) {
		if run.Experiment != e.Name || run.UID != "" && run.UID != e.UID {
			continue
		}
		if charge = (experiment.Charge{Background: true, Until: status.BackgroundUntil}); run == status.StepRun {
			st := stageOf(status)
			charge = experiment.Charge{Step: true, Weights: armWeights(&st.Step)}
		}
		candidate, exists := c.StackIndex(status.Candidate)
		charge.Idle = len(charge.Weights) == 0 && (!exists || !table.Shares[candidate].Serving)
		return charge, run.UID != ""
	}
	return experiment.Charge{Dismissed: true}, true
}

// arms returns the positions of the arms that the step needs now, with their weights.
func (v *view) arms(st *stage) map[int]traffic.Weight {
	run := v.status.StepRun
	if run == nil || !v.moving() {
		return nil
	}
	e := v.Container.Experiment(run.Experiment)
	if e == nil || e.UID != run.UID || !experiment.Lasting(e) {
		return nil
	}
	arms, weights := map[int]traffic.Weight{}, armWeights(&st.Step)
	for i := range e.Status.Arms {
		if at, exists := experiment.Arm(v.Container, e, &e.Status.Arms[i]); exists {
			arms[at] = weights[e.Status.Arms[i].Name]
		}
	}
	return arms
}

// createExperiments makes the object of each run that has none, and passes on what stalls the others.
func (v *view) createExperiments() {
	c := v.Container
	for _, run := range runsOf(v.status) {
		switch e, off := c.Experiment(run.Experiment), c.Off(model.KindExperiment); {
		case !v.moving() || run.Phase.Final():
		case off != "":
			v.Stall(v.set, v1.ReasonFeatureOff, EventStalled, "experiment %s cannot run. %s", run.Experiment, off)
		case e != nil:
			if stalled := meta.FindStatusCondition(e.Status.Conditions, v1.ConditionStalled); stalled != nil {
				v.Stall(v.set, v1.Reason(stalled.Reason), "", "experiment %s: %s", e.Name, stalled.Message)
			}
		case run.UID == "" && c.Others.Get(model.KindExperiment, run.Experiment) == nil:
			spec := v.specOf(run)
			want := &v1.StackExperiment{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: v.set.Namespace, Name: run.Experiment, OwnerReferences: []metav1.OwnerReference{model.Reference(v.set)},
				Labels:      change.Overlay(v.set.Labels, map[string]string{v1.LabelStackSet: v.set.Name}),
				Annotations: experiment.Inherit(v.set, map[string]string{v1.AnnotationSpecHash: model.Hash(spec)}),
			}}
			v.Add(change.Write{Verb: change.Create, Want: want, Subject: v.set, Topic: change.TopicExperiment}, change.Step{})
		}
	}
}
