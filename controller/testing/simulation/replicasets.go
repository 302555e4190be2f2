package simulation

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// controllerOf returns the reference that a controller puts on what it makes.
func controllerOf(owner model.Object) []metav1.OwnerReference {
	kind := model.KindOf(owner)
	return []metav1.OwnerReference{{
		APIVersion: builtin.Kinds().Info(kind).Version.String(), Kind: string(kind),
		Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}}
}

// list returns the stored objects of one type, oldest first.
func list[T model.Object](c *Cluster) (all []T) {
	for _, obj := range c.objects {
		if typed, is := obj.(T); is {
			all = append(all, typed)
		}
	}
	slices.SortFunc(all, func(a, b T) int {
		first, second := a.GetCreationTimestamp(), b.GetCreationTimestamp()
		return cmp.Or(first.Compare(second.Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all
}

// claim returns the objects that an owner controls, oldest first. As each of Kubernetes' controllers does,
// it first adopts those without a controller that its selector matches, and releases its own that it does not.
func claim[T model.Object](c *Cluster, owner model.Object, selects *metav1.LabelSelector) (own []T) {
	selector, err := metav1.LabelSelectorAsSelector(selects)
	if err != nil {
		return nil
	}
	for _, obj := range list[T](c) {
		matches, owned := selector.Matches(labels.Set(obj.GetLabels())), metav1.IsControlledBy(obj, owner)
		switch {
		case obj.GetDeletionTimestamp() != nil:
		case owned && !matches:
			Edit(c, obj.GetName(), func(obj T) { obj.SetOwnerReferences(nil) })
		case owned:
			own = append(own, obj)
		case matches && metav1.GetControllerOfNoCopy(obj) == nil:
			Edit(c, obj.GetName(), func(obj T) {
				obj.SetOwnerReferences(append(obj.GetOwnerReferences(), controllerOf(owner)...))
			})
			own = append(own, Get[T](c, obj.GetName()))
		}
	}
	return own
}

// claimPods is claim for the pods that have not ended.
func (c *Cluster) claimPods(owner model.Object, selector *metav1.LabelSelector) []*corev1.Pod {
	return slices.DeleteFunc(claim[*corev1.Pod](c, owner, selector), func(pod *corev1.Pod) bool { return !active(pod) })
}

func active(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed
}

func count[T any](all []T, is func(T) bool) (n int32) {
	for _, one := range all {
		if is(one) {
			n++
		}
	}
	return n
}

// inDeletionOrder puts pending pods first, then unready ones, and then the youngest.
func inDeletionOrder(pods []*corev1.Pod) []*corev1.Pod {
	pods = slices.Clone(pods)
	slices.Reverse(pods)
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(
			model.TrueFirst(a.Status.Phase == corev1.PodPending, b.Status.Phase == corev1.PodPending),
			model.TrueFirst(!podReady(a), !podReady(b)))
	})
	return pods
}

// makePod gives a pod a name that none has had, and that sorts after those of its elders.
func (c *Cluster) makePod(owner model.Object, template *corev1.PodTemplateSpec) {
	c.Put(&corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("%s-%06d", owner.GetName(), c.version), OwnerReferences: controllerOf(owner),
		Labels: template.Labels, Annotations: template.Annotations,
	}})
}

// runReplicaSet is the ReplicaSet controller. Its status counts the pods that it has found, and not those it has made.
func (c *Cluster) runReplicaSet(live *appsv1.ReplicaSet) {
	pods, size := c.claimPods(live, live.Spec.Selector), int(min(sizeOf(live), maxPods))
	for range size - len(pods) {
		c.makePod(live, &live.Spec.Template)
	}
	for _, pod := range inDeletionOrder(pods)[:max(len(pods)-size, 0)] {
		c.terminate(pod, false)
	}
	ready := count(pods, podReady)
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration: live.Generation, Replicas: int32(len(pods)), ReadyReplicas: ready, AvailableReplicas: ready,
	}
	if !reflect.DeepEqual(status, live.Status) {
		Edit(c, live.Name, func(set *appsv1.ReplicaSet) { set.Status = status })
	}
}

func sizeOf(set *appsv1.ReplicaSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

// hashOf stands in for the hash that Kubernetes or Kruise gives a template. It is not the planner's digest.
func hashOf(template *corev1.PodTemplateSpec) string {
	return model.Hash([]any{"controller", template})
}

// withHash returns a template whose pods have the label of their revision.
func withHash(template *corev1.PodTemplateSpec, hash string) *corev1.PodTemplateSpec {
	labelled := template.DeepCopy()
	metav1.SetMetaDataLabel(&labelled.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	return labelled
}

// scaled returns a count, or a percentage of some replicas.
func scaled(value *intstr.IntOrString, fallback string, replicas int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(value, Count(fallback)), int(replicas), roundUp) // Invalid is 0.
	return int32(n)
}
