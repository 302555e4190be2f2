package app

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Arm is a Stack that carries the StackSet's label, and that a StackExperiment owns.
type Arm struct {
	*v1.Stack
	Experiment string
}

// ArmSummary is all that the tools show of an arm.
type ArmSummary struct {
	Arm        string `json:"arm"`
	Experiment string `json:"experiment"`
	StackSummary
}

// asArm goes by the owner, as the controller does: any Stack can be given the annotation.
func asArm(stack *v1.Stack) (Arm, bool) {
	if parent, owned := builtin.Kinds().Parent(stack); owned {
		for _, owner := range stack.OwnerReferences {
			if owner.UID == parent.UID && model.Kind(owner.Kind) == model.KindExperiment {
				return Arm{Stack: stack, Experiment: owner.Name}, true
			}
		}
	}
	return Arm{}, false
}

// refuseArm returns an error if a name or version is that of an arm.
func (a *App) refuseArm(name string) error {
	at := slices.IndexFunc(a.Arms, func(arm Arm) bool { return arm.Name == name || a.versionOf(arm.Name) == name })
	if at < 0 {
		return nil
	}
	return Refuse("Stack %s is an arm of StackExperiment %s, and ends with it: use a Stack of StackSet %s", a.Arms[at].Name, a.Arms[at].Experiment, a.Set.Name)
}

func (a *App) armWeight(arm Arm) traffic.Weight {
	for _, entry := range a.Set.Status.Traffic {
		if entry.ServiceName == arm.Name || servesGroups(entry.ServiceName, arm.Stack) {
			return traffic.FromPercent(entry.Weight)
		}
	}
	return 0
}

// actualWithoutArms is the actual weights once the arms have given theirs back to the stable Stack.
func (a *App) actualWithoutArms() traffic.Weights {
	weights := a.Actual()
	if status := a.Set.Status.Release; status != nil {
		if stable := a.index(status.Stable); stable >= 0 {
			for _, arm := range a.Arms {
				weights[stable] += a.armWeight(arm)
			}
		}
	}
	return weights
}

func (a *App) armSummaries() (arms []ArmSummary) {
	for _, arm := range a.Arms {
		arms = append(arms, ArmSummary{
			Arm: plain(arm.Annotations[v1.AnnotationArm]), Experiment: plain(arm.Experiment),
			StackSummary: a.stackSummary(Stack{Stack: arm.Stack}, traffic.FromPercent(arm.Status.DesiredTrafficWeight), a.armWeight(arm)),
		})
	}
	return arms
}
