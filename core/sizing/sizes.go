package sizing

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultScaledownTTLSeconds = 300
	// maxTTLSeconds is a century, which keeps a time.Duration from overflowing.
	maxTTLSeconds = 100 * 365 * 24 * 60 * 60
)

// Sizes is the size of each Stack, with what it followed from. Those of Stacks that are being deleted are zero.
type Sizes struct {
	Changes change.Set
	Stacks  []Sized
}

// Sized is one Stack's size, with what it followed from.
type Sized struct {
	Size
	Needs Needs
}

// PlanSizes sizes every Stack for the weights that the gate has admitted, which are nil if none may move.
func PlanSizes(
	scope *change.Scope, o *observed.State, want *desired.State, floors Floors, admitted traffic.Weights,
) Sizes {
	b := scope.Builder()
	sizes := make([]Sized, len(o.Stacks))
	for i := range o.Stacks {
		s := &o.Stacks[i]
		if s.Leaving() {
			continue
		}
		// An admitted weight counts even if its route is held back, as another router may carry it all the same.
		serving := o.Routes.Shares[i].Serving || admitted != nil && admitted[i] > 0
		needs := Needs{InUse: serving, Desired: want.Stacks[i].Size, Floor: floors.Of(i)}
		if o.Routed && !serving {
			needs.InUse, needs.ScaledDown = teardown(scope.Clock, o, i, &want.Stacks[i])
		}
		sizes[i] = Sized{Size: Of(s, needs), Needs: needs}
		if s.Parked && b.HasFailed(model.KeyOf(o.StackSet)) {
			// A release that has yet to record why its pods go would take that for a loss of health.
			sizes[i].Size = Size{Replicas: s.Live.Size, Imposed: true}
		}
		if sizes[i].Capped {
			warnOfCap(b, s.Stack)
		}
		if serving || want.FirstWhenReady && want.Stacks[i].Weight > 0 {
			reportZeroReplicas(b, s, sizes[i].Size)
		}
	}
	return Sizes{Changes: b.Set, Stacks: sizes}
}

// reportZeroReplicas tells of a Stack that is to answer requests, if its spec asks for no units.
func reportZeroReplicas(b *change.Builder, s *observed.Stack, size Size) {
	// The event has the default workload's reason whatever runs the Stack, as alerts may depend on it.
	event := func() change.EventReason { return builtin.Workloads().Default().Traits().Topic.Failure() }
	switch {
	case s.Parked: // The StackSet tells of that.
	case size.KeptUp:
		b.Stall(s.Stack.Stack, v1.ReasonSizeLimited, event(),
			"spec.replicas is 0, but the Stack has traffic and keeps its pods: switch the traffic away, or delete the Stack")
	case size.Replicas == 0 && !size.Imposed && !s.Live.Podless:
		// That may be meant, as for an application that is parked. So it is valid, but it is not Ready.
		b.Wait(s.Stack.Stack, v1.ReasonSizeLimited, event(),
			"spec.replicas is 0, so the Stack answers no request: raise it, or switch the traffic away")
	}
}

// teardown keeps the order for a Stack that no route reaches: first the drain time and the TTL pass, then the pods go.
func teardown(clock *model.Clock, o *observed.State, stack int, want *desired.Stack) (draining, scaledDown bool) {
	s, changedAt := &o.Stacks[stack], o.Routes.Shares[stack].ChangedAt
	idleSince := s.Status.NoTrafficSince
	switch {
	case want.Weight > 0 || want.Reserved:
		return !clock.Passed(changedAt.Add(o.Drain())), false
	case idleSince == nil:
		return true, false // This pass's report sets the time.
	}
	expired := clock.Passed(idleSince.Add(ptr.Deref(want.TTL, scaledownTTL(o.StackSet))))
	if expired && s.Live.Exists && s.Live.Size <= 0 {
		// A workload at zero has nothing left to drain, and must not be woken to do so.
		return false, true
	}
	// noTrafficSince follows the write that took the traffic, and so covers that write's delay.
	// The route's own stamp covers a noTrafficSince that is left from an earlier time without traffic.
	drained := clock.Passed(model.Later(model.EndOfSecond(idleSince.Time), changedAt).Add(o.Drain()))
	return !drained, expired && drained && (s.Live.Size == 0 || o.Routes.Unreadable() == "")
}

func scaledownTTL(set *v1.StackSet) time.Duration {
	seconds := ptr.Deref(set.Spec.StackLifecycle.ScaledownTTLSeconds, defaultScaledownTTLSeconds)
	return time.Duration(min(max(seconds, 0), maxTTLSeconds)) * time.Second
}
