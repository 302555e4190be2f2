package workloads

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/world"
)

// Demand is what the traffic asks of a Stack's size.
type Demand struct {
	// Down means that the Stack has been idle long enough to lose its pods.
	Down bool
	// InUse means that the Stack has traffic, or has not yet drained.
	InUse bool
	// Floor is the least size that the Stack's traffic needs, or 0.
	Floor int32
}

// Size is how large a Stack is to be.
type Size struct {
	// Replicas is the size of the workload. Under an autoscaler it is the live size, unless that is zero.
	Replicas int32
	// Floor is the demand's, within the autoscaler's maximum. That many units must be ready.
	Floor int32

	// Autoscaled means that the Stack has an autoscaler now, with these bounds.
	Autoscaled bool
	Min, Max   int32

	// FloorCapped and KeptUp report where the size is not what was asked for.
	FloorCapped, KeptUp bool
}

// SizeOf is the one place that sizes a Stack. Teardown comes first, then a floor, then the spec.
func SizeOf(s *world.Stack, live *State, demand Demand) Size {
	if demand.Down || live.Podless {
		return Size{}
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

// needed is how many units must be ready. minReadyPercent does not relax a floor.
func (s Size) needed(minReadyPercent int, live int32) int32 {
	if minReadyPercent <= 0 || minReadyPercent > 100 {
		minReadyPercent = 100
	}
	share := (int64(max(s.Replicas, live))*int64(minReadyPercent) + 99) / 100
	return max(int32(share), s.Floor)
}
