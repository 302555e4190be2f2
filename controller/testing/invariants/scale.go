package invariants

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// atZero is false beside an autoscaler, where spec.replicas is refused.
func atZero(set *v1.StackSet) bool {
	return ptr.Deref(set.Spec.Replicas, 1) == 0 && set.Spec.StackTemplate.Spec.Autoscaler == nil
}

// onlyWorks reports whether a StackSet's weights are shares of its pods, and no request is sent to those.
func onlyWorks(set *v1.StackSet) bool {
	spec := &set.Spec
	return spec.Release != nil && spec.Release.Split != "" && spec.Routing == v1.Routing{} && spec.Service == nil
}

// defaultDrain is none for workers, unless one of their Stacks may still have a route.
func (f *family) defaultDrain() int32 {
	routed := func(s *stack) bool { return s.exists && s.object.Spec.Routing != v1.Routing{} }
	if onlyWorks(f.set) && !slices.ContainsFunc(f.stacks, routed) {
		return 0
	}
	return defaultDrainSeconds
}

// parks reports whether a write that tears s down only scales a version to zero, as its StackSet's spec.replicas asks.
func (f *family) parks(w *write, s *stack) bool {
	switch w.new.(type) {
	case *appsv1.Deployment, *v1.Stack:
		return !w.deletes() && s.armOf == nil && f.parked.heldSince(w.horizon)
	}
	return false
}

// mayReturnUnready reports whether a person forces the traffic back, or no unit of s is to be waited for.
func (f *family) mayReturnUnready(s *stack) bool {
	status := f.release()
	return status.Forced || f.parked.now && (s.name == status.Stable || f.rollsBackTo(s))
}

// checkStillAtZero judges a write to the status of a StackSet that is scaled to zero.
func (r *releaseWrite) checkStillAtZero() {
	was, is := r.was, r.is
	switch {
	case was.Plan == nil || is.Rollback:
	case is.Step > was.Step:
		r.violatef(Evidence, "leaves step %d while spec.replicas is 0", was.Step)
	case len(lossesOf(is)) > len(lossesOf(was)):
		r.violatef(NoFlap, "records a loss of health while spec.replicas is 0")
	}
}
