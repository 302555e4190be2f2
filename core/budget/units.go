package budget

import (
	"math"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Kubernetes allows as many evictions as there are ready pods above minAvailable. Any one pod may take its whole unit
// down, so that number must never exceed the units that can be spared. The budget covers only the pods of whole units,
// and minAvailable is their number less the spare units. Two orders keep that true between the writes:
//
//   - minAvailable rises before the pods of a mended unit lose v1.LabelDown.
//   - It falls only after the pods of a broken unit have got the label, and Kubernetes has stopped counting them.

// countUnits turns a budget of units into one of pods, and reports whether Kubernetes has to count those anew.
// The bound is a count, since Kubernetes would work out any other from the Stack's scale, which is in units.
// The live budget may be nil.
func countUnits(
	spec *policyv1.PodDisruptionBudgetSpec, settings *v1.DisruptionBudget, pods workload.Pods,
	live *policyv1.PodDisruptionBudget,
) (outdated bool) {
	notDown := metav1.LabelSelectorRequirement{Key: v1.LabelDown, Operator: metav1.LabelSelectorOpDoesNotExist}
	spec.Selector = &metav1.LabelSelector{
		MatchLabels: pods.Selector, MatchExpressions: []metav1.LabelSelectorRequirement{notDown},
	}
	keep, covered := podsToKeep(settings, pods), pods.OfWholeUnits+pods.Leftover
	if live != nil && live.Spec.MinAvailable != nil && live.Status.CurrentHealthy > covered {
		before := live.Spec.MinAvailable.IntVal
		outdated = before > keep || live.Status.DisruptionsAllowed > max(covered-keep, 0)
		keep = max(keep, before)
	}
	spec.MinAvailable, spec.MaxUnavailable = new(intstr.FromInt32(keep)), nil
	return outdated
}

// recountEvery is how often Kubernetes is asked again while its count is outdated.
const recountEvery = 10 * time.Second

// recount returns the annotation that has Kubernetes count a budget's pods. It does
// so when the budget or a covered pod changes, but not when a label takes a pod out of the budget.
func recount(live *policyv1.PodDisruptionBudget, outdated bool, clock *model.Clock) change.Annotation {
	if !outdated {
		return change.Annotation{Key: v1.AnnotationRecount, Absent: true}
	}
	text := live.Annotations[v1.AnnotationRecount]
	if askedAt, _ := time.Parse(time.RFC3339, text); clock.Passed(askedAt.Add(recountEvery)) {
		text = clock.Text(time.RFC3339)
	}
	return change.Annotation{Key: v1.AnnotationRecount, Value: text}
}

func podsToKeep(settings *v1.DisruptionBudget, pods workload.Pods) int32 {
	keep := count(settings.MinAvailable, pods.Size)
	if settings.MaxUnavailable != nil {
		keep = pods.Size - count(settings.MaxUnavailable, pods.Size)
	}
	if keep <= 0 {
		return 0
	}
	covered := pods.OfWholeUnits + pods.Leftover
	if pods.WholeUnits > keep {
		return covered - (pods.WholeUnits - keep)
	}
	// With nothing to spare, any higher number will do. This is the one that is right again
	// when the first unit is spare, so that a budget of one unit is not rewritten during a drain.
	if keep >= pods.Size {
		return max(covered, pods.Size*pods.PerUnit)
	}
	return max(covered, pods.OfWholeUnits+(keep+1-pods.WholeUnits)*pods.PerUnit-1)
}

// count rounds a percentage up, as Kubernetes does for both bounds.
func count(bound *intstr.IntOrString, size int32) int32 {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(bound, int(size), true) // Check has refused a bad one.
	return int32(min(scaled, math.MaxInt32))
}
