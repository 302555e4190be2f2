package sharedservice

import (
	"math"

	"github.com/stackshift-io/stackshift/core/traffic"
)

// nearestCounts returns how many of each Stack's ready pods come nearest to the weights. A Stack
// with weight gets at least one, and one without gets none.
//
// Capacity comes before precision: there are no fewer pods in all than least, as far as there are that many.
// Otherwise a canary of one pod at 50% would leave the Service with two. Of equally near counts the largest wins.
func nearestCounts(weights traffic.Weights, ready []int32, least int32) []int32 {
	counts := make([]int32, len(weights))
	var total int32
	for i, weight := range weights {
		if weight > 0 && ready[i] > 0 {
			counts[i] = 1
			total++
		}
	}
	best, bestMiss := make([]int32, len(weights)), math.Inf(1)
	for {
		next := neediest(weights, ready, counts)
		if miss := missOf(weights, counts, total); (total >= least || next < 0) && miss <= bestMiss+rounding {
			copy(best, counts)
			bestMiss = miss
		}
		if next < 0 {
			return best
		}
		counts[next]++
		total++
	}
}

// rounding is the difference below which two misses count as equal.
const rounding = 1e-12

// neediest returns the Stack that gets the next pod by the method of Sainte-Laguë, or -1 if none has one left.
func neediest(weights traffic.Weights, ready, counts []int32) int {
	found := -1
	for i, weight := range weights {
		if weight == 0 || counts[i] >= ready[i] {
			continue
		}
		if found < 0 || int64(weight)*int64(2*counts[found]+1) > int64(weights[found])*int64(2*counts[i]+1) {
			found = i
		}
	}
	return found
}

// missOf returns the largest difference between a Stack's share of the pods and its weight, as a fraction.
func missOf(weights traffic.Weights, counts []int32, total int32) (miss float64) {
	for i, weight := range weights {
		miss = max(miss, math.Abs(float64(counts[i])/float64(max(total, 1))-float64(weight)/float64(traffic.Total)))
	}
	return miss
}

// servingSize returns how many pods all the traffic needs. Where the StackSet does not say, each
// Stack is taken to be sized for all of it, and counts by its weight. Its ready pods would not
// do for that: the fewer a Stack had left, the fewer of the others' would step in.
func (r *routes) servingSize(weights traffic.Weights) int32 {
	set := r.in.StackSet
	if set.Spec.Replicas != nil {
		return *set.Spec.Replicas
	}
	if status := set.Status.Release; status != nil && status.Plan != nil {
		return status.BaseReplicas
	}
	var sum int64
	for i, weight := range weights {
		sum += int64(weight) * int64(r.in.Backends[i].Size)
	}
	return int32((sum + int64(traffic.Total) - 1) / int64(traffic.Total))
}
