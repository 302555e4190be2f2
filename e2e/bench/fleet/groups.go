package fleet

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CreateGroups makes the StackSets at version 1, each with that many groups of a size.
func (f Fleet) CreateGroups(ctx context.Context, groups, size int32) error {
	return f.createEach(ctx, func(ctx context.Context, name string) error {
		// No pod is admitted without it, and no controller runs that would make it.
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		_, err := f.Kube.CoreV1().ServiceAccounts(f.Namespace).Create(ctx, account, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		set := f.stackSet(name)
		application := &set.Spec.StackTemplate.Spec.Application
		application.Replicas, application.Autoscaler, application.Group = &groups, nil, &zv1.Group{Size: &size}
		_, err = f.Zalando.ZalandoV1().StackSets(f.Namespace).Create(ctx, set, metav1.CreateOptions{})
		return err
	})
}

// StartPods stands in for the kubelet.
// It reports that many pods of groups as ready, in the order of their creation, at most one in each gap.
func (f Fleet) StartPods(ctx context.Context, count int, gap time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := workqueue.NewTyped[string]()
	context.AfterFunc(ctx, queue.ShutDown)
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(f.Kube.CoreV1().RESTClient(), "pods", f.Namespace,
			func(o *metav1.ListOptions) { o.LabelSelector = zv1.LabelGroupIndex }),
		ObjectType: &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: func(item any) {
			if pod, is := item.(*corev1.Pod); is {
				queue.Add(pod.Name)
			}
		}},
	})
	go informer.RunWithContext(ctx)

	patch := []byte(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	pace := time.NewTicker(gap)
	defer pace.Stop()
	for started := range count {
		name, closed := queue.Get()
		if closed {
			return fmt.Errorf("wait for pod %d of %d: %w", started+1, count, ctx.Err())
		}
		queue.Done(name)
		select {
		case <-pace.C:
		case <-ctx.Done():
		}
		_, err := f.Kube.CoreV1().Pods(f.Namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{},
			"status")
		if err != nil {
			return fmt.Errorf("report pod %s as ready: %w", name, err)
		}
	}
	return nil
}

// CheckGroups fails unless the first Stack of each StackSet reports that many ready groups.
func (f Fleet) CheckGroups(ctx context.Context, groups int32) error {
	return f.Each(ctx, func(ctx context.Context, name string) error {
		stack, err := f.Zalando.ZalandoV1().Stacks(f.Namespace).Get(ctx, stackName(name, 1), metav1.GetOptions{})
		if err == nil && stack.Status.ReadyReplicas != groups {
			return fmt.Errorf("%d of the %d groups of Stack %s are ready", stack.Status.ReadyReplicas, groups, stack.Name)
		}
		return err
	})
}
