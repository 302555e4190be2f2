package release

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The allowance is maxUnavailable. It lets fewer units than the base carry all traffic, and those are the capacity.
// The rounds under maxSurge weigh each unit by the capacity, so a Stack can shrink before any traffic has left it.
//
//	base 4, capacity 3    stable  candidate  weight
//	drain, shrink, grow      3        1         0
//	shift, drain             3        1        33
//	shrink, grow             2        2        33   and so on

// hasAllowance reports whether a plan, which may be nil, lets any unit be unavailable.
func hasAllowance(plan *v1.Release) bool { return plan != nil && aboveZero(plan.MaxUnavailable) }

func aboveZero(count *intstr.IntOrString) bool { return count != nil && countOf(count, 100) > 0 }

// capacityOf returns the fewest units that may carry all traffic. That is never none.
func capacityOf(plan *v1.Release, base int32) int32 {
	if !hasAllowance(plan) {
		return base
	}
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(plan.MaxUnavailable, int(base), false)
	if !aboveZero(plan.MaxSurge) {
		unavailable = max(unavailable, 1) // As in a Deployment, or a percentage of a small base would allow no round.
	}
	return max(base-int32(unavailable), 1)
}

func (v *view) capacity() int32 { return capacityOf(v.status.Plan, v.status.BaseReplicas) }

// carried returns as much of a weight as some units can carry.
func (v *view) carried(weight traffic.Weight, units int32) traffic.Weight {
	if sizeFor(v.capacity(), weight) <= units {
		return weight
	}
	return weightFor(v.capacity(), units)
}

// unitsThatCarry returns how many units of a size count when a Stack that has passed the gate gains traffic.
// Under an allowance those are the ready ones, as the gate may have asked for less than all.
func (v *view) unitsThatCarry(stack int, size int32) int32 {
	if hasAllowance(v.status.Plan) {
		return v.live(stack).ServingAt(size)
	}
	return size
}

// keepingReadyUnits raises a size that a Stack is about to shrink to, until it has the ready units for its traffic or
// loses none. That matters for a workload which does not drop its unready units first. A Stack that is
// being left is not held back, or one broken unit could keep the room that its refuge needs.
func (v *view) keepingReadyUnits(stack int, size int32) int32 {
	if !hasAllowance(v.status.Plan) || v.isBeingLeft(stack) || v.lost(stack) {
		return size
	}
	live := v.live(stack)
	needed := min(sizeToKeep(v.capacity(), v.weights[stack]), size, live.Serving())
	for live.ServingAt(size) < needed && size < live.Size {
		size++
	}
	return size
}

// whyAllowanceIsSpent explains a Stack that keepingReadyUnits holds back.
func (v *view) whyAllowanceIsSpent(stack int) string {
	s := &v.o.Stacks[stack]
	return fmt.Sprintf("%s cannot shrink within spec.release.maxUnavailable, as %d of its %d %s are ready",
		s.Name, s.Live.Serving(), s.Live.Size, s.Workload.Traits().Units)
}

// checkRoom checks maxSurge and maxUnavailable.
func checkRoom(plan *v1.Release) error {
	if err := checkCount(plan.MaxSurge, 0); err != nil {
		return fmt.Errorf("spec.release.maxSurge %w", err)
	}
	if err := checkCount(plan.MaxUnavailable, 0); err != nil {
		return fmt.Errorf("spec.release.maxUnavailable %w", err)
	}
	switch {
	case plan.MaxSurge == nil && hasAllowance(plan):
		return errors.New("spec.release.maxUnavailable has no effect while the surge has no limit: set spec.release.maxSurge")
	case plan.MaxSurge != nil && !aboveZero(plan.MaxSurge) && !hasAllowance(plan):
		return errors.New("spec.release.maxSurge is 0, so no unit could be replaced: raise it, " +
			"or set spec.release.maxUnavailable to 1 or more, which needs the current CRDs")
	}
	return nil
}

// checkUnitToSpare refuses a release with no surge for an application of one unit, which cannot go while it serves.
// A rollback is not kept from starting, nor is a release at a size of zero: see surgeLimit.
func (v *view) checkUnitToSpare(plan *v1.Release, candidate int, rollback bool) error {
	if plan.MaxSurge == nil || aboveZero(plan.MaxSurge) || rollback || v.parked() || v.stable() == none ||
		v.stableNeverReady() || v.baseOfNext(candidate) > 1 {
		return nil
	}
	return fmt.Errorf("spec.release.maxSurge is 0, and %s cannot give up its only replica while it serves: "+
		"scale it to 2 or more, or set spec.release.maxSurge to 1", v.status.Stable)
}
