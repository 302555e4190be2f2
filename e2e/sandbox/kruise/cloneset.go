package kruise

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// sync reads past every cache, so it never makes a pod twice. The events of its writes bring the next one.
func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	live, err := c.sets.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil || live.GetDeletionTimestamp() != nil {
		return err
	}
	set := new(cloneSet)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, set); err != nil {
		return err
	}
	update, err := c.storeRevision(ctx, set)
	if err != nil {
		return err
	}
	pods, err := c.clonesOf(ctx, set, update)
	if err != nil {
		return err
	}

	now := statusOf(set, update, pods)
	failure := c.take(ctx, set, &now, decide(&set.Spec, pods))
	if failure != nil {
		now.Conditions = []condition{{Type: "FailedScale", Status: corev1.ConditionTrue, Message: failure.Error()}}
	}
	if !reflect.DeepEqual(now, set.Status) {
		live, err = c.writeStatus(ctx, live, &now)
	}
	if err == nil {
		err = c.trimPodsToDelete(ctx, live, set, pods)
	}
	return cmp.Or(failure, err)
}

func (c *Controller) writeStatus(
	ctx context.Context, live *unstructured.Unstructured, now *status,
) (_ *unstructured.Unstructured, err error) {
	if live.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(now); err != nil {
		return nil, err
	}
	return c.sets.Namespace(live.GetNamespace()).UpdateStatus(ctx, live, metav1.UpdateOptions{})
}

// trimPodsToDelete takes the pods that are gone off that list.
func (c *Controller) trimPodsToDelete(
	ctx context.Context, live *unstructured.Unstructured, set *cloneSet, pods []clone,
) error {
	named := set.Spec.ScaleStrategy.PodsToDelete
	left := slices.DeleteFunc(slices.Clone(named), func(name string) bool {
		return !slices.ContainsFunc(pods, func(pod clone) bool { return pod.name == name })
	})
	if len(left) == len(named) {
		return nil
	}
	path := []string{"spec", "scaleStrategy", "podsToDelete"}
	if len(left) == 0 {
		unstructured.RemoveNestedField(live.Object, path...)
	} else if err := unstructured.SetNestedStringSlice(live.Object, left, path...); err != nil {
		return err
	}
	_, err := c.sets.Namespace(set.Namespace).Update(ctx, live, metav1.UpdateOptions{})
	return err
}
