package invariants

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// release returns the status of the family's release. It is empty if there is none.
func (f *family) release() *v1.ReleaseStatus {
	if f == nil || f.set == nil || f.set.Spec.Release == nil || f.set.Status.Release == nil {
		return &v1.ReleaseStatus{}
	}
	return f.set.Status.Release
}

func (f *family) named(name string) *stack {
	if at := slices.IndexFunc(f.stacks, func(s *stack) bool { return s.alive() && s.name == name }); at >= 0 {
		return f.stacks[at]
	}
	return nil
}

func (f *family) failed(s *stack) bool {
	return slices.ContainsFunc(f.release().History, func(record v1.ReleaseRecord) bool {
		return record.UID == s.uid && (record.Outcome == v1.OutcomeAborted || record.Outcome == v1.OutcomeRolledBack)
	})
}

func lossOf(status *v1.ReleaseStatus, stack string) *v1.Loss {
	losses := lossesOf(status)
	if at := slices.IndexFunc(losses, func(loss v1.Loss) bool { return loss.Stack == stack }); at >= 0 {
		return &losses[at]
	}
	return nil
}

func lossesOf(status *v1.ReleaseStatus) []v1.Loss {
	return ptr.Deref(ptr.Deref(status, v1.ReleaseStatus{}).Health, v1.HealthStatus{}).Lost
}

// healthPercent is the share of its units that a Stack needs ready in the release's attempt.
func (f *family) healthPercent() int {
	health := ptr.Deref(ptr.Deref(f.release().Plan, v1.Release{}).Health, v1.Health{})
	if gate := f.set.Spec.MinReadyPercent; health.MinReadyPercent == nil && gate > 0 {
		return min(gate, 50)
	}
	return int(ptr.Deref(health.MinReadyPercent, 50))
}

// rollsBackTo reports whether s is the Stack that a rollback under way returns to.
func (f *family) rollsBackTo(s *stack) bool {
	status := f.release()
	return status.Rollback && s.name == status.Candidate &&
		status.Phase != v1.PhaseAborting && status.Phase != v1.PhaseSettling
}

// givesRefuge reports whether s may have a share without passing the gate, as it takes that from a Stack in trouble.
func (f *family) givesRefuge(w *write, s *stack, share units) bool {
	status := f.release()
	isRefuge := s.name == status.Stable || f.rollsBackTo(s)
	if isRefuge && f.mayReturnUnready(s) {
		return true
	}
	failsOver := f.set.Spec.Failover && (f.set.Spec.Release == nil || status.Overridden)
	return s.mayHaveSeen(w, unitCount.alive) && slices.ContainsFunc(f.stacks, func(giver *stack) bool {
		switch {
		case giver == s || f.largestShare(giver) == 0:
			return false
		case !giver.forwards() && giver.mayHaveSeen(w, unitCount.dead):
			return isRefuge || failsOver
		}
		return isRefuge && f.relieves(w, s, giver, share)
	})
}

// relieves reports whether a refuge may have a share at the cost of a giver that still has ready units.
func (f *family) relieves(w *write, refuge, giver *stack, share units) bool {
	if f.failed(giver) || f.release().Phase == v1.PhaseAborting || f.rollsBackTo(refuge) {
		return f.takesAll(w, refuge) || f.carries(w, refuge, share)
	}
	return lossOf(f.release(), giver.name) != nil && f.carries(w, refuge, share)
}

// fullSize is the size that carries all traffic.
func (f *family) fullSize(count unitCount) int {
	if f.release().Plan != nil {
		return f.capacity()
	}
	return count.size
}

// takesAll reports whether s is healthy enough to take all the traffic of an abort or a rollback at once.
func (f *family) takesAll(w *write, s *stack) bool {
	if plan := f.release().Plan; plan != nil && plan.MaxSurge != nil {
		return false
	}
	return s.mayHaveSeen(w, func(count unitCount) bool {
		size := f.fullSize(count)
		if autoscaler := s.object.Spec.Autoscaler; autoscaler != nil {
			size = min(size, max(int(autoscaler.MaxReplicas), count.size))
		}
		return count.ready*100 >= size*cmp.Or(f.healthPercent(), 50)
	})
}

func (f *family) carries(w *write, s *stack, share units) bool {
	return s.mayHaveSeen(w, func(count unitCount) bool { return int(share)*f.fullSize(count) <= count.ready*int(whole) })
}
