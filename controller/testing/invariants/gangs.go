package invariants

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// GangFirst is that a gang's PodGroup exists before its pods, and goes after them.
const GangFirst Invariant = "GangFirst"

// PodGroupOf returns the name of the PodGroup that a pod has joined with any provider, or "".
func PodGroupOf(pod *corev1.Pod) string {
	return cmp.Or(
		ptr.Deref(ptr.Deref(pod.Spec.SchedulingGroup, corev1.PodSchedulingGroup{}).PodGroupName, ""),
		pod.Annotations["scheduling.k8s.io/group-name"], pod.Labels["scheduling.x-k8s.io/pod-group"],
	)
}

func isPodGroup(object runtime.Object) bool {
	return object != nil && (object.GetObjectKind().GroupVersionKind().Kind == "PodGroup" ||
		strings.HasSuffix(reflect.TypeOf(object).String(), "PodGroup"))
}

// followPodGroup takes a change of a PodGroup, and reports whether it was one.
func (c *Checker) followPodGroup(w *write, change Change) bool {
	object := cmp.Or(change.New, change.Old)
	podGroup, _ := object.(metav1.Object)
	if !isPodGroup(object) {
		return false
	}
	ref := owner(podGroup, "Stack")
	if ref == nil || c.stacks[ref.UID] == nil {
		return true
	}
	s := c.stacks[ref.UID]
	s.podGroups = slices.DeleteFunc(s.podGroups, func(name string) bool { return name == podGroup.GetName() })
	if change.New != nil {
		s.podGroups = append(s.podGroups, podGroup.GetName())
	}
	isMember := func(pod *corev1.Pod) bool { return PodGroupOf(pod) == podGroup.GetName() }
	deleted := change.New == nil || podGroup.GetDeletionTimestamp() != nil
	if g := s.groups[groupIndex(podGroup)]; w.ours && deleted && g != nil && slices.ContainsFunc(g.pods, isMember) {
		w.violatef(GangFirst, "takes a PodGroup that still has pods")
	}
	return true
}

// checkGang judges the creation of a pod.
func (s *stack) checkGang(w *write, pod *corev1.Pod) {
	name := PodGroupOf(pod)
	if name != "" && !slices.Contains(s.podGroups, name) {
		w.violatef(GangFirst, "comes before its PodGroup %s", name)
	}
	status := s.object.Status.Group
	ofSpec := status != nil && status.Spec.Generation == s.object.Generation &&
		status.Spec.Revision == pod.Labels[v1.LabelRevision]
	if name == "" && ofSpec && s.object.Spec.Group != nil && s.object.Spec.Group.Gang != nil {
		w.violatef(GangFirst, "is in no PodGroup, but its Stack asks for a gang")
	}
}
