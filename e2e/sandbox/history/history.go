// Package history records every change to a cluster's objects, in the one
// order in which etcd committed them.
package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Store is the cluster's etcd.
type Store interface {
	Store() clientv3.Watcher
	Revision() int64
}

// Recorder keeps the changes made since it started.
type Recorder struct {
	store   Store
	decoder runtime.Decoder
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	reached int64
	events  []event
	err     error
}

// event is decoded late, so that the time of the next is not held up.
type event struct {
	*clientv3.Event
	at time.Time
}

// Record starts recording the objects of a namespace, or of all if it is
// empty. Kinds that the scheme does not know are left out.
func Record(store Store, scheme *runtime.Scheme, namespace string) *Recorder {
	r := &Recorder{
		store:   store,
		decoder: serializer.NewCodecFactory(scheme).UniversalDeserializer(),
		reached: store.Revision(),
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	// Watching every key means seeing every revision, so reached never stalls.
	watch := store.Store().Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithPrevKV(), clientv3.WithRev(r.reached+1))
	r.running.Go(func() {
		for response := range watch {
			r.add(response, namespace)
		}
	})
	return r
}

func (r *Recorder) add(response clientv3.WatchResponse, namespace string) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errors.Join(r.err, response.Err())
	for _, e := range response.Events {
		r.reached = e.Kv.ModRevision
		// The key of a namespaced object is /registry/.../namespace/name.
		parts := strings.Split(string(e.Kv.Key), "/")
		if len(parts) >= 5 && parts[1] == "registry" && (namespace == "" || parts[len(parts)-2] == namespace) {
			r.events = append(r.events, event{Event: e, at: now})
		}
	}
}

// Changes returns, in order, every change committed before the call.
func (r *Recorder) Changes(ctx context.Context) ([]Change, error) {
	var events []event
	wanted := r.store.Revision()
	err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.Clip(r.events)
		return r.reached >= wanted, r.err
	})
	if err != nil {
		return nil, fmt.Errorf("follow etcd to revision %d: %w", wanted, err)
	}

	var changes []Change
	for _, e := range events {
		change, err := r.change(e)
		if runtime.IsNotRegisteredError(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("decode %s at revision %d: %w", e.Kv.Key, e.Kv.ModRevision, err)
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (r *Recorder) change(e event) (change Change, err error) {
	change = Change{Revision: e.Kv.ModRevision, At: e.at}
	if e.PrevKv != nil {
		if change.Old, err = r.decode(e.PrevKv, &change); err != nil {
			return Change{}, err
		}
	}
	if e.Type == clientv3.EventTypePut {
		change.New, err = r.decode(e.Kv, &change)
	}
	return change, err
}

// decode returns a stored object, and names it in change.
func (r *Recorder) decode(stored *mvccpb.KeyValue, change *Change) (runtime.Object, error) {
	object, kind, err := r.decoder.Decode(stored.Value, nil, nil)
	if err != nil {
		return nil, err
	}
	metadata, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	// etcd holds the version beside the object, not in it.
	metadata.SetResourceVersion(strconv.FormatInt(stored.ModRevision, 10))
	resource, _ := meta.UnsafeGuessKindToResource(*kind)
	change.Resource, change.Namespace, change.Name = resource.Resource, metadata.GetNamespace(), metadata.GetName()
	return object, nil
}

// Close stops recording.
func (r *Recorder) Close() {
	r.cancel()
	r.running.Wait()
}
