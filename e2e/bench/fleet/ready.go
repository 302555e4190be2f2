package fleet

import (
	"context"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// markers is how many Deployments are marked at once.
const markers = 4

// MarkReady stands in for the Deployment controller and the nodes: until stop is called,
// it reports all pods of the Stacks' Deployments in the namespace as ready, though there are none.
func (f Fleet) MarkReady(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]())
	enqueue := func(item any) {
		if deployment, is := item.(*appsv1.Deployment); is {
			queue.Add(deployment.Name)
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(f.Kube.AppsV1().RESTClient(), "deployments", f.Namespace,
			func(o *metav1.ListOptions) { o.LabelSelector = zv1.LabelStackSet }),
		ObjectType: &appsv1.Deployment{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, item any) { enqueue(item) }},
	})
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	for range markers {
		running.Go(func() {
			for name, closed := queue.Get(); !closed; name, closed = queue.Get() {
				item, _, _ := store.GetByKey(f.Namespace + "/" + name)
				if deployment, exists := item.(*appsv1.Deployment); exists && f.markReady(ctx, deployment) != nil {
					queue.AddRateLimited(name)
				} else {
					queue.Forget(name)
				}
				queue.Done(name)
			}
		})
	}
	return func() {
		cancel()
		queue.ShutDown()
		running.Wait()
	}
}

func (f Fleet) markReady(ctx context.Context, deployment *appsv1.Deployment) error {
	if deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	patch := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"replicas":%[2]d,"updatedReplicas":%[2]d,`+
		`"readyReplicas":%[2]d,"availableReplicas":%[2]d}}`,
		deployment.Generation, *deployment.Spec.Replicas)
	_, err := f.Kube.AppsV1().Deployments(f.Namespace).Patch(ctx, deployment.Name, types.MergePatchType, patch,
		metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
