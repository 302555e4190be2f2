package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/model"
)

// feed keeps one kind of the cache up to date. It is both the client and the store of a client-go
// reflector. No informer stands between, so objects are held once and the version is exact.
type feed struct {
	source *Watched
	kind   model.Kind
	// listing lets one kind be listed at a time, which keeps the peak of memory low.
	listing chan struct{}
}

// outageRetry is how often an optional kind that is not to be had is tried again.
const outageRetry = 10 * time.Second

func retryBackoff() wait.Backoff {
	return wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 5 * time.Second}
}

func (f *feed) run(ctx context.Context) {
	w, backoff, inner := f.source, retryBackoff(), retryBackoff()
	client := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(client, f), nil, f,
		cache.ReflectorOptions{Name: string(f.kind), TypeDescription: string(f.kind), Backoff: &inner})
	for {
		began := time.Now()
		err := reflector.ListAndWatchWithContext(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > time.Minute {
			backoff = retryBackoff()
		}
		pause := backoff.Step()
		if outage, out := w.scope.outage(f.kind, err); out {
			w.scope.logOutage(f.kind, w.cache.setOutage(f.kind, outage), outage)
			w.cache.Replace(f.kind, nil, "")
			w.setBroken(f.kind, nil)
			pause = outageRetry
		} else if err == nil {
			w.setBroken(f.kind, fmt.Errorf("the watch of %s has ended, and the kind is being listed again", f.kind))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// IsWatchListSemanticsUnSupported keeps the reflector to plain lists, which list makes consistent.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

// list ignores the version that the reflector asks for, and always reads the present. The first view
// of a new process must hold all that the previous one wrote, since barriers die with their process.
func (f *feed) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	select {
	case f.listing <- struct{}{}:
		defer func() { <-f.listing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	all := &internalversion.List{}
	var err error
	all.ResourceVersion, err = f.source.scope.Reader.List(ctx, f.kind, f.source.scope.Namespace, func(obj model.Object) {
		if same := f.source.cache.get(model.KeyOf(obj)); same != nil && same.GetResourceVersion() == obj.GetResourceVersion() {
			obj = same
		}
		all.Items = append(all.Items, obj)
	})
	return all, f.check(ctx, err)
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := f.source.scope.Reader.Watch(ctx, f.kind, f.source.scope.Namespace, options)
	if err == nil {
		f.source.scope.logOutage(f.kind, f.source.cache.setOutage(f.kind, ""), "")
		f.source.setBroken(f.kind, nil)
	}
	return changes, f.check(ctx, err)
}

// check marks the kind as broken after a failed read, so that nothing is planned from a view that has stopped.
func (f *feed) check(ctx context.Context, err error) error {
	if _, out := f.source.scope.outage(f.kind, err); err != nil && !out && ctx.Err() == nil {
		f.source.setBroken(f.kind, err)
		if !apierrors.IsResourceExpired(err) {
			f.source.failed(err)
		}
	}
	return err
}

var errNotAnObject = errors.New("the watch gave something that is not an object")

// Add implements cache.ReflectorStore.
func (f *feed) Add(item any) error { return withObject(item, f.source.cache.Put) }

// Update implements cache.ReflectorStore.
func (f *feed) Update(item any) error { return f.Add(item) }

// Delete implements cache.ReflectorStore.
func (f *feed) Delete(item any) error { return withObject(item, f.source.cache.Delete) }

func withObject(item any, use func(model.Object)) error {
	obj, is := item.(model.Object)
	if !is {
		return errNotAnObject
	}
	use(kube.Shrink(obj))
	return nil
}

// Replace implements cache.ReflectorStore.
func (f *feed) Replace(items []any, version string) error {
	objects := make([]model.Object, len(items))
	for i, item := range items {
		var is bool
		if objects[i], is = item.(model.Object); !is {
			return errNotAnObject
		}
	}
	f.source.cache.Replace(f.kind, objects, version)
	return nil
}

// Resync implements cache.ReflectorStore. The controller's tick does that job.
func (*feed) Resync() error { return nil }

// Bookmark implements cache.ReflectorBookmarkStore.
func (f *feed) Bookmark(version string) error {
	f.source.cache.Advance(f.kind, version)
	return nil
}
