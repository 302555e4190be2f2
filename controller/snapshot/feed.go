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
	// listSlot is shared by all feeds. It lets one kind be listed at a time, which keeps the peak of memory low.
	listSlot chan struct{}
}

const (
	// outageRetry is how often an optional kind that is not to be had is tried again.
	outageRetry = 10 * time.Second
	// healthyWatch is how long a watch must have lasted for the back-off to start afresh.
	healthyWatch = time.Minute
)

func retryBackoff() wait.Backoff {
	return wait.Backoff{
		Duration: 200 * time.Millisecond,
		Factor:   2,
		Jitter:   0.5,
		Steps:    math.MaxInt32,
		Cap:      5 * time.Second,
	}
}

// run lists and watches the kind, again after every interruption, until the context ends.
func (f *feed) run(ctx context.Context) {
	client := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	options := cache.ReflectorOptions{
		Name:            string(f.kind),
		TypeDescription: string(f.kind),
		Backoff:         new(retryBackoff()),
	}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(client, f), nil, f, options)
	backoff := retryBackoff()
	for {
		began := time.Now()
		err := reflector.ListAndWatchWithContext(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > healthyWatch {
			backoff = retryBackoff()
		}
		pause := backoff.Step()
		if outage, ok := f.source.scope.outage(f.kind, err); ok {
			f.setOutage(outage)
			f.source.cache.Replace(f.kind, nil, "")
			f.source.setBroken(f.kind, nil)
			pause = outageRetry
		} else if err == nil {
			ended := fmt.Errorf("the watch of %s has ended, and the kind is being listed again", f.kind)
			f.source.setBroken(f.kind, ended)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// setOutage records why the kind is not to be had, or with "" that it is, and logs a change.
func (f *feed) setOutage(outage model.Outage) {
	before := f.source.cache.setOutage(f.kind, outage)
	f.source.scope.logOutage(f.kind, before, outage)
}

// IsWatchListSemanticsUnSupported keeps the reflector to plain lists, which list makes consistent.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

// list ignores the version that the reflector asks for, and always reads the present. The first view
// of a new process must hold all that the previous one wrote, since barriers die with their process.
func (f *feed) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	select {
	case f.listSlot <- struct{}{}:
		defer func() { <-f.listSlot }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	all := &internalversion.List{}
	scope := &f.source.scope
	version, err := scope.Reader.List(ctx, f.kind, scope.Namespace, func(obj model.Object) {
		all.Items = append(all.Items, reuse(f.source.cache.get(model.KeyOf(obj)), obj))
	})
	all.ResourceVersion = version
	f.noteFailure(ctx, err)
	return all, err
}

// watch starts to follow the kind. Only from then on may the cache be planned from.
func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := f.source.scope.Reader.Watch(ctx, f.kind, f.source.scope.Namespace, options)
	if err == nil {
		f.setOutage("")
		f.source.setBroken(f.kind, nil)
	}
	f.noteFailure(ctx, err)
	return changes, err
}

// noteFailure marks the kind as broken after a failed read, so that nothing is planned from a view that has stopped.
func (f *feed) noteFailure(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	if _, ok := f.source.scope.outage(f.kind, err); ok {
		return
	}
	f.source.setBroken(f.kind, err)
	// An expired version is routine: the kind is listed again, and nobody has to hear of it.
	if !apierrors.IsResourceExpired(err) {
		f.source.listener.Failed(err)
	}
}

var errNotAnObject = errors.New("the watch gave something that is not an object")

// Add implements cache.ReflectorStore.
func (f *feed) Add(item any) error { return withObject(item, f.source.cache.Put) }

// Update implements cache.ReflectorStore.
func (f *feed) Update(item any) error { return f.Add(item) }

// Delete implements cache.ReflectorStore.
func (f *feed) Delete(item any) error { return withObject(item, f.source.cache.Delete) }

func withObject(item any, use func(model.Object)) error {
	obj, ok := item.(model.Object)
	if !ok {
		return errNotAnObject
	}
	use(kube.Shrink(obj))
	return nil
}

// Replace implements cache.ReflectorStore.
func (f *feed) Replace(items []any, version string) error {
	objects := make([]model.Object, len(items))
	for i, item := range items {
		obj, ok := item.(model.Object)
		if !ok {
			return errNotAnObject
		}
		objects[i] = obj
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
