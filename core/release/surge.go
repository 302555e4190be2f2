package release

import (
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workloads"
)

// ration keeps all Stacks together within base + maxSurge. It needs no memory of a round: each pass
// shrinks what has drained and grows into the room that there is, and Next shifts what has become ready.
//
//	base 3, surge 1    stable  candidate  weight
//	grow                  3        1         0
//	shift, drain          3        1        33
//	shrink, grow          2        2        33
//	shift, drain          2        2        66   and so on
func (v *view) ration(in *Intent) {
	base := v.status.BaseReplicas
	limit := base + countOf(v.status.Plan.MaxSurge, base)

	// The stable Stack gives up only as much as the others need, and never what its own weight takes.
	in.wanted = make([]int32, len(in.Sizes))
	room := limit - need(base, in.Weights[in.stable])
	for _, candidate := range [2]bool{true, false} {
		for i, size := range in.Sizes {
			_, isArm := in.arms[i]
			if i != in.stable && (i == in.candidate) == candidate && (candidate || isArm || in.Weights[i] > 0) && !v.Live[i].Podless {
				in.wanted[i] = min(size.Replicas, room)
				room -= in.wanted[i]
			}
		}
	}
	if !v.Live[in.stable].Podless {
		in.wanted[in.stable] = min(need(base, in.Weights[in.stable])+room, base)
	}

	free := limit - v.occupiedBeside(none)
	resize := func(i int) {
		live := &v.Live[i]
		size := live.Size
		if wanted := in.wanted[i]; wanted > size {
			// Units that are still there count as occupied, so growing back over them takes no room.
			size = min(wanted, max(live.Replicas, size)+max(free, 0))
			free -= max(size-max(live.Replicas, live.Size), 0)
		} else if wanted < size && v.drained(i) {
			size = min(size, max(wanted, keeps(base, v.Weights[i])))
		}
		in.Sizes[i] = workloads.Override{Mode: workloads.Hold, Replicas: size}
	}
	resize(in.stable)
	for i := range in.Sizes {
		if i != in.stable {
			resize(i)
		}
	}
}

// clearRemainders moves what rounding has left with a Stack that is to lose all, as it would hold a whole replica.
// Beside a second such Stack, that replica is the surge, and no further round could start.
func (in *Intent) clearRemainders(scene *Scene, next traffic.Weights) {
	base := scene.Container.StackSet.Status.Release.BaseReplicas
	for from := range next {
		for to := range next {
			left := next[from]
			if in.Weights[from] == 0 && left > 0 && int64(left) <= roundStep(base) && next[to] > 0 && next[to] < in.Weights[to] &&
				keeps(base, next[to]+left) <= in.Sizes[to].Replicas && scene.Shortfall(to, in.Sizes[to]) == "" {
				next[from], next[to] = 0, next[to]+left
			}
		}
	}
}

// occupiedBeside counts the units of all Stacks but one.
func (v *view) occupiedBeside(stack int) (units int32) {
	for i := range v.Live {
		if i != stack {
			units += min(v.Live[i].Occupied(), maxReplicas)
		}
	}
	return units
}

// roundStep is the unit that rounds move traffic in. It must be no more than one replica carries.
func roundStep(base int32) int64 {
	if base <= 100 {
		return int64(traffic.Percent)
	}
	return 1
}

// carries is the weight that a size can take, rounded down.
func carries(base, size int32) traffic.Weight {
	step := roundStep(base)
	return traffic.Weight(min(int64(size)*int64(traffic.Total)/int64(base)/step*step, int64(traffic.Total)))
}

// keeps is the least size for a Stack that is losing traffic. It forgives what carries has rounded
// away on the other side: 67% keeps 2 of 3, or a surge of one could never go on.
func keeps(base int32, weight traffic.Weight) int32 {
	if weight == 0 {
		return 0
	}
	return int32(max(int64(weight)-roundStep(base), 0)*int64(base)/int64(traffic.Total)) + 1
}
