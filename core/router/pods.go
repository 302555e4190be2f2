package router

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PodReader is a Router that at times needs the pods themselves, which no cache holds.
type PodReader interface {
	// PodSelector selects the pods that are to be listed into a container before it is planned. It is empty for none.
	PodSelector(c *model.Container) string
}

// PodSelector returns that of the first router which needs pods, if any does.
func (l List) PodSelector(c *model.Container) string {
	for _, r := range l {
		if reader, reads := r.(PodReader); reads {
			if selector := reader.PodSelector(c); selector != "" {
				return selector
			}
		}
	}
	return ""
}

// Changeover is the planner's say for a router that sends everything to one Stack, whatever the weights.
type Changeover struct {
	// Primary is the Stack that a release wants it to reach. It is model.NoStack for the one with the most weight.
	Primary int
	// Admits is the gate for moving all from one Stack, which may be model.NoStack, to another.
	Admits func(from, to int) bool
}

// Wanted returns the Stack that is to have all callers in the end. The receiver may be nil.
func (c *Changeover) Wanted(present int, weights traffic.Weights) int {
	if c != nil && c.Primary != model.NoStack {
		return c.Primary
	}
	return Heaviest(weights, present)
}

// Next returns the Stack that is to have them now, and the one that the gate keeps waiting or model.NoStack.
// They are a share of their own, so a Stack has to pass the gate for them whatever its weight.
func (c *Changeover) Next(present int, weights traffic.Weights) (next, awaited int) {
	switch wanted := c.Wanted(present, weights); {
	case wanted == present || present != model.NoStack && weights[wanted] < weights[present]:
		return present, model.NoStack
	case c != nil && !c.Admits(present, wanted):
		return present, wanted
	default:
		return wanted, model.NoStack
	}
}

// AwaitChangeover tells that a Service waits for a Stack.
func AwaitChangeover(b *change.Builder, service model.Object, stack int) {
	b.Wait(b.Container.StackSet, v1.ReasonTrafficWaiting, change.EventTrafficNotSwitched,
		"Service %s changes over to %s once that is ready", service.GetName(), b.Container.Stacks[stack].Name)
}

// Heaviest returns the Stack with the most weight. Among equals it keeps to the present one, if there is one.
func Heaviest(weights traffic.Weights, present int) int {
	most := slices.Max(weights)
	if present != model.NoStack && weights[present] == most {
		return present
	}
	return slices.Index(weights, most)
}

// ChangesOver reports whether some router needs Goal.Changeover.
func (t *Table) ChangesOver() bool {
	return slices.ContainsFunc(t.members, func(m member) bool { return m.state.ChangesOver })
}

// ReleaseChecker is Routes that some plans of a release would harm.
type ReleaseChecker interface {
	// CheckRelease refuses such a plan. The error starts with the path of a field.
	CheckRelease(plan *v1.Release) error
}

// CheckRelease refuses a plan that some router could not follow.
func (t *Table) CheckRelease(plan *v1.Release) error {
	for i := range t.members {
		if checker, checks := t.members[i].Routes.(ReleaseChecker); checks {
			if err := checker.CheckRelease(plan); err != nil {
				return err
			}
		}
	}
	return nil
}
