package release

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// applyMaxSurge keeps all Stacks together within base + maxSurge. It needs no memory of a round: each pass
// shrinks what has drained and grows into the room that there is, and nextWeights shifts what has become ready.
//
//	base 3, surge 1    stable  candidate  weight
//	grow                  3        1         0
//	shift, drain          3        1        33
//	shrink, grow          2        2        33
//	shift, drain          2        2        66   and so on
func (v *view) applyMaxSurge(g *goal) {
	g.surgeTargets = v.surgeTargets(g)
	room := v.surgeLimit() - v.occupiedBeside(none)
	resize := func(stack int) {
		live, target := v.live(stack), g.surgeTargets[stack]
		size := live.Size
		if target > size {
			// Units that are still there count as occupied, so growing back over them takes no room.
			present := max(live.Replicas, live.Size)
			size = min(target, present+max(room, 0))
			room -= max(size-present, 0)
		} else if target < size && v.drained(stack) {
			least := min(size, max(target, v.sizeForPresentWeight(g, stack)))
			if size = v.keepingReadyUnits(stack, least); size > least && size == live.Size {
				g.overspent = stack
			}
		}
		g.stacks[stack].Size = desired.Size{Mode: desired.Hold, Replicas: size}
	}
	// The stable Stack has the first claim on the room, so that an abort is never starved.
	resize(g.stable)
	for i := range g.stacks {
		if i != g.stable {
			resize(i)
		}
	}
}

// sizeForPresentWeight returns the least size that a Stack's traffic leaves it in a round. A part of a divided size
// is rounded to the nearest unit, so that one is enough for the weight that it was worked out for.
func (v *view) sizeForPresentWeight(g *goal, stack int) int32 {
	if g.parts != nil && v.weights[stack] <= g.weights[stack] {
		return 0
	}
	return sizeToKeep(v.capacity(), v.weights[stack])
}

// surgeTargets shares the limit out. The stable Stack keeps what its own weight takes, and under an allowance so do
// all others. Then the candidate, the arms and any other Stack with weight get what they ask for, and what they
// leave goes back to the stable Stack. Of a divided size each Stack gets no more than its part.
func (v *view) surgeTargets(g *goal) []int32 {
	targets := make([]int32, len(g.stacks))
	reserved, most := sizeFor(v.capacity(), g.weights[g.stable]), v.status.BaseReplicas
	if g.parts != nil {
		reserved, most = min(reserved, g.parts[g.stable]), g.parts[g.stable]
	}
	room := v.surgeLimit() - reserved
	grant := func(stack int, size int32) {
		more := min(max(size-targets[stack], 0), room)
		targets[stack] += more
		room -= more
	}
	claimants := v.claimants(g)
	if v.boundByAllowance(g) {
		for _, stack := range claimants {
			grant(stack, sizeFor(v.capacity(), g.weights[stack]))
		}
	}
	for _, stack := range claimants {
		grant(stack, g.asked(stack))
	}
	if !v.live(g.stable).Podless {
		targets[g.stable] = min(reserved+room, most)
	}
	return targets
}

// claimants returns the Stacks beside the stable one that are to have units, the candidate first.
func (v *view) claimants(g *goal) []int {
	var stacks []int
	if g.candidate != none {
		stacks = append(stacks, g.candidate)
	}
	for i := range g.stacks {
		if i != g.candidate && (g.isArm(i) || g.weights[i] > 0) {
			stacks = append(stacks, i)
		}
	}
	return slices.DeleteFunc(stacks, func(i int) bool { return i == g.stable || v.live(i).Podless })
}

// boundByAllowance reports whether every weight must be within what the Stack's ready units can carry, whatever size
// a step asks for. The parts of a divided size are rounded to the nearest unit, and are enough for their weights.
func (v *view) boundByAllowance(g *goal) bool { return hasAllowance(v.status.Plan) && g.parts == nil }

// takenInRound returns as much of a weight as a Stack that has passed the gate can take in this round.
func (v *view) takenInRound(g *goal, stack int, weight traffic.Weight) traffic.Weight {
	if g.awaitsRoom(stack) || stack == g.stable && g.parts == nil || v.boundByAllowance(g) {
		return v.carried(weight, v.unitsThatCarry(stack, g.stacks[stack].Size.Replicas))
	}
	return weight
}

// asked returns the size that a Stack is to end up with, if there is room.
func (g *goal) asked(stack int) int32 {
	if g.parts != nil && !g.isArm(stack) {
		return g.parts[stack]
	}
	return g.stacks[stack].Size.Replicas
}

// freeOneUnit ends a deadlock: several Stacks that are to lose all their traffic fill the surge between them, each
// with a unit that is only partly used. No unit can be added within maxSurge, so it frees one. It takes the Stack
// whose last unit carries the least traffic, and moves that traffic to Stacks with spare capacity. If there
// is no deadlock, or too little capacity, it returns the weights that it was given.
func (v *view) freeOneUnit(g *goal, next traffic.Weights) traffic.Weights {
	sizes := v.sizesAfterShift(g, next)
	from, excess := v.leastUsedUnit(g, next, sizes)
	if from == none || excess <= 0 || !v.starved(g, sizes) {
		return next
	}
	moved := slices.Clone(next)
	// Stacks that are to gain take it first, and the other losing ones only what is left.
	for _, gaining := range [2]bool{true, false} {
		for to, weight := range next {
			if to == from || weight == 0 || (g.weights[to] > 0) != gaining || v.shortfall(to, g.stacks[to].Size) != "" {
				continue
			}
			most := mostWeightKept(v.capacity(), v.unitsThatCarry(to, sizes[to]))
			if gaining {
				most = min(most, g.weights[to])
			}
			part := min(max(most-weight, 0), excess)
			moved[from] -= part
			moved[to] += part
			excess -= part
		}
	}
	if excess > 0 {
		return next
	}
	return moved
}

// sizesAfterShift returns the sizes once the Stacks that are to lose all have shrunk to what the next weights let them.
// Those never grow, so after a rise of the base they may have fewer units than their weights would keep.
func (v *view) sizesAfterShift(g *goal, next traffic.Weights) []int32 {
	sizes := make([]int32, len(next))
	for i, weight := range next {
		sizes[i] = g.stacks[i].Size.Replicas
		if g.weights[i] == 0 && g.surgeTargets[i] == 0 {
			sizes[i] = min(sizes[i], sizeToKeep(v.capacity(), weight))
		}
	}
	return sizes
}

// leastUsedUnit returns the losing Stack whose last unit carries the least traffic, and that traffic.
// It returns none unless there are two such Stacks, as one alone leaves no unit partly used for long.
func (v *view) leastUsedUnit(g *goal, next traffic.Weights, sizes []int32) (int, traffic.Weight) {
	least, leastLoad, losers := none, traffic.Total, 0
	for i, weight := range next {
		if g.weights[i] > 0 || weight <= 0 {
			continue
		}
		losers++
		if load := weight - mostWeightKept(v.capacity(), sizes[i]-1); load < leastLoad {
			least, leastLoad = i, load
		}
	}
	if losers < 2 {
		return none, 0
	}
	return least, leastLoad
}

// starved reports whether some sizes fill the limit while a Stack still waits to grow.
func (v *view) starved(g *goal, sizes []int32) bool {
	room, waits := v.surgeLimit(), false
	for i, size := range sizes {
		room -= size
		waits = waits || g.awaitsRoom(i)
	}
	return room <= 0 && waits
}

// surgeLimit is the most units of all Stacks together. It always leaves one for a round, so that
// an attempt can end whose base has fallen to a single unit, although maxSurge is 0.
func (v *view) surgeLimit() int32 {
	return max(v.status.BaseReplicas+countOf(v.status.Plan.MaxSurge, v.status.BaseReplicas), v.capacity()+1)
}

// occupiedBeside counts the units of all Stacks but one.
func (v *view) occupiedBeside(stack int) (units int32) {
	for i := range v.o.Stacks {
		if i != stack {
			units += min(v.live(i).Occupied(), maxReplicas)
		}
	}
	return units
}

// roundUnit is the unit that rounds move traffic in. It must be no more than one replica carries.
func roundUnit(base int32) int64 {
	if base <= 100 {
		return int64(traffic.Percent)
	}
	return 1
}

// weightFor is the weight that a size can take, rounded down.
func weightFor(base, size int32) traffic.Weight {
	unit := roundUnit(base)
	return traffic.Weight(min(int64(size)*int64(traffic.Total)/int64(base)/unit*unit, int64(traffic.Total)))
}

// sizeToKeep is the least size for a Stack that is losing traffic. It forgives what weightFor has
// rounded away on the other side: 67% keeps 2 of 3, or a surge of one could never go on.
func sizeToKeep(base int32, weight traffic.Weight) int32 {
	if weight == 0 {
		return 0
	}
	return int32(max(int64(weight)-roundUnit(base), 0)*int64(base)/int64(traffic.Total)) + 1
}

// mostWeightKept is the most weight for which sizeToKeep gives no more than a size.
func mostWeightKept(base, size int32) traffic.Weight {
	weight := weightFor(base, max(size, 0))
	if more := weight + traffic.Weight(roundUnit(base)); sizeToKeep(base, more) <= size {
		return more
	}
	return weight
}

// hasRoundsLeft reports whether the stable Stack has yet to get its size under maxSurge, or others have units left.
func (v *view) hasRoundsLeft(stable int) bool {
	return v.status.Plan.MaxSurge != nil && (v.goal(nil).awaitsRoom(stable) || v.occupiedBeside(stable) > 0)
}
