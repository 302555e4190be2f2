package invariants

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Allowance is that under release.maxUnavailable no Stack gains more traffic than its ready units can carry,
// and none shrinks below what it has had to carry within the drain time.
const Allowance Invariant = "Allowance"

// roundingSlack is what whole percentages cost: three units cannot share 100% evenly.
const roundingSlack = whole / 100

// pastShare is a share that a Stack had until some moment.
type pastShare struct {
	share units
	until time.Time
}

// capacity is the fewest units that may carry all traffic in the attempt under way.
func (f *family) capacity() int {
	status := f.release()
	base := int(status.BaseReplicas)
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(status.Plan.MaxUnavailable, base, false)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(status.Plan.MaxSurge, base, true)
	if f.hasAllowance() && surge == 0 {
		allowed = max(allowed, 1)
	}
	return max(base-allowed, 1)
}

func (f *family) hasAllowance() bool {
	plan := ptr.Deref(f.release().Plan, v1.Release{})
	percent, _ := intstr.GetScaledValueFromIntOrPercent(plan.MaxUnavailable, 100, true)
	return percent > 0
}

// judgesAllowance is false where a weight stands for a part of the pods, which is rounded to the nearest one.
func (f *family) judgesAllowance(w *write) bool {
	if !f.hasAllowance() || f.parked.heldSince(w.horizon) {
		return false
	}
	return f.set.Spec.Release.Split == "" && f.set.Spec.Service == nil
}

func (f *family) withinAllowance(share units, count int) bool {
	return int(share-roundingSlack)*f.capacity() <= count*int(whole)
}

// checkGainedAllowance judges a share that is about to grow. Requests that would otherwise fail are exempt.
func (f *family) checkGainedAllowance(w *write, s *stack, share units) {
	if !f.judgesAllowance(w) || !f.served || s.forwards() || f.mayReturnUnready(s) {
		return
	}
	dead := func(giver *stack) bool {
		return giver != s && f.largestShare(giver) > 0 && giver.mayHaveSeen(w, unitCount.dead)
	}
	carries := func(count unitCount) bool { return f.withinAllowance(share, count.ready) }
	if !s.mayHaveSeen(w, carries) && !slices.ContainsFunc(f.stacks, dead) {
		w.violatef(Allowance, "gives %v to %s, which has %d ready of the %d units that carry all traffic",
			share, s.name, s.readyUnits(), f.capacity())
	}
}

// checkShrinking judges a write that may make s smaller, before it is recorded.
func (c *Checker) checkShrinking(w *write, f *family, s *stack) {
	size, shrinks := shrinksTo(w, s)
	if !shrinks || !f.judgesAllowance(w) || s.forwards() {
		return
	}
	share := f.largestShare(s)
	for _, past := range s.pastShares {
		if w.at.Sub(past.until) < f.drain()-c.options.DrainSlack {
			share = max(share, past.share)
		}
	}
	if !f.withinAllowance(share, size) {
		w.violatef(Allowance, "leaves %s %d of the %d units that carry all traffic, but it had %v within the drain time",
			s.name, size, f.capacity(), share)
	}
}

func shrinksTo(w *write, s *stack) (size int, shrinks bool) {
	switch next := w.new.(type) {
	case *appsv1.Deployment:
		size = int(ptr.Deref(next.Spec.Replicas, 1))
	case *v1.Stack:
		if size = groupsWanted(next); !s.grouped() {
			return 0, false
		}
	default:
		return 0, false
	}
	return size, size < s.size()
}

// noteShare remembers the share that the controller's write has lowered.
func (s *stack) noteShare(w *write, share units) {
	if share < s.share && w.ours {
		outdated := func(past pastShare) bool { return w.at.Sub(past.until) > keptCounts }
		s.pastShares = append(slices.DeleteFunc(s.pastShares, outdated), pastShare{share: s.share, until: w.at})
	}
	s.share = share
}
