package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// markers is how many objects of a kind are marked at once.
const markers = 4

// MarkReady stands in for the Deployment controller, the nodes and any gateway. Until stop is called, it reports all
// pods of the Stacks' Deployments in the namespace as ready, though there are none, and accepts every HTTPRoute.
func (f Fleet) MarkReady(ctx context.Context) (stop func()) {
	stopPods := answerEach(ctx, f.ofStacks(f.Kube.AppsV1().RESTClient(), "deployments"), f.markReady)
	stopRoutes := f.AcceptRoutes(ctx)
	return func() {
		stopPods()
		stopRoutes()
	}
}

// AcceptRoutes is the gateway's part of MarkReady.
func (f Fleet) AcceptRoutes(ctx context.Context) (stop func()) {
	if !f.HTTPRoutes {
		return func() {}
	}
	return answerEach(ctx, f.ofStacks(f.Gateway.GatewayV1().RESTClient(), "httproutes"), f.accept)
}

func (f Fleet) ofStacks(client cache.Getter, resource string) cache.ListerWatcher {
	return cache.NewFilteredListWatchFromClient(client, resource, f.Namespace,
		func(o *metav1.ListOptions) { o.LabelSelector = zv1.LabelStackSet })
}

// answerEach calls answer for each object that comes or changes, and again while that fails.
func answerEach[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, objects cache.ListerWatcher, answer func(context.Context, P) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]())
	enqueue := func(item any) {
		if key, err := cache.MetaNamespaceKeyFunc(item); err == nil {
			queue.Add(key)
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: objects,
		ObjectType:    P(new(T)),
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, item any) { enqueue(item) }},
	})
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	for range markers {
		running.Go(func() {
			for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
				item, _, _ := store.GetByKey(key)
				if object, exists := item.(P); exists && answer(ctx, object) != nil {
					queue.AddRateLimited(key)
				} else {
					queue.Forget(key)
				}
				queue.Done(key)
			}
		})
	}
	return func() {
		cancel()
		queue.ShutDown()
		running.Wait()
	}
}

func (f Fleet) accept(ctx context.Context, route *gwv1.HTTPRoute) error {
	parents := route.Status.Parents
	if len(parents) > 0 && parents[0].Conditions[0].ObservedGeneration == route.Generation {
		return nil
	}
	parent := gwv1.RouteParentStatus{ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.org/bench"}
	for _, kind := range []gwv1.RouteConditionType{gwv1.RouteConditionAccepted, gwv1.RouteConditionResolvedRefs} {
		meta.SetStatusCondition(&parent.Conditions, metav1.Condition{
			Type: string(kind), Reason: string(kind), Status: metav1.ConditionTrue, ObservedGeneration: route.Generation,
		})
	}
	patch, err := json.Marshal(map[string]gwv1.RouteStatus{"status": {Parents: []gwv1.RouteParentStatus{parent}}})
	if err == nil {
		_, err = f.Gateway.GatewayV1().HTTPRoutes(f.Namespace).Patch(ctx, route.Name, types.MergePatchType, patch,
			metav1.PatchOptions{}, "status")
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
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
