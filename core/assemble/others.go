package assemble

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Want implements model.Wanted. It keeps the object that has a name, unless that is the claimant's own.
func (a *assembly) Want(kind model.Kind, name string) {
	if name == "" || a.claimant.Get(kind, name) != nil {
		return
	}
	if other := a.find(kind, name); other != nil && !slices.Contains(a.Others, other) {
		a.Others = append(a.Others, other)
	}
}

func (a *assembly) find(kind model.Kind, name string) model.Object {
	key := model.Key{Kind: kind, Namespace: a.StackSet.Namespace, Name: name}
	if builtin.Kinds().Info(kind).ClusterScoped {
		key.Namespace = ""
	}
	if !model.NamedAfter(key, a.Owner) {
		a.takeInterest(model.Interest(key))
	}
	return a.index.Get(key)
}

func (a *assembly) takeInterest(interest model.Interest) {
	if !slices.Contains(a.Interests, interest) {
		a.Interests = append(a.Interests, interest)
	}
}

// lookUpForStackSet looks up the names that the StackSet and its releases may create or refer to.
func (a *assembly) lookUpForStackSet() {
	a.claimant = a.Owned
	set := a.StackSet
	a.Want(model.KindStack, a.CurrentStack)
	a.wantForPlan(set.Spec.Release)
	if status := set.Status.Release; status != nil {
		a.wantForPlan(status.Plan)
		for _, run := range [...]*v1.Run{status.StepRun, status.BackgroundRun} {
			if run != nil {
				a.Want(model.KindExperiment, run.Experiment)
			}
		}
	}
	for _, r := range builtin.Routers() {
		r.StackSetNames(set, a)
	}
}

// lookUpForStack looks up the names that a Stack may create or refer to.
func (a *assembly) lookUpForStack(name string, application *v1.Application, routing *v1.Routing, owned model.Objects) {
	a.claimant = owned
	builtin.Workloads().Asked(application).Names(name, a)
	a.Want(model.KindService, name)
	if application.Autoscaler != nil {
		a.Want(model.KindHPA, name)
	}
	if application.DisruptionBudget != nil {
		a.Want(budget.Kind, name)
	}
	for _, r := range builtin.Routers() {
		r.StackNames(a.StackSet, name, routing, a)
	}
	for i := range application.ConfigurationResources {
		a.Want(config.ObjectOf(&application.ConfigurationResources[i]))
	}
}

// lookUpBudgets looks up the users' own budgets that select a Stack's pods, where one could do harm.
func (a *assembly) lookUpBudgets(s *model.Stack, w workload.Workload) {
	if _, composite := w.(workload.Composite); !composite && s.Spec.DisruptionBudget == nil {
		return
	}
	a.claimant = s.Owned
	a.takeInterest(model.Interest{Kind: budget.Kind, Namespace: s.Namespace})
	for _, other := range budget.Covering(s, a.index.Selecting(s.Namespace)) {
		a.Want(budget.Kind, other.Name)
	}
}

// lookUpForExperiment looks up the names that an experiment may create or refer to before it starts.
func (a *assembly) lookUpForExperiment(e *v1.StackExperiment) {
	if e.Status.Phase.Final() || e.Status.StartedAt != nil {
		return
	}
	a.claimant = a.Owned
	a.Want(model.KindStack, e.Spec.Stable)
	a.Want(model.KindStack, e.Spec.Candidate)
	for i := range e.Spec.Arms {
		arm := &e.Spec.Arms[i]
		a.Want(model.KindStack, arm.StackName)
		var collisions int32
		if i < len(e.Status.Arms) {
			collisions = e.Status.Arms[i].Collisions
		}
		// An arm is named and made in one pass, which must know all its names up to the first that is free.
		for a.wantForArm(model.ArmName(e.Name, arm.Name, collisions)) {
			collisions++
		}
	}
	a.wantTemplates(e.Spec.Analysis)
}

// wantForArm wants all that an arm of a name would make under that name, and reports whether any of it exists.
func (a *assembly) wantForArm(name string) (taken bool) {
	all := builtin.Kinds().All()
	for i := range all {
		if info := &all[i]; info.NamedAfterStack {
			a.Want(info.Kind, name)
			taken = taken || a.find(info.Kind, name) != nil
		}
	}
	return taken
}

func (a *assembly) wantForPlan(plan *v1.Release) {
	if plan == nil {
		return
	}
	a.wantTemplates(plan.Analysis)
	if plan.Watch != nil {
		a.wantTemplates(plan.Watch.Analysis)
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		a.wantTemplates(step.Analysis)
		if step.Experiment == nil {
			continue
		}
		a.wantTemplates(step.Experiment.Analysis)
		for j := range step.Experiment.Arms {
			a.Want(model.KindStack, step.Experiment.Arms[j].StackName)
		}
	}
}

func (a *assembly) wantTemplates(refs []v1.AnalysisRef) {
	for i := range refs {
		a.Want(model.TemplateKind(&refs[i]), refs[i].Template)
	}
}
