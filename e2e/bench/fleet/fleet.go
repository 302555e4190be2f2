// Package fleet makes, switches and removes many alike StackSets, and watches what a controller
// does about it. It knows a controller only by the objects that it writes.
package fleet

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	gateways "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
	"github.com/stackshift-io/stackshift/pkg/client/clientset/versioned"
)

// parallelism is how many requests are in flight when something is done to a whole fleet.
const parallelism = 16

// Client is a user's connection to the cluster.
type Client struct {
	Kube    kubernetes.Interface
	Zalando versioned.Interface
	Gateway gateways.Interface
	Dynamic dynamic.Interface
}

// NewClient returns a client with no rate limit.
func NewClient(config *rest.Config) (c Client, err error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	if c.Zalando, err = versioned.NewForConfig(config); err != nil {
		return c, err
	}
	if c.Gateway, err = gateways.NewForConfig(config); err != nil {
		return c, err
	}
	if c.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return c, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	c.Kube, err = kubernetes.NewForConfig(config)
	return c, err
}

// Fleet is some StackSets in one namespace.
type Fleet struct {
	Client
	Shape
	Namespace string
	Names     []string
}

// Fleet names size StackSets. They need not exist.
func (c Client) Fleet(namespace, prefix string, size int) Fleet {
	f := Fleet{Client: c, Namespace: namespace, Names: make([]string, size)}
	for i := range f.Names {
		f.Names[i] = fmt.Sprintf("%s-%05d", prefix, i)
	}
	return f
}

// Part returns some of the StackSets, by their positions.
func (f Fleet) Part(from, to int) Fleet {
	f.Names = f.Names[from:to]
	return f
}

// Each does something for every StackSet, for several at a time.
func (f Fleet) Each(ctx context.Context, do func(ctx context.Context, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, name := range f.Names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}

func (f Fleet) createNamespace(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace}}
	_, err := f.Kube.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (f Fleet) createEach(ctx context.Context, create func(ctx context.Context, name string) error) error {
	if err := f.createNamespace(ctx); err != nil {
		return err
	}
	return f.Each(ctx, create)
}

// Create makes the StackSets at version 1, as fast as the API server takes them.
func (f Fleet) Create(ctx context.Context) error {
	return f.createEach(ctx, func(ctx context.Context, name string) error {
		_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Create(ctx, f.stackSet(name), metav1.CreateOptions{})
		return err
	})
}

// CreateForeign makes a Deployment of each name that belongs to no StackSet.
func (f Fleet) CreateForeign(ctx context.Context) error {
	return f.createEach(ctx, func(ctx context.Context, name string) error {
		_, err := f.Kube.AppsV1().Deployments(f.Namespace).Create(ctx, foreignDeployment(name), metav1.CreateOptions{})
		return err
	})
}

// SetVersion gives every StackSet a new version with another image, which gets no traffic.
func (f Fleet) SetVersion(ctx context.Context, version int) error {
	return f.Each(ctx, func(ctx context.Context, name string) error {
		patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/stackTemplate/spec/version","value":%q},`+
			`{"op":"replace","path":"/spec/stackTemplate/spec/podTemplate/spec/containers/0/image","value":%q}]`,
			versionName(version), image(name, version))
		_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Patch(ctx, name, types.JSONPatchType, patch,
			metav1.PatchOptions{})
		return err
	})
}

func (f Fleet) patch(ctx context.Context, name, patch string) error {
	_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Patch(ctx, name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{})
	return err
}

// Populate creates the StackSets and takes them through some versions, each once the one before is ready.
func (f Fleet) Populate(ctx context.Context, versions int) error {
	err := f.Create(ctx)
	for version := 1; err == nil && version <= versions; version++ {
		if err = f.AwaitStacks(ctx, version); err == nil && version < versions {
			err = f.SetVersion(ctx, version+1)
		}
	}
	return err
}

// AwaitStacks returns once every StackSet reports that number of Stacks, all ready and one with the traffic.
func (f Fleet) AwaitStacks(ctx context.Context, stacks int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(f.Zalando.ZalandoV1().RESTClient(), "stacksets", f.Namespace,
			func(*metav1.ListOptions) {}),
		ObjectType: &zv1.StackSet{},
		Handler:    cache.ResourceEventHandlerFuncs{},
	})
	go informer.RunWithContext(ctx)
	waiting := f.Names
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		for ; len(waiting) > 0; waiting = waiting[1:] {
			item, _, _ := store.GetByKey(f.Namespace + "/" + waiting[0])
			set, exists := item.(*zv1.StackSet)
			allReady := exists && int(set.Status.Stacks) == stacks && int(set.Status.ReadyStacks) == stacks
			if !allReady || set.Status.StacksWithTraffic != 1 {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %d ready Stacks in StackSet %s/%s: %w", stacks, f.Namespace, waiting[0], err)
	}
	return nil
}
