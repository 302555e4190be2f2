package template

import (
	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A budget restarts no pod and is about whatever serves. So under any onChange the template's Stack always has the
// template's, and an edit also goes to the other Stacks that serve. It is in neither part of the hash.

// planBudgetEdit takes a Stack whose budget is not the template's. It writes that Stack last, as the difference
// is the only sign of the edit.
func planBudgetEdit(scope *change.Scope, own *model.Stack) change.Set {
	b, set := scope.Builder(), scope.Container.StackSet
	wanted := set.Spec.StackTemplate.Spec.DisruptionBudget
	if err := budget.Check(wanted); err != nil {
		b.Stall(set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s keeps its budget: spec.stackTemplate.spec.%v", own.Name, err)
		return b.Set
	}
	give := func(want *v1.Stack) { want.Spec.DisruptionBudget = wanted }
	others := editServing(b, own, give)
	change.Edit(b, own.Stack, change.Intent{Owner: set, Topic: change.TopicStack, After: others}, give)
	return b.Set
}
