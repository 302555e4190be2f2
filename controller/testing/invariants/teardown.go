package invariants

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const defaultDrainSeconds = 10

// checkTeardown judges w before it is recorded.
func (c *Checker) checkTeardown(w *write, p place) {
	if p.stack != nil && tearsDown(w, p.stack) && !p.family.parks(w, p.stack) {
		c.checkDrained(w, p.family, p.stack)
	}
	if p.stack != nil {
		c.checkShrinking(w, p.family, p.stack)
	}
}

// checkDrained judges a write that tears s down.
func (c *Checker) checkDrained(w *write, f *family, s *stack) {
	if f.set == nil || f.unrouted.heldSince(w.horizon) {
		return
	}
	if s.serving && f.largestShare(s) == 0 && slices.Contains(f.followed, s.serviceName()) {
		w.violatef(TeardownOrder, "tears down %s, which a gateway may still send requests to", s.name)
		return
	}
	if s.behindService {
		w.violatef(TeardownOrder, "tears down %s, which the shared Service reaches", s.name)
		return
	}
	if f.isPinnedTo(s) {
		w.violatef(TeardownOrder, "tears down %s, which the named Service is pinned to", s.name)
		return
	}
	if s.serving {
		w.violatef(TeardownOrder, "tears down %s, which has %v of the traffic", s.name, f.largestShare(s))
		return
	}
	c.checkPushed(w, f, s)
	if s.drainedAt == nil || s.forwards() {
		return
	}
	drain := f.drain()
	if waited := w.at.Sub(*s.drainedAt); waited < drain-c.options.DrainSlack {
		w.violatef(TeardownOrder, "tears down %s %v after its last traffic, within the drain time of %v",
			s.name, waited, drain)
	}
}

func (f *family) drain() time.Duration {
	return time.Duration(ptr.Deref(f.set.Spec.StackLifecycle.DrainSeconds, f.defaultDrain())) * time.Second
}

// tearsDown reports whether w takes away something that s needs to answer requests.
func tearsDown(w *write, s *stack) bool {
	switch old := w.old.(type) {
	case *v1.Stack:
		next, _ := w.new.(*v1.Stack)
		return w.deletes() || (!s.forwards() && groupsWanted(old) > 0 && groupsWanted(next) == 0)
	case *corev1.Service:
		return w.deletes() && !namesMembers(old)
	case *appsv1.Deployment:
		if s.forwards() || ptr.Deref(old.Spec.Replicas, 1) == 0 {
			return false
		}
		next, _ := w.new.(*appsv1.Deployment)
		return w.deletes() || (next != nil && ptr.Deref(next.Spec.Replicas, 1) == 0)
	}
	return false
}

// reviewDrains starts the drain time of the Stacks that w left without traffic.
func (f *family) reviewDrains(w *write) {
	f.served = f.served || !w.ours && saysServed(w.new) && !saysServed(w.old)
	for _, s := range f.stacks {
		s.noteShare(w, f.largestShare(s))
		serving := s.share > 0 || s.behindService || f.isPinnedTo(s) || f.triesInMesh(s) ||
			len(s.trials) > 0 || slices.Contains(f.followed, s.serviceName())
		if serving {
			s.drainedAt = nil
		} else if s.serving && (w.ours || w.acknowledged) {
			s.drainedAt = new(w.at)
		}
		s.serving = serving
		f.served = f.served || serving
	}
}

func checkSelector(w *write) {
	old, _ := w.old.(*appsv1.Deployment)
	next, _ := w.new.(*appsv1.Deployment)
	if old != nil && next != nil && !equal(old.Spec.Selector, next.Spec.Selector) {
		w.violatef(FixedSelector, "changes its selector")
	}
}
