package core

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
)

const defaultStackLimit = 10

// removeExcess deletes the longest idle of the Stacks that are of no further use, until only the limit of them is left.
func removeExcess(scope *change.Scope, o *observed.State, want *desired.State, sizes sizing.Sizes) change.Set {
	limit := int(max(ptr.Deref(o.StackSet.Spec.StackLifecycle.Limit, defaultStackLimit), 1))
	if o.Standalone() || len(o.Stacks) <= limit {
		return change.Set{}
	}
	var idle []int
	for i := range o.Stacks {
		if !needed(o, i, &want.Stacks[i]) && unused(o, i, &want.Stacks[i], &sizes.Stacks[i].Needs) {
			idle = append(idle, i)
		}
	}
	slices.SortStableFunc(idle, func(a, b int) int { return removalOrder(o, &o.Stacks[a], &o.Stacks[b]) })
	b := scope.Builder()
	for _, i := range idle[:max(len(idle)-limit, 0)] {
		// The pods go first, and then the Service with the Stack.
		if s := &o.Stacks[i]; !sizes.Stacks[i].Needs.ScaledDown || s.Live.Stopped() || s.Unreadable != "" {
			b.Remove(s.Stack.Stack, o.StackSet, change.TopicExcessStack, change.Task{})
		}
	}
	return b.Set
}

// needed reports whether something other than traffic keeps a Stack, or its removal is another's job.
func needed(o *observed.State, stack int, want *desired.Stack) bool {
	s := o.Stacks[stack].Stack
	released := o.StackSet.Spec.Release != nil && s.Name == o.CurrentStack
	return !s.IsVersion() || want.Reserved || released || experiment.CopiedByArm(o.Container, s)
}

// unused reports whether a Stack has been scaled down or, if nothing could ever route to it, has no use for traffic.
func unused(o *observed.State, stack int, want *desired.Stack, needs *sizing.Needs) bool {
	s := o.Stacks[stack].Stack
	routeless := s.Unreadable == "" && !o.Routes.Routers().AskedFor(o.StackSet, s)
	return needs.ScaledDown || routeless && want.Weight == 0 && (!o.Routed || !needs.InUse)
}

// removalOrder puts the longest idle first. Among equals the template's own Stack comes last.
func removalOrder(o *observed.State, a, b *observed.Stack) int {
	idleSince := func(s *observed.Stack) time.Time { return ptr.Deref(s.Status.NoTrafficSince, s.CreationTimestamp).Time }
	return cmp.Or(
		idleSince(a).Compare(idleSince(b)),
		model.TrueFirst(a.Name != o.CurrentStack, b.Name != o.CurrentStack),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
	)
}
