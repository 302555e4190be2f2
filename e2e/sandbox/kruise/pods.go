package kruise

import (
	"context"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/cache"
)

// The labels of a CloneSet's pods.
const (
	// revisionLabel has the name of the pod's revision, and hashLabel only its hash.
	revisionLabel  = appsv1.ControllerRevisionHashLabelKey
	hashLabel      = appsv1.DefaultDeploymentUniqueLabelKey
	instanceLabel  = "apps.kruise.io/cloneset-instance-id"
	lifecycleLabel = "lifecycle.apps.kruise.io/state"
	deleteLabel    = "apps.kruise.io/specified-delete"
)

// clonesOf also asks for another look when the next pod becomes available.
func (c *Controller) clonesOf(ctx context.Context, set *cloneSet, update string) ([]clone, error) {
	pods, err := c.kube.CoreV1().Pods(set.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.FormatLabels(set.Spec.Selector.MatchLabels),
	})
	if err != nil {
		return nil, err
	}
	var clones []clone
	for i := range pods.Items {
		pod := &pods.Items[i]
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if ended || pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, set) {
			continue
		}
		found, availableIn := cloneOf(pod, &set.Spec, update)
		if availableIn > 0 {
			c.queue.AddAfter(cache.MetaObjectToName(set), availableIn)
		}
		clones = append(clones, found)
	}
	return clones, nil
}

func cloneOf(pod *corev1.Pod, s *spec, update string) (found clone, availableIn time.Duration) {
	_, labelled := pod.Labels[deleteLabel]
	cost, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost]) // The API server refuses other text.
	found = clone{
		name: pod.Name, updated: hashOf(pod.Labels[revisionLabel]) == hashOf(update),
		marked:    labelled || slices.Contains(s.ScaleStrategy.PodsToDelete, pod.Name),
		scheduled: pod.Spec.NodeName != "", running: pod.Status.Phase == corev1.PodRunning,
		cost: cost, created: pod.CreationTimestamp.Time,
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			availableIn = time.Duration(s.MinReadySeconds)*time.Second - time.Since(condition.LastTransitionTime.Time)
			found.ready, found.available = true, availableIn <= 0
		}
	}
	return found, availableIn
}

// take carries out a step, with the revisions of a status.
func (c *Controller) take(ctx context.Context, set *cloneSet, now *status, next step) error {
	pods := c.kube.CoreV1().Pods(set.Namespace)
	for _, name := range next.remove {
		if err := pods.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	mark := []byte(`{"metadata": {"labels": {"` + deleteLabel + `": "true"}}}`)
	for _, name := range next.mark {
		if _, err := pods.Patch(ctx, name, types.MergePatchType, mark, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	current := &set.Spec.Template
	if next.createCurrent > 0 && now.CurrentRevision != now.UpdateRevision {
		var err error
		if current, err = c.storedTemplate(ctx, set.Namespace, now.CurrentRevision); err != nil {
			return err
		}
	}
	if err := c.create(ctx, set, now.CurrentRevision, current, next.createCurrent); err != nil {
		return err
	}
	return c.create(ctx, set, now.UpdateRevision, &set.Spec.Template, next.createUpdated)
}

func (c *Controller) create(
	ctx context.Context, set *cloneSet, revision string, template *corev1.PodTemplateSpec, n int,
) error {
	for range n {
		id := rand.String(5)
		if _, err := c.kube.CoreV1().Pods(set.Namespace).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: set.Name + "-" + id,
				Labels: labels.Merge(template.Labels, labels.Set{
					revisionLabel: revision, hashLabel: hashOf(revision), instanceLabel: id, lifecycleLabel: "Normal",
				}),
				Annotations:     template.Annotations,
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, Kind)},
			},
			Spec: template.Spec,
		}, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
