package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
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
	// listing is told when the feed has got that slot.
	listing chan struct{}

	// open and failures belong to the reflector's calls, which come one at a time.
	open     *openWatch
	failures failures

	pulse pulse
	// stopped means that a watch was overdue, and that none has shown any progress since.
	stopped atomic.Bool
}

const (
	// outageRetry is how often an optional kind that is not to be had is tried again.
	outageRetry = 10 * time.Second
	// quickRetry is for an optional kind that fails alone. Everybody is held until it is known whether that lasts.
	quickRetry = 100 * time.Millisecond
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
		f.closeWatch()
		if err == nil {
			err = f.judge(ctx, fmt.Errorf("the watch of %s %w", f.kind, errEnded), 0)
		} else if f.stopped.Load() && !f.failing() {
			f.source.setBroken(f.kind, err)
		}
		f.pulse.rest()
		if time.Since(began) > healthyWatch {
			backoff = retryBackoff()
		}
		pause := backoff.Step()
		if outage, ok := f.source.scope.outage(f.kind, err); ok {
			f.beginOutage(outage)
			pause = outageRetry
		} else if f.failures > 0 {
			pause = quickRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// beginOutage lets the planning go on without the kind.
func (f *feed) beginOutage(outage model.Outage) {
	f.setOutage(outage)
	f.source.cache.Replace(f.kind, nil, "")
	f.source.setBroken(f.kind, nil)
}

func (f *feed) failing() bool { return f.source.cache.currentOutages()[f.kind] == model.Failing }

// setOutage records why the kind is not to be had, or with "" that it is, and logs a change.
func (f *feed) setOutage(outage model.Outage) {
	before := f.source.cache.setOutage(f.kind, outage)
	f.source.scope.logOutage(f.kind, before, outage)
	if before != outage && f.source.Err() == nil {
		f.source.listener.Synced()
	}
}

var errEnded = errors.New("has ended, and the kind is being listed again")

// judge takes the result of a read, and returns the error for the reflector. After a failure it marks the kind as
// broken, so that nothing is planned from a view that has stopped, unless the error is one that begins an outage.
func (f *feed) judge(ctx context.Context, err error, took time.Duration) error {
	scope := &f.source.scope
	if _, isOutage := scope.outage(f.kind, err); isOutage || err == nil || ctx.Err() != nil {
		return err
	}
	if f.failing() {
		return errLasting
	}
	f.source.setBroken(f.kind, err)
	// An expired version is routine: the kind is listed again, and nobody has to hear of it.
	if !apierrors.IsResourceExpired(err) && !errors.Is(err, errEnded) {
		f.source.listener.Failed(err)
	}
	// The reflector would answer some causes with a new watch and no list, which must not happen once an
	// outage has emptied the cache. So it learns no cause from a kind that fails alone, and always returns.
	switch {
	case f.failures.add(ctx, scope, f.kind, took):
		return errLasting
	case f.failures > 0:
		return errors.New(err.Error())
	}
	return err
}

var errNotAnObject = errors.New("the watch gave something that is not an object")

// Add implements cache.ReflectorStore.
func (f *feed) Add(item any) error { return f.withObject(item, f.source.cache.Put) }

// Update implements cache.ReflectorStore.
func (f *feed) Update(item any) error { return f.Add(item) }

// Delete implements cache.ReflectorStore.
func (f *feed) Delete(item any) error { return f.withObject(item, f.source.cache.Delete) }

func (f *feed) withObject(item any, use func(model.Object)) error {
	f.stopped.Store(false)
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

// Resync implements cache.ReflectorStore. The controller's ticks do that job.
func (*feed) Resync() error { return nil }

// Bookmark implements cache.ReflectorBookmarkStore.
func (f *feed) Bookmark(version string) error {
	f.stopped.Store(false)
	f.source.cache.Advance(f.kind, version)
	return nil
}
