package kruise

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/cache"
)

// cloneSet is declared apart from the product's, so that a misspelt field there does not agree with itself.
type cloneSet struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas        int                    `json:"replicas"`
		MinReadySeconds int                    `json:"minReadySeconds"`
		Selector        metav1.LabelSelector   `json:"selector"`
		Template        corev1.PodTemplateSpec `json:"template"`
		UpdateStrategy  struct {
			Paused    bool               `json:"paused"`
			Partition intstr.IntOrString `json:"partition"`
		} `json:"updateStrategy"`
		ScaleStrategy struct {
			PodsToDelete []string `json:"podsToDelete"`
		} `json:"scaleStrategy"`
	} `json:"spec"`
	Status status `json:"status"`
}

type status struct {
	ObservedGeneration       int64  `json:"observedGeneration"`
	Replicas                 int32  `json:"replicas"`
	ReadyReplicas            int32  `json:"readyReplicas"`
	AvailableReplicas        int32  `json:"availableReplicas"`
	UpdatedReplicas          int32  `json:"updatedReplicas"`
	UpdatedReadyReplicas     int32  `json:"updatedReadyReplicas"`
	UpdatedAvailableReplicas int32  `json:"updatedAvailableReplicas"`
	LabelSelector            string `json:"labelSelector"`
}

// clone is a pod that is not being deleted. Its marks are 0 or 1, to be added up.
type clone struct {
	name                      string
	updated, ready, available int32
}

// sync reads past every cache, so it never makes a pod twice.
func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	live, err := c.sets.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil || live.GetDeletionTimestamp() != nil {
		return err
	}
	set := new(cloneSet)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, set); err != nil {
		return err
	}
	template, err := json.Marshal(set.Spec.Template)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(template)
	revision := hex.EncodeToString(sum[:5])

	clones, err := c.clonesOf(ctx, set, revision)
	if err != nil {
		return err
	}
	if len(set.Spec.ScaleStrategy.PodsToDelete) > 0 {
		return c.deleteNamed(ctx, live, set, clones)
	}
	if clones, err = c.resize(ctx, set, revision, clones); err != nil {
		return err
	}
	now := statusOf(set, clones)
	if now == set.Status {
		return nil
	}
	if live.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&now); err != nil {
		return err
	}
	_, err = c.sets.Namespace(key.Namespace).UpdateStatus(ctx, live, metav1.UpdateOptions{})
	return err
}

// deleteNamed deletes the pods in podsToDelete, and empties that list. The edit brings the next sync.
func (c *Controller) deleteNamed(
	ctx context.Context, live *unstructured.Unstructured, set *cloneSet, clones []clone,
) error {
	for _, pod := range clones {
		if !slices.Contains(set.Spec.ScaleStrategy.PodsToDelete, pod.name) {
			continue
		}
		if err := c.kube.CoreV1().Pods(set.Namespace).Delete(ctx, pod.name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	unstructured.RemoveNestedField(live.Object, "spec", "scaleStrategy", "podsToDelete")
	_, err := c.sets.Namespace(set.Namespace).Update(ctx, live, metav1.UpdateOptions{})
	return err
}

// clonesOf also asks for another look when the next pod becomes available.
func (c *Controller) clonesOf(ctx context.Context, set *cloneSet, revision string) ([]clone, error) {
	pods, err := c.kube.CoreV1().Pods(set.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.FormatLabels(set.Spec.Selector.MatchLabels),
	})
	if err != nil {
		return nil, err
	}
	var clones []clone
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, set) {
			continue
		}
		found := clone{name: pod.Name}
		if pod.Labels[revisionLabel] == revision {
			found.updated = 1
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type != corev1.PodReady || condition.Status != corev1.ConditionTrue {
				continue
			}
			found.ready = 1
			left := time.Duration(set.Spec.MinReadySeconds)*time.Second - time.Since(condition.LastTransitionTime.Time)
			if left > 0 {
				c.queue.AddAfter(cache.MetaObjectToName(set), left)
			} else {
				found.available = 1
			}
		}
		clones = append(clones, found)
	}
	return clones, nil
}

// resize returns the pods that there are afterwards.
// An outdated pod goes if it is not ready, or once all are available, unless the partition holds it back.
func (c *Controller) resize(ctx context.Context, set *cloneSet, revision string, clones []clone) ([]clone, error) {
	slices.SortStableFunc(clones, func(a, b clone) int {
		return cmp.Or(cmp.Compare(b.ready, a.ready), cmp.Compare(b.updated, a.updated))
	})
	keep := min(len(clones), set.Spec.Replicas)
	partition, err := intstr.GetScaledValueFromIntOrPercent(&set.Spec.UpdateStrategy.Partition, set.Spec.Replicas, true)
	if err != nil {
		return nil, err
	}
	outdated := keep - int(statusOf(set, clones[:keep]).UpdatedReplicas)
	if keep == set.Spec.Replicas && outdated > max(partition, 0) && !set.Spec.UpdateStrategy.Paused {
		worst := clones[keep-1]
		if worst.updated == 0 && (worst.ready == 0 || statusOf(set, clones[:keep]).AvailableReplicas == int32(keep)) {
			keep--
		}
	}
	pods := c.kube.CoreV1().Pods(set.Namespace)
	for _, surplus := range clones[keep:] {
		if err := pods.Delete(ctx, surplus.name, metav1.DeleteOptions{}); err != nil {
			return nil, err
		}
	}
	clones = clones[:keep]
	for len(clones) < set.Spec.Replicas {
		pod, err := pods.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				GenerateName:    set.Name + "-",
				Labels:          labels.Merge(set.Spec.Template.Labels, labels.Set{revisionLabel: revision}),
				Annotations:     set.Spec.Template.Annotations,
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, Kind)},
			},
			Spec: set.Spec.Template.Spec,
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		clones = append(clones, clone{name: pod.Name, updated: 1})
	}
	return clones, nil
}

func statusOf(set *cloneSet, clones []clone) status {
	now := status{ObservedGeneration: set.Generation, LabelSelector: labels.FormatLabels(set.Spec.Selector.MatchLabels)}
	for _, pod := range clones {
		now.Replicas++
		now.ReadyReplicas += pod.ready
		now.AvailableReplicas += pod.available
		now.UpdatedReplicas += pod.updated
		now.UpdatedReadyReplicas += pod.updated * pod.ready
		now.UpdatedAvailableReplicas += pod.updated * pod.available
	}
	return now
}
