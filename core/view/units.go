package view

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/workload"
)

// Pods is the pods of the units that are shown one by one. The zero value means that nobody has tried to read them.
type Pods struct {
	Listed bool
	Items  []*corev1.Pod
	// Problem says why they could not be listed.
	Problem string
}

// Unit is what a Stack's replicas are. It is empty if they are pods.
type Unit string

const pods = "pods"

func (u Unit) String() string { return cmp.Or(string(u), pods) }

// Workload returns the workload that runs a Stack, or will.
func (a *App) Workload(s Stack) workload.Workload {
	if s.Planned {
		return builtin.Workloads().Asked(&a.Set.Spec.StackTemplate.Spec.Application)
	}
	return builtin.Workloads().ForStack(s.Stack)
}

func (a *App) unitOf(s Stack) Unit {
	if units := a.Workload(s).Traits().Units; units != pods {
		return Unit(units)
	}
	return ""
}

// MemberLabel returns the key of a label on the pods that Pods is to hold. It is empty if none are needed.
func (a *App) MemberLabel() string {
	stacks := slices.Clone(a.Stacks)
	for _, arm := range a.Arms {
		stacks = append(stacks, Stack{Stack: arm.Stack})
	}
	for _, s := range stacks {
		if describer, ok := a.Workload(s).(workload.Describer); ok && !s.Planned {
			return describer.MemberLabel()
		}
	}
	return ""
}

func (a *App) unitSummaries(s Stack) []workload.UnitSummary {
	describer, ok := a.Workload(s).(workload.Describer)
	if !ok {
		return nil
	}
	units := describer.DescribeUnits(s.Stack)
	if !a.Pods.Listed {
		return units
	}
	owned := slices.DeleteFunc(slices.Clone(a.Pods.Items), func(pod *corev1.Pod) bool { return !owns(s.Stack, pod) })
	for i := range units {
		units[i].Members = describer.DescribeMembers(s.Stack, units[i].Index, owned)
	}
	return units
}
