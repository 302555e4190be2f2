// Package nodes stands in for the kubelets, and perhaps the scheduler. It runs no
// container: each pod is an HTTP server on loopback that answers with the
// pod's version.
package nodes

import (
	"context"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	nodeName = "sandbox"
	workers  = 4
)

// Nodes runs every pod of a cluster.
type Nodes struct {
	client  kubernetes.Interface
	pods    corelisters.PodLister
	queue   workqueue.TypedRateLimitingInterface[cache.ObjectName]
	network *network
	binds   bool
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	instances map[cache.ObjectName]*instance
}

// Start registers a node and runs pods until Close. Unless it binds them itself, they wait for a scheduler.
func Start(ctx context.Context, client kubernetes.Interface, binds bool) (*Nodes, error) {
	if err := register(ctx, client, nodeName, map[string]string{}, 0); err != nil {
		return nil, err
	}

	informer := coreinformers.NewPodInformer(client, metav1.NamespaceAll, 0, nil)
	n := &Nodes{
		client: client,
		binds:  binds,
		pods:   corelisters.NewPodLister(informer.GetIndexer()),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)),
		network:   newNetwork(),
		instances: map[cache.ObjectName]*instance{},
	}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    n.enqueue,
		UpdateFunc: func(_, pod any) { n.enqueue(pod) },
		DeleteFunc: n.enqueue,
	}); err != nil {
		return nil, err
	}

	ctx, n.cancel = context.WithCancel(context.WithoutCancel(ctx))
	n.running.Go(func() { informer.RunWithContext(ctx) })
	for range workers {
		n.running.Go(func() { n.work(ctx) })
	}
	return n, nil
}

// Resolve returns the loopback address that stands for a pod's address, while
// that pod answers.
func (n *Nodes) Resolve(pod netip.Addr) (address string, ok bool) { return n.network.resolve(pod) }

// Received returns how many requests for a path have reached the pods of a version, past ones included.
func (n *Nodes) Received(namespace, version, path string) int {
	return n.network.received.count(destination{namespace, version, path})
}

// Close stops every pod.
func (n *Nodes) Close() {
	n.cancel()
	n.queue.ShutDown()
	n.running.Wait()
	for key := range n.instances {
		n.forget(key)
	}
}

func (n *Nodes) enqueue(pod any) {
	if key, err := cache.DeletionHandlingObjectToName(pod); err == nil {
		n.queue.Add(key)
	}
}

func (n *Nodes) work(ctx context.Context) {
	for {
		key, closed := n.queue.Get()
		if closed {
			return
		}
		// A conflict or a missing pod means that the cache is about to bring news.
		if err := n.handle(ctx, key); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			n.queue.Forget(key)
		} else if ctx.Err() == nil {
			klog.ErrorS(err, "Simulated node cannot sync a pod", "pod", key)
			n.queue.AddRateLimited(key)
		}
		n.queue.Done(key)
	}
}

func (n *Nodes) handle(ctx context.Context, key cache.ObjectName) error {
	pod, err := n.pods.Pods(key.Namespace).Get(key.Name)
	if err != nil {
		n.forget(key)
		return err
	}
	self, err := n.admit(key, pod)
	if err != nil {
		return err
	}
	again, err := n.sync(ctx, pod, self)
	if again > 0 {
		n.queue.AddAfter(key, again)
	}
	return err
}

// admit returns the pod's instance, ending that of an earlier pod with its name.
func (n *Nodes) admit(key cache.ObjectName, pod *corev1.Pod) (*instance, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, ok := n.instances[key]; ok {
		if known.uid == pod.UID {
			return known, nil
		}
		n.network.stop(known.ip)
	}
	ip, err := n.network.allocate()
	if err != nil {
		return nil, err
	}
	n.instances[key] = &instance{uid: pod.UID, ip: ip, admitted: time.Now()}
	return n.instances[key], nil
}

func (n *Nodes) forget(key cache.ObjectName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, ok := n.instances[key]; ok {
		n.network.stop(known.ip)
		delete(n.instances, key)
	}
}
