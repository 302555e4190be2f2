package simulation

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
)

const labelSpecifiedDelete = "apps.kruise.io/specified-delete"

// cloneSetStrategy is what Kruise reads of a CloneSet's two strategies. It updates pods only by making them anew.
type cloneSetStrategy struct {
	Partition      *intstr.IntOrString `json:"partition"`
	MaxSurge       *intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	Paused         bool                `json:"paused"`
	PodsToDelete   []string            `json:"podsToDelete"`
}

func strategyOf(live *cloneset.CloneSet) (strategy cloneSetStrategy) {
	for _, raw := range []*runtime.RawExtension{live.Spec.UpdateStrategy, live.Spec.ScaleStrategy} {
		if raw != nil {
			decode(raw.Raw, &strategy)
		}
	}
	return strategy
}

// decode is for JSON that an encoder has made.
func decode(text []byte, into any) {
	if err := json.Unmarshal(text, into); err != nil {
		panic(err)
	}
}

// WithField returns a CloneSet's strategy with one field set, or without it for nil.
func WithField(strategy *runtime.RawExtension, key string, value any) *runtime.RawExtension {
	fields := map[string]any{}
	if strategy != nil {
		decode(strategy.Raw, &fields)
	}
	if fields[key] = value; value == nil {
		delete(fields, key)
	}
	return &runtime.RawExtension{Raw: change.Encode(fields)}
}

// kruise is one pass of the CloneSet controller.
type kruise struct {
	*Cluster
	cloneSetStrategy
	live                                    *cloneset.CloneSet
	current, update                         string
	replicas, partition, surge, unavailable int32
	// pods are those that are neither terminating nor ended, in the order of deletion.
	pods []*corev1.Pod
}

// runKruise is Kruise, for a team's own CloneSet. Its status counts the pods that it has found.
func (c *Cluster) runKruise(live *cloneset.CloneSet) {
	k := kruise{Cluster: c, cloneSetStrategy: strategyOf(live), live: live}
	k.pods = inDeletionOrder(c.claimPods(live, live.Spec.Selector))
	k.readBounds()
	k.update = live.Name + "-" + hashOf(&live.Spec.Template)
	k.current = cmp.Or(live.Status.CurrentRevision, k.update)
	if Get[*appsv1.ControllerRevision](c, k.update) == nil {
		c.Put(&appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{Name: k.update, OwnerReferences: controllerOf(live)},
			Data:       runtime.RawExtension{Raw: change.Encode(&live.Spec.Template)},
		})
	}
	if !k.scale() && !k.Paused {
		k.markForUpdate()
	}
	k.report()
}

func (k *kruise) readBounds() {
	k.replicas = min(ptr.Deref(k.live.Spec.Replicas, 1), maxPods)
	k.partition = min(scaled(k.Partition, "0", k.replicas, true), k.replicas)
	if p := k.Partition; p != nil && p.Type == intstr.String && p.StrVal != "100%" && k.replicas > 1 {
		k.partition = min(k.partition, k.replicas-1)
	}
	if !k.Paused {
		k.surge = scaled(k.MaxSurge, "0", k.replicas, true)
	}
	k.unavailable = scaled(k.MaxUnavailable, "20%", k.replicas, k.surge == 0)
}

func (k *kruise) updated(pod *corev1.Pod) bool {
	return pod.Labels[appsv1.ControllerRevisionHashLabelKey] == k.update
}

func (k *kruise) outdated(pod *corev1.Pod) bool { return !k.updated(pod) }

func (k *kruise) marked(pod *corev1.Pod) bool {
	return pod.Labels[labelSpecifiedDelete] != "" || slices.Contains(k.PodsToDelete, pod.Name)
}

func (k *kruise) ailing(pod *corev1.Pod) bool { return !k.marked(pod) && !podReady(pod) }

func (k *kruise) those(is func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(k.pods), func(pod *corev1.Pod) bool { return !is(pod) })
}

func (k *kruise) leftToUpdate() int32 {
	return max(min(count(k.pods, k.outdated)-k.partition, k.replicas-k.partition-count(k.pods, k.updated)), 0)
}

// scale creates pods, or else deletes the marked ones, or else the excess. It reports whether it has done any of that.
func (k *kruise) scale() bool {
	marked, old := k.those(k.marked), k.those(k.outdated)
	forMarked := min(max(count(k.pods, k.ailing)+int32(len(marked))-k.unavailable, 0), int32(len(marked)))
	excess := len(k.pods) - int(k.replicas+min(k.surge, max(k.leftToUpdate(), forMarked)))
	switch {
	case excess < 0:
		for i := range -excess {
			if len(old)+i < int(k.partition) {
				k.create(k.current)
			} else {
				k.create(k.update)
			}
		}
		return true
	case len(marked) > 0:
		return k.deleteWithinBudget(marked)
	}
	return k.deleteWithinBudget(slices.Concat(old[:max(len(old)-int(k.partition), 0)], k.those(k.updated))[:excess])
}

func (k *kruise) create(revision string) {
	var template corev1.PodTemplateSpec
	decode(Get[*appsv1.ControllerRevision](k.Cluster, revision).Data.Raw, &template)
	metav1.SetMetaDataLabel(&template.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, revision)
	k.makePod(k.live, withHash(&template, strings.TrimPrefix(revision, k.live.Name+"-")))
}

func (k *kruise) deleteWithinBudget(pods []*corev1.Pod) (deleted bool) {
	budget := k.unavailable + int32(len(k.pods)) - k.replicas - count(k.pods, k.ailing)
	for _, pod := range pods {
		if podReady(pod) {
			if budget--; budget < 0 {
				continue
			}
		}
		k.terminate(pod, false)
		deleted = true
	}
	return deleted
}

func (k *kruise) markForUpdate() {
	bound := k.unavailable + int32(len(k.pods)) - k.replicas
	down := func(pod *corev1.Pod) bool { return k.marked(pod) || !podReady(pod) }
	allDown, newDown := count(k.pods, down), count(k.those(k.updated), down)
	for _, pod := range k.those(k.outdated)[:k.leftToUpdate()] {
		if newDown >= bound || !down(pod) && allDown >= bound {
			return
		}
		if newDown++; !down(pod) {
			allDown++
		}
		Edit(k.Cluster, pod.Name, func(pod *corev1.Pod) { pod.Labels[labelSpecifiedDelete] = "true" })
	}
}

// report writes the status, and takes the pods that have gone off podsToDelete.
func (k *kruise) report() {
	ready, updated := count(k.pods, podReady), k.those(k.updated)
	status := cloneset.Status{
		ObservedGeneration: k.live.Generation, CurrentRevision: k.current, UpdateRevision: k.update,
		Replicas: int32(len(k.pods)), ReadyReplicas: ready, AvailableReplicas: ready,
		UpdatedReplicas: int32(len(updated)), UpdatedReadyReplicas: count(updated, podReady),
	}
	if status.UpdatedReplicas == status.Replicas && status.Replicas == k.replicas {
		status.CurrentRevision = k.update
	}
	if !reflect.DeepEqual(status, k.live.Status) {
		Edit(k.Cluster, k.live.Name, func(c *cloneset.CloneSet) { c.Status = status })
	}
	named := slices.DeleteFunc(slices.Clone(k.PodsToDelete), func(name string) bool {
		return !slices.ContainsFunc(k.pods, func(pod *corev1.Pod) bool { return pod.Name == name })
	})
	if len(named) < len(k.PodsToDelete) {
		var value any
		if len(named) > 0 {
			value = named
		}
		Edit(k.Cluster, k.live.Name, func(c *cloneset.CloneSet) {
			c.Spec.ScaleStrategy = WithField(c.Spec.ScaleStrategy, "podsToDelete", value)
		})
	}
}
