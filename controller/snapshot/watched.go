package snapshot

import (
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// Watched is the source that serves the same lists from a cache which watches keep up to date.
type Watched struct {
	scope Scope
	cache *Cache
	// whole is called each time that the view becomes whole, and failed for each read that fails.
	whole  func()
	failed func(error)

	mutex sync.RWMutex
	// broken holds the kinds that are not being followed, and why.
	broken map[model.Kind]error

	liveMutex sync.Mutex
	live      *liveRead
}

type liveRead struct {
	namespace string
	*listing
}

// Listener hears from a watched source. Its functions must not block.
type Listener struct {
	// Changed is told of each container that changes.
	Changed func(model.Owner, Urgency)
	// Whole is told when every kind is being followed, at first and after each interruption.
	Whole func()
	// Failed is told of each list or watch that fails.
	Failed func(error)
}

// NewWatched returns a source that is empty until it runs.
func NewWatched(scope Scope, listener Listener) *Watched {
	w := &Watched{scope: scope, cache: NewCache(scope.Options, listener.Changed), whole: listener.Whole, failed: listener.Failed, broken: map[model.Kind]error{}}
	for _, kind := range scope.Kinds {
		w.broken[kind] = errNotRead
	}
	return w
}

// Run follows every kind until the context ends.
func (w *Watched) Run(ctx context.Context) {
	var feeds sync.WaitGroup
	listing := make(chan struct{}, 1)
	for _, kind := range w.scope.Kinds {
		feeds.Go(func() { (&feed{source: w, kind: kind, listing: listing}).run(ctx) })
	}
	feeds.Wait()
}

// Err returns what keeps the view from being whole, if anything.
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

func (w *Watched) setBroken(kind model.Kind, err error) {
	w.mutex.Lock()
	_, was := w.broken[kind]
	if w.broken[kind] = err; err == nil {
		delete(w.broken, kind)
	}
	mended := was && len(w.broken) == 0
	w.mutex.Unlock()
	if mended {
		w.whole()
	}
}

// Tick implements Source. It reads nothing.
func (w *Watched) Tick(context.Context) ([]model.Owner, error) {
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
		read, err := list(ctx, &scope, model.NewIndex())
		if err != nil {
			return nil, err
		}
		w.live = &liveRead{owner.Namespace, read}
	}
	container, err := w.live.container(owner, barrier, w.scope.Options)
	if err == nil {
		// The cache must not be planned from again while it is older than this view.
		container.Each(barrier.Require)
	}
	return container, err
}

// ErrCannotWatch means that the role or the API server does not allow the watched source.
var ErrCannotWatch = errors.New("cannot use watches")

// Probe tries a watch on every kind. An error other than ErrCannotWatch leaves the question open.
func Probe(ctx context.Context, scope Scope) error {
	for _, kind := range scope.Kinds {
		version, err := scope.Reader.Version(ctx, kind, scope.Namespace)
		if _, out := scope.outage(kind, err); out {
			continue
		}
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
		if err != nil {
			return err
		}
		changes.Stop()
	}
	return nil
}
