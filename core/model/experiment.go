package model

import (
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Experiment is a StackExperiment with the objects it owns. Its arms are also among the container's Stacks.
type Experiment struct {
	*v1.StackExperiment
	Owned Objects
	// Unreadable says why the spec could not be decoded, if so.
	Unreadable string
}

// Standalone reports whether the container is that of a free-standing experiment.
func (c *Container) Standalone() bool { return KindOf(c.Owner) == KindExperiment }

// Experiment returns the container's experiment of a name, or nil.
func (c *Container) Experiment(name string) *Experiment {
	if at := slices.IndexFunc(c.Experiments, func(e Experiment) bool { return e.Name == name }); at >= 0 {
		return &c.Experiments[at]
	}
	return nil
}

// Arms returns the positions of the Stacks that claim to be one arm of an experiment. There should be one at most.
func (c *Container) Arms(e *Experiment, arm string) []int {
	var claims []int
	for i := range c.Stacks {
		if s := &c.Stacks[i]; s.ArmOf == e.UID && s.Annotations[v1.AnnotationArm] == arm {
			claims = append(claims, i)
		}
	}
	return claims
}

// NamedStack returns a readable Stack that an experiment names, which may be another container's, or nil.
func (c *Container) NamedStack(name string) *Stack {
	if i, exists := c.StackIndex(name); exists && c.Stacks[i].Unreadable == "" {
		return &c.Stacks[i]
	}
	if other := Find[*v1.Stack](c.Others, name); other != nil {
		return &Stack{Stack: other}
	}
	return nil
}

// TemplateKind returns the kind of template that a reference is to.
func TemplateKind(ref *v1.AnalysisRef) Kind {
	if ref.ClusterScope {
		return KindClusterTemplate
	}
	return KindTemplate
}

// standIn is an unrouted StackSet with default settings, so that a free-standing experiment's arms are planned as any Stack is.
func standIn(e *v1.StackExperiment) *v1.StackSet {
	return &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name, DeletionTimestamp: e.DeletionTimestamp}}
}

// ArmName is the name of an arm's Stack. It leaves room for the longest suffix that a Stack's objects get.
func ArmName(experiment, arm string, collisions int32) string {
	name := experiment + "-" + arm
	if collisions > 0 {
		name += "-" + strconv.Itoa(int(collisions))
	}
	return Fit(name, validation.DNS1123LabelMaxLength-len(SegmentSuffix))
}

// wantedByExperiment visits the names that an experiment may create or refer to.
func (x *Index) wantedByExperiment(e *v1.StackExperiment, visit func(Kind, string)) {
	if e.Status.Phase.Final() || e.Status.StartedAt != nil {
		return
	}
	visit(KindStack, e.Spec.Stable)
	visit(KindStack, e.Spec.Candidate)
	for i := range e.Spec.Arms {
		arm, collisions := &e.Spec.Arms[i], int32(0)
		visit(KindStack, arm.StackName)
		if i < len(e.Status.Arms) {
			collisions = e.Status.Arms[i].Collisions
		}
		// An arm is named and made in one pass, which must know all its names up to the first that is free.
		for taken := true; taken; collisions++ {
			name := ArmName(e.Name, arm.Name, collisions)
			taken = false
			for _, kind := range [...]Kind{KindStack, KindDeployment, KindCloneSet, KindService, KindIngress, KindRouteGroup} {
				visit(kind, name)
				taken = taken || x.Get(Key{kind, e.Namespace, name}) != nil
			}
		}
	}
	wantedTemplates(e.Spec.Analysis, visit)
}

// wantedByRelease visits the names that the experiments of a StackSet's releases may need.
func wantedByRelease(set *v1.StackSet, visit func(Kind, string)) {
	wantedByPlan(set.Spec.Release, visit)
	if status := set.Status.Release; status != nil {
		wantedByPlan(status.Plan, visit)
		for _, run := range [...]*v1.Run{status.StepRun, status.BackgroundRun} {
			if run != nil {
				visit(KindExperiment, run.Experiment)
			}
		}
	}
}

func wantedByPlan(plan *v1.Release, visit func(Kind, string)) {
	if plan == nil {
		return
	}
	wantedTemplates(plan.Analysis, visit)
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if wantedTemplates(step.Analysis, visit); step.Experiment != nil {
			wantedTemplates(step.Experiment.Analysis, visit)
			for j := range step.Experiment.Arms {
				visit(KindStack, step.Experiment.Arms[j].StackName)
			}
		}
	}
}

func wantedTemplates(refs []v1.AnalysisRef, visit func(Kind, string)) {
	for i := range refs {
		visit(TemplateKind(&refs[i]), refs[i].Template)
	}
}
