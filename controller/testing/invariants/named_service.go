package invariants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PinnedFirst is that, beside a router, the Service which spec.workloadRef names selects
// one revision before another gets a pod, and until the pods of the replaced one go.
const PinnedFirst Invariant = "PinnedFirst"

// namedService returns the zero name if the StackSet names none.
func (f *family) namedService() types.NamespacedName {
	if f.set == nil || f.set.Spec.WorkloadRef == nil || f.set.Spec.WorkloadRef.Service == "" {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: f.set.Namespace, Name: f.set.Spec.WorkloadRef.Service}
}

func (x *index) readNamedService(f *family) {
	f.pinnedTo = ""
	if service := x.userServices[f.namedService()]; service.Service != nil {
		f.pinnedTo = service.Spec.Selector[revisionLabel]
	}
}

// isPinnedTo reports whether the named Service selects s alone.
func (f *family) isPinnedTo(s *stack) bool {
	return f.pinnedTo != "" && s.isRevision() && s.version() == f.pinnedTo
}

// checkPin judges a write to the named Service. The first pin gives a Stack no caller that it could not have had.
func (f *family) checkPin(w *write, old, next *corev1.Service) {
	from, to := old.Spec.Selector[revisionLabel], next.Spec.Selector[revisionLabel]
	if to != from {
		f.pinnedAt = w.at
	}
	if to == "" || to == from || f.unrouted.heldSince(w.horizon) || w.late {
		return
	}
	if s := f.withVersion(to); s == nil || f.selectedBy(old) != nil || f.isOnTrial(s) {
		f.checkChangeover(w, old, next)
	}
}

// selectsAll reports whether the controller has had time to pin the named Service beside a router, and has not.
func (c *Checker) selectsAll(w *write, f *family) bool {
	service, exists := c.userServices[f.namedService()]
	return exists && f.pinnedTo == "" && !f.unrouted.heldSince(w.horizon) && f.set.Spec.Service == nil &&
		!service.disturbedAt.After(w.horizon) && !f.editedAt.After(w.horizon)
}

// checkPinned judges a write that asks for new pods of a revision which is not the stable one.
func (c *Checker) checkPinned(w *write, f *family, s *stack) {
	if c.selectsAll(w, f) {
		w.violatef(PinnedFirst, "asks for pods of %s, which Service %s would select", s.name, f.namedService().Name)
	}
}

// checkLeft judges a write that takes the last pods of a revision. A Service whose pin keeps being reset is left
// as it is, and so is that of a workload whose hold was lifted.
func (c *Checker) checkLeft(w *write, f *family, s *stack) {
	if f.unrouted.now {
		c.checkLeftWithoutRouter(w, f, s)
		return
	}
	if !c.selectsAll(w, f) || !f.wasStable(s) || s.readyUnits() == 0 || f.unheld.heldSince(w.horizon) {
		return
	}
	if !isBorrowed(c.userServices[f.namedService()]) {
		w.violatef(PinnedFirst, "tears down %s, which Service %s still selects", s.name, f.namedService().Name)
	}
}

// checkLeftWithoutRouter judges a Service that is the router. It is pinned only to drain, and only if it can be.
func (c *Checker) checkLeftWithoutRouter(w *write, f *family, s *stack) {
	switch waited := w.at.Sub(f.pinnedAt); {
	case f.pinnedTo == "" || s.readyUnits() == 0:
	case f.isPinnedTo(s):
		w.violatef(TeardownOrder, "tears down %s, which the named Service is pinned to", s.name)
	case f.isBystander(s) && !f.pinnedAt.Before(w.horizon):
		// Its pods were due to go in the very pass that pins for another Stack's sake, and go as if there were no pin.
	case waited < f.drain()-c.options.DrainSlack:
		w.violatef(TeardownOrder, "tears down %s %v after the named Service has left it, within the drain time of %v",
			s.name, waited, f.drain())
	}
}

// isBystander reports whether s has been in no attempt, or the last one is between two other Stacks.
func (f *family) isBystander(s *stack) bool {
	status := f.release()
	tried := slices.ContainsFunc(status.History, func(record v1.ReleaseRecord) bool { return record.UID == s.uid })
	betweenOthers := f.lastAttempt != nil && !slices.Contains(f.lastAttempt, s.name)
	return (!tried || betweenOthers) && s.name != status.Candidate && s.name != status.Stable
}
