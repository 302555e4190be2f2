package view

import (
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Arm is a Stack that carries the StackSet's label, and that a StackExperiment owns.
type Arm struct {
	*v1.Stack
	Experiment string
}

// ArmSummary is all that is shown of an arm.
type ArmSummary struct {
	Arm        string `json:"arm"`
	Experiment string `json:"experiment"`
	StackSummary
}

// asArm goes by the owner, as the controller does: any Stack can be given the annotation.
func asArm(stack *v1.Stack) (Arm, bool) {
	parent, owned := builtin.Kinds().Parent(stack)
	for _, owner := range stack.OwnerReferences {
		if owned && owner.UID == parent.UID && model.Kind(owner.Kind) == model.KindExperiment {
			return Arm{Stack: stack, Experiment: owner.Name}, true
		}
	}
	return Arm{}, false
}

// ActualWithoutArms returns the actual weights as they will be once the arms have given theirs back.
func (a *App) ActualWithoutArms() traffic.Weights {
	status := a.Set.Status.Release
	if status == nil {
		return a.Actual()
	}
	weights := a.Actual()
	for _, arm := range a.Arms {
		weights = append(weights, a.actualWeight(arm.Stack))
	}
	returned := experiment.ReturnArmWeights(weights, func(stack int) (lender int, isArm bool) {
		return a.Index(status.Stable), stack >= len(a.Stacks)
	})
	return returned[:len(a.Stacks)]
}

func (a *App) armSummaries() []ArmSummary {
	var arms []ArmSummary
	for _, arm := range a.Arms {
		desired := traffic.FromPercent(arm.Status.DesiredTrafficWeight)
		arms = append(arms, ArmSummary{
			Arm:          plain(arm.Annotations[v1.AnnotationArm]),
			Experiment:   plain(arm.Experiment),
			StackSummary: a.stackSummary(Stack{Stack: arm.Stack}, desired, a.actualWeight(arm.Stack)),
		})
	}
	return arms
}
