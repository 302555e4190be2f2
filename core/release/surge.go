package release

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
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
	base, limit := v.status.BaseReplicas, limitOf(v.status)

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
		in.Sizes[i] = workload.Override{Mode: workload.Hold, Replicas: size}
	}
	resize(in.stable)
	for i := range in.Sizes {
		if i != in.stable {
			resize(i)
		}
	}
}

// consolidate frees a unit when several Stacks that are to lose all hold the whole surge between them, each with
// a unit that is only partly used. The one that uses its last unit least hands that much to those with room for it.
func (in *Intent) consolidate(scene *Scene, next traffic.Weights) {
	status := scene.Container.StackSet.Status.Release
	base := status.BaseReplicas
	sizes, free := make([]int32, len(next)), limitOf(status)
	from, excess, losers, starved := none, traffic.Total, 0, false
	for i, weight := range next {
		if sizes[i] = in.Sizes[i].Replicas; in.Weights[i] == 0 && in.wanted[i] == 0 {
			sizes[i] = keeps(base, weight)
		}
		if in.Weights[i] == 0 && weight > 0 {
			if losers++; weight-holds(base, sizes[i]-1) < excess {
				from, excess = i, weight-holds(base, sizes[i]-1)
			}
		}
		free, starved = free-sizes[i], starved || in.growing(i)
	}
	if losers < 2 || free > 0 || !starved || excess <= 0 {
		return
	}
	moved := slices.Clone(next)
	for _, gaining := range [2]bool{true, false} {
		for to, weight := range next {
			if to == from || weight == 0 || (in.Weights[to] > 0) != gaining || scene.Shortfall(to, in.Sizes[to]) != "" {
				continue
			}
			most := holds(base, sizes[to])
			if gaining {
				most = min(most, in.Weights[to])
			}
			part := min(max(most-weight, 0), excess)
			moved[from], moved[to], excess = moved[from]-part, weight+part, excess-part
		}
	}
	if excess == 0 {
		copy(next, moved)
	}
}

func limitOf(status *v1.ReleaseStatus) int32 {
	return status.BaseReplicas + countOf(status.Plan.MaxSurge, status.BaseReplicas)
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

// holds is the most weight for which a size is kept.
func holds(base, size int32) traffic.Weight {
	weight := carries(base, max(size, 0))
	if more := weight + traffic.Weight(roundStep(base)); keeps(base, more) <= size {
		return more
	}
	return weight
}
