package release

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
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

// backgroundSpec returns the experiment of some analyses that run beside the steps or the watch.
func backgroundSpec(plan *v1.Release, analyses []v1.AnalysisRef, stable, candidate string) *v1.ExperimentSpec {
	deadline := &metav1.Duration{Duration: deadlineOf(plan, nil)}
	return &v1.ExperimentSpec{Stable: stable, Candidate: candidate, Analysis: analyses, ProgressDeadline: deadline}
}

// stepSpec returns the experiment of a step.
func stepSpec(plan *v1.Release, step *v1.Step, stable, candidate string) *v1.ExperimentSpec {
	spec := &v1.ExperimentSpec{Stable: stable, Candidate: candidate, Analysis: step.Analysis}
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
	status := v.status
	if run == status.BackgroundRun {
		return backgroundSpec(status.Plan, v.backgroundAnalysis(), status.Stable, status.Candidate)
	}
	return stepSpec(status.Plan, new(v.step().Step), status.Stable, status.Candidate)
}

// checkExperiments refuses a plan with an experiment that would be refused.
func (v *view) checkExperiments(plan *v1.Release, candidate string) error {
	check := func(field string, spec *v1.ExperimentSpec, role experiment.Role) error {
		if off := v.o.Off(model.KindExperiment); off != "" {
			return fmt.Errorf("%s: no analysis or experiment can run. %s", field, off)
		}
		if err := experiment.Check(v.o, spec, role); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
		return nil
	}
	background := func(field string, analyses []v1.AnalysisRef) error {
		if len(analyses) == 0 {
			return nil
		}
		return check(field, backgroundSpec(plan, analyses, v.status.Stable, candidate), experiment.Role{Background: true})
	}
	if err := background("spec.release", plan.Analysis); err != nil {
		return err
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if !hasExperiment(step) {
			continue
		}
		field, role := fmt.Sprintf("spec.release.steps[%d]", i), experiment.Role{Step: true, Weights: armWeights(step)}
		if err := check(field, stepSpec(plan, step, v.status.Stable, candidate), role); err != nil {
			return err
		}
	}
	return background("spec.release.watch", ptr.Deref(plan.Watch, v1.Watch{}).Analysis)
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
			role = stepRole(status)
		} else {
			recovering := len(history.Losses(status)) > 0
			role = experiment.Role{Background: true, Until: status.BackgroundUntil, Suspended: recovering}
		}
		role.Suspended = role.Suspended || model.Parked(o.StackSet)
		candidate, exists := o.StackIndex(status.Candidate)
		role.NoTraffic = len(role.Weights) == 0 && (!exists || !o.Routes.Shares[candidate].Serving)
		return role, run.UID != ""
	}
	return experiment.Role{Dismissed: true}, true
}

// stepRole returns the role of the step's experiment. A step that has one and is not routed has had a loss
// of health. Time without traffic is no evidence, so the experiment's duration starts anew with the wait.
func stepRole(status *v1.ReleaseStatus) experiment.Role {
	step, routedAt := stepOf(status).Step, status.StepRoutedAt
	role := experiment.Role{Step: true, Weights: armWeights(&step), Suspended: routedAt == nil}
	if routedAt != nil && step.Experiment != nil && step.Experiment.Duration != nil {
		role.Until = &metav1.Time{Time: routedAt.Add(step.Experiment.Duration.Duration)}
	}
	return role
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
