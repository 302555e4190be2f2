package workload

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// Demand is what the traffic asks of a Stack's size.
type Demand struct {
	// Down means that the Stack has been idle long enough to lose its pods.
	Down bool
	// InUse means that the Stack has traffic, or has not yet drained.
	InUse bool
	// Floor is the least size that the Stack's traffic needs, or 0.
	Floor int32
	// Override is a release's say. It is laid over the spec and never stored in it, so no crash can leave one behind.
	Override Override
}

// Override replaces a Stack's own size.
type Override struct {
	Mode     Mode
	Replicas int32
	// Keep forbids shrinking for now.
	Keep bool
}

// Mode is how an Override treats the spec and the autoscaler.
type Mode int

const (
	// Own leaves the size to the spec.
	Own Mode = iota
	// AtLeast raises the size, or the autoscaler's minimum.
	AtLeast
	// Instead replaces the size, or the autoscaler's minimum.
	Instead
	// Hold replaces the size, and pins the autoscaler to it.
	Hold
	// Retire keeps what pods there are, with no autoscaler to add more.
	Retire
)

// Size is how large a Stack is to be.
type Size struct {
	// Replicas is the size of the workload. Under an autoscaler it is the live size, unless that is zero.
	Replicas int32
	// Floor is the demand's, within the autoscaler's maximum. That many units must be ready.
	Floor int32

	// Autoscaled means that the Stack has an autoscaler now, with these bounds.
	Autoscaled bool
	Min, Max   int32

	// Overridden means that a release has set the size and the bounds.
	Overridden bool
	// FloorCapped and KeptUp report where the size is not what was asked for.
	FloorCapped, KeptUp bool
}

// SizeOf is the one place that sizes a Stack. Teardown comes first, then a release, then a floor, then the spec.
func SizeOf(s *model.Stack, live *State, demand Demand) Size {
	if demand.Down || live.Podless {
		return Size{}
	}
	if demand.Override.Mode != Own {
		return overridden(s, live, demand)
	}
	size := Size{Replicas: ptr.Deref(s.Spec.Replicas, 1), Floor: demand.Floor}
	autoscaler := s.Spec.Autoscaler
	if autoscaler != nil {
		size.Floor, size.FloorCapped = min(demand.Floor, autoscaler.MaxReplicas), demand.Floor > 0 && demand.Floor > autoscaler.MaxReplicas
		size.Autoscaled, size.Min, size.Max = true, ptr.Deref(autoscaler.MinReplicas, 1), autoscaler.MaxReplicas
	}
	switch {
	case size.Floor <= 0:
	case autoscaler != nil:
		size.Replicas, size.Min = size.Floor, max(size.Min, size.Floor)
	default:
		size.Replicas = max(size.Replicas, size.Floor)
	}
	size.KeptUp = size.Replicas == 0 && demand.InUse && live.Size > 0
	if size.KeptUp || autoscaler != nil && size.Replicas > 0 && live.Size > 0 {
		size.Replicas = live.Size
	}
	return size
}

func overridden(s *model.Stack, live *State, demand Demand) Size {
	override, autoscaler := demand.Override, s.Spec.Autoscaler
	size := Size{Replicas: override.Replicas, Overridden: true}
	if override.Mode == Retire || override.Replicas <= 0 && demand.InUse {
		return Size{Replicas: live.Size, Overridden: true}
	}
	if autoscaler != nil && override.Mode != Hold {
		size.Min, size.FloorCapped = min(max(override.Replicas, 1), autoscaler.MaxReplicas), override.Replicas > autoscaler.MaxReplicas
		if override.Mode == AtLeast {
			size.Min = max(size.Min, ptr.Deref(autoscaler.MinReplicas, 1))
		}
		size.Autoscaled, size.Max, size.Replicas = true, autoscaler.MaxReplicas, max(size.Min, live.Size)
		return size
	}
	if override.Mode == AtLeast {
		size.Replicas = max(size.Replicas, ptr.Deref(s.Spec.Replicas, 1))
	}
	if override.Keep {
		size.Replicas = max(size.Replicas, live.Size)
	}
	if autoscaler != nil && size.Replicas > 0 {
		size.Autoscaled, size.Min, size.Max = true, size.Replicas, size.Replicas
	}
	return size
}

// needed is how many units must be ready. minReadyPercent does not relax a floor.
func (s Size) needed(minReadyPercent int, live int32) int32 {
	if minReadyPercent <= 0 || minReadyPercent > 100 {
		minReadyPercent = 100
	}
	share := (int64(max(s.Replicas, live))*int64(minReadyPercent) + 99) / 100
	return max(int32(share), s.Floor)
}
