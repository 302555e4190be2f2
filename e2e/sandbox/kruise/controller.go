// Package kruise is a fake of OpenKruise's CloneSet controller. It scales
// and updates a CloneSet's pods by the real one's rules, and shares no code with it.
package kruise

import (
	"context"
	_ "embed"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// CRD defines CloneSets.
//
//go:embed clonesets.yaml
var CRD []byte

// The names of a CloneSet in the API.
var (
	Resource = schema.GroupVersionResource{Group: "apps.kruise.io", Version: "v1alpha1", Resource: "clonesets"}
	Kind     = Resource.GroupVersion().WithKind("CloneSet")
)

// Controller runs every CloneSet of a cluster.
type Controller struct {
	kube    kubernetes.Interface
	sets    dynamic.NamespaceableResourceInterface
	queue   workqueue.TypedRateLimitingInterface[cache.ObjectName]
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start runs CloneSets until Close.
func Start(ctx context.Context, kube kubernetes.Interface, client dynamic.Interface) (*Controller, error) {
	c := &Controller{
		kube: kube,
		sets: client.Resource(Resource),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)),
	}
	informers := []cache.SharedInformer{
		cache.NewSharedInformer(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return c.sets.List(ctx, options)
			},
			WatchFuncWithContext: c.sets.Watch,
		}, &unstructured.Unstructured{}, 0),
		coreinformers.NewFilteredPodInformer(kube, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
			options.LabelSelector = revisionLabel
		}),
	}
	for _, informer := range informers {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    c.enqueue,
			UpdateFunc: func(_, object any) { c.enqueue(object) },
			DeleteFunc: c.enqueue,
		}); err != nil {
			return nil, err
		}
	}

	ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, informer := range informers {
		c.running.Go(func() { informer.RunWithContext(ctx) })
	}
	c.running.Go(func() { c.work(ctx) })
	return c, nil
}

// Close stops the controller, and leaves the pods.
func (c *Controller) Close() {
	c.cancel()
	c.queue.ShutDown()
	c.running.Wait()
}

// enqueue takes a CloneSet, or a pod for its CloneSet.
func (c *Controller) enqueue(object any) {
	switch object := object.(type) {
	case cache.DeletedFinalStateUnknown:
		c.enqueue(object.Obj)
	case *unstructured.Unstructured:
		c.queue.Add(cache.MetaObjectToName(object))
	case metav1.Object:
		if owner := metav1.GetControllerOf(object); owner != nil && owner.Kind == Kind.Kind {
			c.queue.Add(cache.NewObjectName(object.GetNamespace(), owner.Name))
		}
	}
}

func (c *Controller) work(ctx context.Context) {
	for {
		key, closed := c.queue.Get()
		if closed {
			return
		}
		// A conflict or a missing object means that a watch is about to bring news.
		if err := c.sync(ctx, key); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			c.queue.Forget(key)
		} else if ctx.Err() == nil {
			klog.ErrorS(err, "Fake Kruise cannot sync a CloneSet", "cloneSet", key)
			c.queue.AddRateLimited(key)
		}
		c.queue.Done(key)
	}
}
