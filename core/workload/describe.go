package workload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Describer is a Workload whose units have several pods each, and are shown to users one by one.
type Describer interface {
	// MemberLabel returns the key of a label that all the pods of its units have.
	MemberLabel() string
	// DescribeUnits returns the units that a Stack's status records, in text that is fit for a terminal.
	DescribeUnits(stack *v1.Stack) []UnitSummary
	// DescribeMembers returns how the pods of one unit stand, given all the pods that the Stack owns.
	DescribeMembers(stack *v1.Stack, unit int32, pods []*corev1.Pod) *Members
}

// UnitPhase is a workload's own word for where a unit stands.
type UnitPhase string

// UnitReady is the phase of a unit that serves, in every workload.
const UnitReady UnitPhase = "Ready"

// UnitSummary is all that users are shown of one unit. Scripts read its JSON form, so fields are only ever added.
type UnitSummary struct {
	Index    int32     `json:"index"`
	Revision string    `json:"revision"`
	Phase    UnitPhase `json:"phase"`
	Message  string    `json:"message,omitempty"`
	Surge    bool      `json:"surge,omitempty"`
	// Members is nil unless the pods were listed.
	Members     *Members `json:"members,omitempty"`
	Restarts    int32    `json:"restarts"`
	LastRestart *Restart `json:"lastRestart,omitempty"`
}

// Members is how the pods of a unit stand.
type Members struct {
	Size  int `json:"size"`
	Ready int `json:"ready"`
	// NotReady names the other pods that exist, in the order of their places in the unit.
	NotReady []string `json:"notReady,omitempty"`
	Missing  int      `json:"missing,omitempty"`
}

// Restart is a unit's failure.
type Restart struct {
	At    metav1.Time `json:"at"`
	Cause string      `json:"cause"`
	// NextAttempt is nil once the unit has been made again.
	NextAttempt *metav1.Time `json:"nextAttempt,omitempty"`
}

// ForStack is For, for a reader that has the Stack and none of the objects that it owns.
func (l List) ForStack(stack *v1.Stack) Workload { return l.For(&model.Stack{Stack: stack}) }

// ChosenBy returns the field of an application that asks for the workload.
func (t Traits) ChosenBy() string {
	if t.ChosenBySettings {
		return t.Settings
	}
	return "workload"
}
