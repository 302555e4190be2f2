package invariants

import (
	"maps"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// OnlyApproved is that a template which has not been promoted gets no more pods than
	// the recorded step allows, stays held, and is not handed over to its Deployment.
	OnlyApproved Invariant = "OnlyApproved"
	// KeptApart is that a Deployment's selector matches no ReplicaSet of the controller's before the hand-over.
	KeptApart Invariant = "KeptApart"
)

// revisionWrite is a write of the controller that sizes the revisions of a workload, before it is recorded.
type revisionWrite struct {
	*write
	*referent
	checker *Checker
	// family is nil if no StackSet releases the workload.
	family *family
}

func (c *Checker) checkReplicaSet(w *write, r *referent, old, next *appsv1.ReplicaSet) {
	if old != nil && !has(old, v1.AnnotationWorkload) && !r.optedIn.heldSince(w.horizon) {
		w.violatef(HandsOff, "touches a ReplicaSet whose Deployment has not opted in")
		return
	}
	if old != nil && next != nil && !equal(&old.Spec.Template, &next.Spec.Template) {
		w.violatef(HandsOff, "changes its template")
	}
	if r.workload == nil {
		return
	}
	v := revisionWrite{w, r, c, c.releaserOf(r)}
	v.checkResize(w.subject().GetLabels()[revisionLabel], sizeOf(old), sizeOf(next))
	switch {
	case next == nil:
	case !r.owns(next):
		if _, selector := selectorOf(r.workload); selector.Matches(labels.Set(next.Labels)) {
			w.violatef(KeptApart, "gives it labels by which %s would adopt it", r.name.text)
		}
	case old == nil || !r.owns(old):
		v.checkHandOver(next)
	}
}

func (r *referent) owns(set *appsv1.ReplicaSet) bool { return metav1.IsControlledBy(set, r.workload) }

// running returns the revisions that a Deployment scales by itself.
func (r *referent) running() (versions []string) {
	for _, set := range r.replicaSets {
		if r.owns(set) && sizeOf(set) > 0 {
			versions = append(versions, set.Labels[revisionLabel])
		}
	}
	slices.Sort(versions)
	return versions
}

// checkHandOver takes the write for the end of the Deployment's other pods, as that scales them to zero.
func (v revisionWrite) checkHandOver(set *appsv1.ReplicaSet) {
	if version := set.Labels[revisionLabel]; version != v.stable() && !v.excused() {
		v.violatef(OnlyApproved, "hands over %s, which has not been promoted", version)
	}
	for _, version := range v.running() {
		v.checkResize(version, 1, 0)
	}
}

func (c *Checker) checkWorkload(w *write, r *referent, next *appsv1.Deployment, clones *cloneSet) {
	v := revisionWrite{w, r, c, c.releaserOf(r)}
	if clones == nil {
		if r.workload.Spec.Paused && !next.Spec.Paused && !v.hasApprovedTemplate() {
			w.violatef(OnlyApproved, "lifts the hold from a template that has not been promoted")
		}
		return
	}
	current, update := r.versions()
	_, staysHeld := loanOf(next).Fields[partitionField]
	lifts := r.held() && !staysHeld && clones.partitionText() != r.cloneSet.partitionText()
	if lifts && update != v.stable() && update != current {
		w.violatef(OnlyApproved, "lifts the hold from a template that has not been promoted")
		return
	}
	pods, before, after := r.census(), r.outcome(r.workload, r.cloneSet), r.outcome(next, clones)
	for _, version := range slices.Sorted(maps.Keys(after)) {
		// To keep pods that somebody else's edit would have taken is no growth.
		if from, to := before[version], after[version]; to < from || version != current && to > pods[version].all {
			v.checkResize(version, from, to)
		}
	}
}

// hasApprovedTemplate reports whether a Deployment's template is the promoted one, or the one that all its pods have.
func (v revisionWrite) hasApprovedTemplate() bool {
	unhashed := func(template corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, revisionLabel)
		return &template
	}
	for _, set := range v.replicaSets {
		version := set.Labels[revisionLabel]
		approved := version == v.stable() || slices.Equal(v.running(), []string{version})
		if approved && equal(unhashed(set.Spec.Template), unhashed(v.workload.Spec.Template)) {
			return true
		}
	}
	return false
}

// stable returns the revision that was promoted last. The workload has it on record for when the status is gone.
func (v revisionWrite) stable() string {
	if stack := v.family.release().Stable; stack != "" && v.family.named(stack) != nil {
		return strings.TrimPrefix(stack, v.family.set.Name+"-")
	}
	return loanOf(v.workload).Stable
}

// excused reports whether the write may have been planned from a release that is no longer on record.
func (v revisionWrite) excused() bool {
	return v.late || v.family == nil && v.released.heldSince(v.horizon)
}

func (v revisionWrite) checkResize(version string, from, to int) {
	var s *stack
	if v.family != nil {
		s = v.family.withVersion(version)
	}
	switch {
	case to > from && version != v.stable() && !v.excused():
		v.checkNewPods(s, version, from, to)
	case to == 0 && from > 0 && s != nil && !v.family.parked.heldSince(v.horizon):
		v.checker.checkDrained(v.write, v.family, s)
		v.checker.checkLeft(v.write, v.family, s)
	}
}

// checkNewPods judges the growth of a revision other than the stable one. Its Stack is nil if it has none.
func (v revisionWrite) checkNewPods(s *stack, version string, from, to int) {
	f, allowed := v.family, 0
	if s != nil {
		allowed = f.podsAllowed(s)
		v.checker.checkPinned(v.write, f, s)
	}
	if s != nil && f.failed(s) && !f.release().Overridden {
		v.violatef(FailedStaysSmall, "takes %s, which has failed, from %d to %d", s.name, from, to)
	} else if to > allowed {
		v.violatef(OnlyApproved, "gives %s %d pods, but the release allows it %d", version, to, allowed)
	}
}

// podsAllowed returns the size that the stored status allows a Stack which is not the stable one.
func (f *family) podsAllowed(s *stack) int {
	status := f.release()
	switch {
	case status.Overridden || f.wasStable(s) && (status.Candidate != s.name || status.Rollback):
		return math.MaxInt
	case status.Plan == nil || status.Candidate != s.name:
		return 0
	}
	base := int(status.BaseReplicas)
	neverReady := func(record v1.ReleaseRecord) bool { return record.NeverReady && record.Stack == status.Stable }
	if status.Rollback || status.Restored != nil || int(status.Step) > len(status.Plan.Steps) ||
		slices.ContainsFunc(status.History, neverReady) {
		return max(base, stepSize(status.Plan.Steps[:min(int(status.Step), len(status.Plan.Steps))], base))
	}
	return stepSize(status.Plan.Steps[:status.Step], base)
}

func (f *family) wasStable(s *stack) bool {
	return slices.ContainsFunc(f.release().History, func(record v1.ReleaseRecord) bool {
		return record.UID == s.uid && record.WasStable
	})
}

// stepSize returns the size of the last of some steps. One without replicas grows to what its weight takes.
func stepSize(steps []v1.Step, base int) (size int) {
	var weight v1.Weight
	for i := range steps {
		weight = ptr.Deref(steps[i].Weight, weight)
		if replicas := steps[i].Replicas; replicas != nil {
			size, _ = intstr.GetScaledValueFromIntOrPercent(replicas, base, true)
		} else {
			size = max(size, 1, (int(toUnits(float64(weight)/100))*base+int(whole)-1)/int(whole))
		}
	}
	return size
}
