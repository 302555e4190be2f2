// Package sizing decides how large each Stack is to be: its floor while it is being prescaled, when it
// is scaled down or removed for lack of traffic, and from those and a release's say, its size.
package sizing

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Needs is all that bears on a Stack's size beside its spec.
type Needs struct {
	// ScaledDown means that the Stack has been idle long enough to lose its pods.
	ScaledDown bool
	// InUse means that the Stack has traffic, or has not yet drained.
	InUse bool
	// Desired is a release's or an experiment's say.
	Desired desired.Size
	// Floor is the least size that the Stack's traffic needs, or 0.
	Floor int32
}

// Size is how large a Stack is to be.
type Size struct {
	// Replicas is the size of the workload. Under an autoscaler it is the live size, unless that is zero.
	Replicas int32
	// Floor is the one that was needed, within the autoscaler's maximum. That many units must be ready.
	Floor int32

	// Autoscaled means that the Stack has an autoscaler now, with these bounds.
	Autoscaled bool
	Min, Max   int32

	// Imposed means that a desired size has set the replicas and the bounds.
	Imposed bool
	// Capped means that the autoscaler's maximum is less than what was needed.
	Capped bool
	// KeptUp means that the spec asks for no replicas, but the Stack is in use and keeps those that it has.
	KeptUp bool
}

// Of is the one place that sizes a Stack. Scaling down comes first, then a desired size, then a floor, then the spec.
func Of(s *observed.Stack, needs Needs) Size {
	switch {
	case needs.ScaledDown || s.Parked || s.Live.Podless:
		return Size{}
	case needs.Desired.Mode != desired.FromSpec:
		return overridden(s, needs)
	}
	size := fromSpec(s, needs.Floor)
	size.KeptUp = size.Replicas == 0 && needs.InUse && s.Live.Size > 0
	// An autoscaler's choice stands. It leaves a workload at zero alone, so that one is woken with the spec's size.
	if size.KeptUp || size.Autoscaled && size.Replicas > 0 && s.Live.Size > 0 {
		size.Replicas = s.Live.Size
	}
	return size
}

func fromSpec(s *observed.Stack, floor int32) Size {
	size := Size{Replicas: s.Replicas(), Floor: floor}
	autoscaler := s.Spec.Autoscaler
	if autoscaler == nil {
		if floor > 0 {
			size.Replicas = max(size.Replicas, floor)
		}
		return size
	}
	size.Autoscaled = true
	size.Min, size.Max = ptr.Deref(autoscaler.MinReplicas, 1), autoscaler.MaxReplicas
	size.Floor = min(floor, size.Max)
	size.Capped = floor > 0 && floor > size.Max
	if size.Floor > 0 {
		size.Replicas = size.Floor
		size.Min = max(size.Min, size.Floor)
	}
	if size.Replicas > 0 {
		size.Replicas = max(size.Replicas, Minimum(&s.Spec.Application))
	}
	return size
}

// Minimum returns the size below which an application's autoscaler does not leave it, or 0 if it has none.
func Minimum(application *v1.Application) int32 {
	autoscaler := application.Autoscaler
	if autoscaler == nil {
		return 0
	}
	return min(ptr.Deref(autoscaler.MinReplicas, 1), autoscaler.MaxReplicas)
}

func overridden(s *observed.Stack, needs Needs) Size {
	want, autoscaler := needs.Desired, s.Spec.Autoscaler
	switch {
	case want.Mode == desired.Retire || want.Replicas <= 0 && needs.InUse:
		return Size{Replicas: s.Live.Size, Imposed: true}
	case autoscaler != nil && want.Mode != desired.Hold:
		return withMinimum(autoscaler, want, s.Live.Size)
	}
	size := Size{Replicas: want.Replicas, Imposed: true}
	if want.Mode == desired.AtLeast {
		size.Replicas = max(size.Replicas, s.Replicas())
	}
	if want.NoShrink {
		// The StackSet's spec.replicas carries all traffic, so no share needs more.
		size.Replicas = max(size.Replicas, min(s.Live.Size, ptr.Deref(s.Scale, s.Live.Size)))
	}
	if autoscaler != nil && size.Replicas > 0 {
		size.Autoscaled = true
		size.Min, size.Max = size.Replicas, size.Replicas
	}
	return size
}

// withMinimum makes a desired size the minimum of an autoscaler, which stays free above it.
func withMinimum(autoscaler *v1.Autoscaler, want desired.Size, live int32) Size {
	size := Size{Imposed: true, Autoscaled: true, Max: autoscaler.MaxReplicas}
	size.Capped = want.Replicas > size.Max
	size.Min = min(max(want.Replicas, 1), size.Max)
	if want.Mode == desired.AtLeast {
		size.Min = max(size.Min, ptr.Deref(autoscaler.MinReplicas, 1))
	}
	size.Replicas = max(size.Min, live)
	return size
}

func warnOfCap(b *change.Builder, s *model.Stack) {
	b.Warn(s.Stack, v1.ReasonSizeLimited, change.TopicHPA.Failure(),
		"its traffic needs more replicas than spec.autoscaler.maxReplicas, which is %d: raise it",
		s.Spec.Autoscaler.MaxReplicas)
}
