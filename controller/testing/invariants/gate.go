package invariants

import (
	"fmt"
	"slices"
	"time"
)

// checkGate judges the replacement of one route, before it is recorded.
func (f *family) checkGate(w *write, previous, next *route) {
	if next == nil || f.set == nil || (next.kind == statusTraffic && !f.external.now) {
		return
	}
	if f.repairing || f.routesDamagedSince(w.horizon) {
		return
	}
	for _, sh := range next.shares {
		had := previous.shareOf(sh.stack)
		if sh.width() <= had.width() || restoresCutWeight(previous, had, sh) {
			continue
		}
		s := f.receiver(next, sh)
		if s == nil {
			w.violatef(CapacityGate, "gives %v to %s, which is not a Stack of the StackSet", sh.width(), sh.stack)
			continue
		}
		if f.repeatsShare(previous, next, s, sh) {
			continue
		}
		f.checkGainedAllowance(w, s, sh.width())
		if !s.ready.heldSince(w.horizon) && !f.givesRefuge(w, s, sh.width()) {
			w.violatef(CapacityGate, "takes %s from %v to %v, but %s", s.name, had.width(), sh.width(), s.pods())
		}
	}
}

// repeatsShare reports whether next only says again what already holds elsewhere for s.
// A new object, the status, or a router that was left with no backend may do that.
func (f *family) repeatsShare(previous, next *route, s *stack, sh share) bool {
	mayRepeat := previous == nil || next.kind == statusTraffic ||
		previous.idle() && (next.owner == nil || f.segmentsIdle(next.kind))
	return mayRepeat && sh.width() <= max(f.largestShare(s), f.status.shareOf(s.name).width())
}

func (f *family) segmentsIdle(k kind) bool {
	return !slices.ContainsFunc(f.stacks, func(s *stack) bool { return s.alive() && !s.segments[k].idle() })
}

// restoresCutWeight recognises 28 becoming 29 in a central route whose weights were cut
// to integers, and so fall short of 100 by at most one each.
func restoresCutWeight(previous *route, had, gets share) bool {
	return had.weight > 0 && gets.weight <= had.weight+1 &&
		previous.total <= 99 && previous.total >= float64(100-len(previous.shares))
}

func (s *stack) reviewReadiness(at time.Time) {
	s.ready.set(s.exists && (s.forwards() || s.hasEnoughPods()), at)
	s.noteCount(at)
}

func (s *stack) hasEnoughPods() bool {
	d, needed := s.deployment, s.neededPods()
	if d == nil {
		return needed > 0 && s.readyGroups() >= needed
	}
	return needed > 0 && d.Status.ObservedGeneration >= d.Generation &&
		int(min(d.Status.ReadyReplicas, d.Status.UpdatedReplicas)) >= needed
}

// neededPods counts groups if s has them. It is 0 without a workload or with one that is scaled to zero.
func (s *stack) neededPods() int {
	size, percent := s.size(), 100
	if s.family != nil && s.family.set != nil && s.family.set.Spec.MinReadyPercent > 0 {
		percent = min(s.family.set.Spec.MinReadyPercent, 100)
	}
	return (size*percent + 99) / 100
}

// pods says in words why s is not ready.
func (s *stack) pods() string {
	switch d := s.deployment; {
	case !s.exists:
		return "it is gone"
	case d == nil && !s.grouped():
		return "it has no Deployment"
	case s.neededPods() == 0:
		return "it is scaled to zero"
	case d == nil:
		return fmt.Sprintf("it needs %d groups and has %d ready", s.neededPods(), s.readyGroups())
	case d.Status.ObservedGeneration < d.Generation:
		return "its Deployment's status is out of date"
	default:
		return fmt.Sprintf("it needs %d pods and has %d ready and %d updated",
			s.neededPods(), d.Status.ReadyReplicas, d.Status.UpdatedReplicas)
	}
}
