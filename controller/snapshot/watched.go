package snapshot

import (
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// Watched is the source that serves the same lists from a cache which watches keep up to date.
type Watched struct {
	scope    Scope
	cache    *Cache
	listener Listener
	feeds    []*feed

	mutex sync.RWMutex
	// broken holds the kinds that are not being followed, and why.
	broken map[model.Kind]error

	liveMutex sync.Mutex
	// live is the latest listing that Live has made. Each tick drops it.
	live *liveRead
}

type liveRead struct {
	namespace string
	*listing
}

// Listener hears from a watched source. Its functions must not block.
type Listener struct {
	// Changed is told of each container that changes.
	Changed func(model.Owner, Urgency)
	// Synced is told when every kind is being followed, at first and after each interruption.
	// It is also told when an outage begins or ends. Any container may have changed by then.
	Synced func()
	// Failed is told of each list or watch that fails.
	Failed func(error)
}

// NewWatched returns a source that is empty until it runs.
func NewWatched(scope Scope, listener Listener) *Watched {
	w := &Watched{
		scope:    scope,
		listener: listener,
		broken:   map[model.Kind]error{},
	}
	w.cache = NewCache(scope.Options, w.changed)
	listSlot := make(chan struct{}, 1)
	for _, kind := range scope.Kinds {
		w.broken[kind] = errNotRead
		w.feeds = append(w.feeds, &feed{source: w, kind: kind, listSlot: listSlot, listing: make(chan struct{}, 1)})
	}
	return w
}

// changed passes a change on, unless nothing can be planned. Synced then stands for all changes.
func (w *Watched) changed(owner model.Owner, urgency Urgency) {
	if w.Err() == nil {
		w.listener.Changed(owner, urgency)
	}
}

// Run follows every kind until the context ends. The first lists are in
// the order of the kinds, so that an object can share the memory of its owner.
func (w *Watched) Run(ctx context.Context) {
	var feeds sync.WaitGroup
	for _, f := range w.feeds {
		feeds.Go(func() { f.run(ctx) })
		select {
		case <-f.listing:
		case <-ctx.Done():
		}
	}
	feeds.Wait()
}

// Pressing returns the owners that are to be planned first after Synced.
func (w *Watched) Pressing() map[model.Owner]Urgency { return w.cache.Pressing() }

// Err returns why the first kind that is not being followed is not, or nil if all are.
func (w *Watched) Err() error {
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	if len(w.broken) == 0 {
		return nil
	}
	for _, kind := range w.scope.Kinds {
		if err := w.broken[kind]; err != nil {
			return err
		}
	}
	return nil
}

// Ready is Err, but it also fails while a watch has stopped. Lists then still bring the view up to date, but seldom.
func (w *Watched) Ready() error {
	for _, f := range w.feeds {
		if f.stopped.Load() && w.cache.currentOutages()[f.kind] == "" {
			return f.errOverdue()
		}
	}
	return w.Err()
}

// Stuck implements Source.
func (w *Watched) Stuck() error {
	for _, f := range w.feeds {
		if err := f.pulse.stuck(); err != nil {
			return err
		}
	}
	return nil
}

// setBroken records why a kind is not being followed, or with nil that it is.
func (w *Watched) setBroken(kind model.Kind, err error) {
	w.mutex.Lock()
	_, wasBroken := w.broken[kind]
	if err == nil {
		delete(w.broken, kind)
	} else {
		w.broken[kind] = err
	}
	synced := wasBroken && len(w.broken) == 0
	w.mutex.Unlock()
	if synced {
		w.listener.Synced()
	}
}

// Tick implements Source. It reads nothing.
func (w *Watched) Tick(context.Context) ([]model.Owner, error) {
	// The tick must not wait for a live read. If one is under way, the next tick drops it.
	if w.liveMutex.TryLock() {
		w.live = nil
		w.liveMutex.Unlock()
	}
	if err := w.Err(); err != nil {
		return nil, err
	}
	return w.cache.Owners(), nil
}

// Container implements Source.
func (w *Watched) Container(owner model.Owner, barrier *Barrier) (*model.Container, error) {
	if err := w.Err(); err != nil {
		return nil, err
	}
	return w.cache.Container(owner, barrier)
}

// Live returns a container from lists of its namespace, for when a watch has fallen behind without failing.
// Until the next tick the lists also serve other StackSets whose writes they hold.
func (w *Watched) Live(ctx context.Context, owner model.Owner, barrier *Barrier) (*model.Container, error) {
	w.liveMutex.Lock()
	defer w.liveMutex.Unlock()
	if w.live == nil || w.live.namespace != owner.Namespace || !w.live.began.After(barrier.lastWrite) {
		scope := w.scope
		scope.Namespace = owner.Namespace
		outages := w.cache.currentOutages()
		all := lister{
			scope: &scope, known: model.NewIndex(builtin.Kinds()), pulse: &pulse{},
			skips: func(kind model.Kind) bool { return outages[kind] == model.Failing },
		}
		read, err := all.list(ctx)
		if err != nil {
			return nil, err
		}
		w.live = &liveRead{owner.Namespace, read}
	}
	container, err := w.live.container(owner, barrier, w.scope.Options)
	if err == nil {
		// The cache must not be planned from again while it is older than this view.
		container.Each(barrier.Require)
		// The lists are of one namespace, and a clash is mostly with another.
		if cached, err := w.cache.Container(owner, &Barrier{}); err == nil {
			container.Clashes = cached.Clashes
		}
	}
	return container, err
}

// ErrCannotWatch means that the role or the API server does not allow the watched source.
var ErrCannotWatch = errors.New("cannot use watches")

// CheckWatch tries a watch on every kind. An error other than ErrCannotWatch leaves the question open.
func CheckWatch(ctx context.Context, scope Scope) error {
	for _, kind := range scope.Kinds {
		err := checkWatch(ctx, &scope, kind)
		// Any other trouble of an optional kind is for its feed to deal with.
		if errors.Is(err, ErrCannotWatch) || err != nil && !scope.optional(kind) {
			return err
		}
	}
	return ctx.Err()
}

func checkWatch(ctx context.Context, scope *Scope, kind model.Kind) error {
	if scope.optional(kind) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	version, err := scope.Reader.Version(ctx, kind, scope.Namespace)
	if err != nil {
		return err
	}
	if !reached(version, version) {
		return fmt.Errorf("%w: the version %q of the %s list cannot be compared", ErrCannotWatch, version, kind)
	}
	changes, err := scope.Reader.Watch(ctx, kind, scope.Namespace, metav1.ListOptions{ResourceVersion: version})
	if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
		return fmt.Errorf("%w: %w", ErrCannotWatch, err)
	}
	if err == nil {
		changes.Stop()
	}
	return err
}
