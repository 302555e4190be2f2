package simulation

import (
	"context"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// WithService gives the StackSet a shared Service beside any routes that it has.
func WithService(set *v1.StackSet) { set.Spec.Service = &v1.SharedService{} }

// ViaService routes with a shared Service alone, which reaches one Stack at a time.
func ViaService(set *v1.StackSet) {
	Unrouted(set)
	WithService(set)
}

// ViaPodCounts routes with a shared Service alone, which splits by the numbers of pods.
func ViaPodCounts(set *v1.StackSet) {
	ViaService(set)
	set.Spec.Service.Split = v1.SplitReplicas
}

// maxPods bounds those of one workload, as a generated StackSet may ask for billions.
const maxPods = 100

// runPods gives a Deployment or a CloneSet pods that match its counts. Only a split reads those, so
// the workloads of other StackSets are spared them. A workload that shrinks loses its last pods.
func (c *Cluster) runPods(workload model.Object, template *corev1.PodTemplateSpec, size, ready int32) {
	set := Get[*v1.StackSet](c, workload.GetLabels()[v1.LabelStackSet])
	podName := func(i int32) string { return workload.GetName() + "-pod" + strconv.Itoa(int(i)) }
	splits := set != nil && set.Spec.Service != nil && set.Spec.Service.Split != ""
	if !splits && Get[*corev1.Pod](c, podName(0)) == nil {
		return
	}
	size = min(size, maxPods)
	for i := int32(0); i < size || Get[*corev1.Pod](c, podName(i)) != nil; i++ {
		pod := Get[*corev1.Pod](c, podName(i))
		switch {
		case i >= size:
			c.erase(model.KeyOf(pod), false)
		case pod == nil:
			owner := metav1.OwnerReference{Kind: "ReplicaSet", Name: workload.GetName(), UID: workload.GetUID()}
			pod = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Name: podName(i), Labels: template.Labels, OwnerReferences: []metav1.OwnerReference{owner},
			}}
			c.setReady(pod, i < ready)
			c.Put(pod)
		case podReady(pod) != (i < ready):
			Edit(c, pod.Name, func(pod *corev1.Pod) { c.setReady(pod, i < ready) })
		}
	}
}

// ofWorkload reports whether a pod is one that runPods looks after.
func ofWorkload(pod *corev1.Pod) bool {
	owners := pod.OwnerReferences
	return len(owners) > 0 && owners[0].Kind == "ReplicaSet" && owners[0].Controller == nil
}

// ListPods implements inspect.Lister.
func (s *Simulation) ListPods(_ context.Context, _, selector string, _ bool, visit func(*corev1.Pod)) (bool, error) {
	if s.PodsForbidden {
		return false, apierrors.NewForbidden(resourceOf(model.Key{Kind: model.KindPod}), "", errors.New("no right"))
	}
	return s.Cluster.ListPods(context.Background(), Namespace, selector, false, visit)
}

// ListPods implements inspect.Lister.
func (c *Cluster) ListPods(_ context.Context, _, selector string, _ bool, visit func(*corev1.Pod)) (bool, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return false, err
	}
	for _, obj := range c.All() {
		if pod, isPod := obj.(*corev1.Pod); isPod && parsed.Matches(labels.Set(pod.Labels)) {
			visit(pod)
		}
	}
	return true, nil
}

// Behind counts, by version, the ready pods that a Service selects.
func (c *Cluster) Behind(service string) map[string]int {
	counts := map[string]int{}
	selector := labels.SelectorFromSet(Get[*corev1.Service](c, service).Spec.Selector)
	for _, obj := range c.objects {
		if pod, isPod := obj.(*corev1.Pod); isPod && podReady(pod) && selector.Matches(labels.Set(pod.Labels)) {
			counts[pod.Labels[v1.LabelStackVersion]]++
		}
	}
	return counts
}

// labelsSettle reports whether a split is beginning or ending, and only waits a moment for its next write.
func (c *Cluster) labelsSettle(wakeAt time.Time) bool {
	service := Get[*corev1.Service](c, App)
	return service != nil && model.Annotated(service, v1.AnnotationPodsLabelled) &&
		wakeAt.After(c.Now) && wakeAt.Sub(c.Now) <= 2*Round
}
