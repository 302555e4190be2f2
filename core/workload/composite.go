package workload

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Composite is a Workload whose units have several pods each, which it makes and names by itself.
type Composite interface {
	// Pods counts a Stack's pods for its disruption budget.
	Pods(s *model.Stack) Pods
	// PlanDownLabels keeps v1.LabelDown on the pods of the units that do not serve, while the Stack asks for a budget.
	// The budget counts a pod as soon as that loses the label, so the loss waits for a task.
	PlanDownLabels(b *change.Builder, s *model.Stack, budget change.Task)
	// SharedName returns a name that two Stacks would each need for an object, or "".
	SharedName(a, b *v1.Stack) string
}

// Pods is all the pods of such a Stack.
type Pods struct {
	Selector map[string]string
	// Size is how many units are asked for, and PerUnit how many pods a new one has.
	Size, PerUnit int32
	// WholeUnits is how many units serve, and OfWholeUnits how many pods those have together.
	WholeUnits, OfWholeUnits int32
	// Leftover counts the ready pods of the other units that have yet to get v1.LabelDown.
	Leftover int32
}
