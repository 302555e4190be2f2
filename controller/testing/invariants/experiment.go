package invariants

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// experiment is a StackExperiment with its arms and Jobs, which may outlive it.
type experiment struct {
	uid types.UID
	// object is nil before the experiment is seen and after it is gone.
	object *v1.StackExperiment
	// set is the UID of the owning StackSet. It is empty for a free-standing experiment.
	set  types.UID
	arms []*stack
	jobs []*batchv1.Job
	// jobsMade counts all its Jobs so far, but for those that others deleted.
	jobsMade int
}

// phase is empty for an experiment that is not there.
func (e *experiment) phase() v1.Verdict {
	if e == nil || e.object == nil {
		return ""
	}
	return e.object.Status.Phase
}

func (x *index) experiment(uid types.UID) *experiment {
	if x.experiments[uid] == nil {
		x.experiments[uid] = &experiment{uid: uid}
	}
	return x.experiments[uid]
}

// familyOfArm returns the family of the StackSet that owns the experiment that owns object, or nil.
func (x *index) familyOfArm(object metav1.Object) *family {
	if ref := owner(object, "StackExperiment"); ref != nil {
		if e := x.experiments[ref.UID]; e != nil && e.set != "" {
			return x.family(e.set)
		}
	}
	return nil
}

// followExperiment judges and records a write to an experiment. Its arms follow it from family to family.
func (c *Checker) followExperiment(w *write) {
	e := c.experiment(w.subject().GetUID())
	defer c.pruneExperiment(e)
	if w.ours && w.deletes() {
		for _, arm := range e.arms {
			if arm.family != nil && arm.exists {
				c.checkDrained(w, arm.family, arm) // The garbage collector takes the arm at once.
			}
		}
	}
	if w.ours {
		checkVerdicts(w)
	}
	if f := c.families[e.set]; w.new == nil && e.phase() == v1.VerdictSuccessful && f != nil && refers(f.set, e.uid) {
		f.removedPasses = append(f.removedPasses, e.uid)
	}
	if e.object, _ = w.new.(*v1.StackExperiment); e.object == nil {
		return
	}
	e.set = ""
	if ref := owner(e.object, "StackSet"); ref != nil {
		e.set = ref.UID
	}
	c.moveArms(w, e)
}

// moveArms puts each arm of e into the family that it belongs to after w.
func (c *Checker) moveArms(w *write, e *experiment) {
	for _, arm := range e.arms {
		if f := c.familyOfArm(arm.object); f != arm.family {
			c.move(arm, f)
			if arm.reviewReadiness(w.at); f != nil {
				f.reviewRepair(w, false)
				f.reviewDrains(w)
			}
		}
	}
}

// enlist makes s an arm of the experiment that ref names or, if ref is nil, of none.
func (x *index) enlist(s *stack, ref *metav1.OwnerReference) {
	if from := s.armOf; from != nil {
		if ref != nil && ref.UID == from.uid {
			return
		}
		s.armOf, from.arms = nil, slices.DeleteFunc(from.arms, func(arm *stack) bool { return arm == s })
		x.pruneExperiment(from)
	}
	if ref != nil {
		s.armOf = x.experiment(ref.UID)
		s.armOf.arms = append(s.armOf.arms, s)
	}
}

func (x *index) pruneExperiment(e *experiment) {
	if e.object == nil && len(e.arms)+len(e.jobs) == 0 {
		delete(x.experiments, e.uid)
	}
}
