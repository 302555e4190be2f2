package snapshot

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// Listed is the source that lists every kind on every tick. It needs no right to watch.
type Listed struct {
	scope Scope
	view  atomic.Pointer[listing]
	pulse pulse
	// retries has the result of a list in the background for each failing kind. Only Tick uses it.
	retries map[model.Kind]chan error
}

// listing is the world as one round of lists saw it. It never changes.
type listing struct {
	began   time.Time
	index   *model.Index
	outages model.Outages
}

// NewListed returns a source that has read nothing yet.
func NewListed(scope Scope) *Listed {
	return &Listed{scope: scope, retries: map[model.Kind]chan error{}}
}

// Tick implements Source. If a list fails, other than by an outage, nothing of the round is used.
func (l *Listed) Tick(ctx context.Context) ([]model.Owner, error) {
	previous := l.view.Load()
	if previous == nil {
		previous = &listing{index: model.NewIndex(builtin.Kinds())}
	}
	all := lister{scope: &l.scope, known: previous.index, pulse: &l.pulse, skips: func(kind model.Kind) bool {
		return previous.outages[kind] == model.Failing && !l.hasRecovered(ctx, kind)
	}}
	next, err := all.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range l.scope.Kinds {
		if !servesExperiments(kind) || next.outages[model.KindExperiment] == "" {
			l.scope.logOutage(kind, previous.outages[kind], next.outages[kind])
		}
	}
	l.view.Store(next)
	return inListOrder(managedOwners(next.index, l.scope.Options), next.index), nil
}

// hasRecovered reports whether the last retry of a failing kind has ended its failure, and otherwise sees that one
// is under way. Retries run beside the ticks, which would else wait for a list that hangs.
func (l *Listed) hasRecovered(ctx context.Context, kind model.Kind) bool {
	if retry := l.retries[kind]; retry != nil {
		select {
		case err := <-retry:
			delete(l.retries, kind)
			if _, otherOutage := l.scope.outage(kind, err); err == nil || otherOutage {
				return true
			}
		default:
			return false
		}
	}
	retry := make(chan error, 1)
	l.retries[kind] = retry
	go func() {
		_, err := l.scope.Reader.List(ctx, kind, l.scope.Namespace, func(model.Object) {})
		retry <- err
	}()
	return false
}

// Stuck implements Source.
func (l *Listed) Stuck() error { return l.pulse.stuck() }

// Container implements Source. A list shows every write that ended before it began.
func (l *Listed) Container(owner model.Owner, barrier *Barrier) (*model.Container, error) {
	view := l.view.Load()
	if view == nil {
		return nil, errNotRead
	}
	c, err := view.container(owner, barrier, l.scope.Options)
	if err == nil {
		barrier.forget()
	}
	return c, err
}

// container fails with ErrBehind unless the listing began after the barrier's last write had ended.
func (l *listing) container(owner model.Owner, barrier *Barrier, options *model.Options) (*model.Container, error) {
	c, err := containerOf(l.index, owner, options, l.outages)
	if err == nil && !l.began.After(barrier.lastWrite) {
		return nil, ErrBehind
	}
	return c, err
}

// lister reads every kind of a scope.
type lister struct {
	scope *Scope
	// known holds an earlier listing. The objects that are unchanged since
	// are shared with it, so that holding two listings costs little more than holding one.
	known *model.Index
	// skips reports whether a kind is known to be failing.
	skips func(model.Kind) bool
	pulse *pulse

	// read holds the kinds that have been listed so far.
	read   *model.Index
	sharer sharer
}

func (l *lister) admit(obj model.Object) model.Object {
	return l.sharer.admit(obj, l.scope.Options, l.read)
}

func (l *lister) list(ctx context.Context) (*listing, error) {
	defer l.pulse.rest()
	next := &listing{began: l.scope.Now(), index: model.NewDraft(builtin.Kinds()), outages: model.Outages{}}
	l.read = next.index
	for _, kind := range l.scope.Kinds {
		if outage := next.outages[model.KindExperiment]; outage != "" && servesExperiments(kind) {
			// A cluster without analysis pays for one refused list on each tick, not for four.
			next.outages[kind] = outage
			continue
		}
		objects, err := l.listKind(ctx, kind)
		if outage, ok := l.scope.outage(kind, err); ok {
			next.outages[kind] = outage
		} else if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			next.index.Put(obj)
		}
	}
	return next, nil
}

// listKind returns all objects of a kind or none. It tries again while an optional kind fails alone.
func (l *lister) listKind(ctx context.Context, kind model.Kind) ([]model.Object, error) {
	if l.skips(kind) {
		return nil, errLasting
	}
	var failed failures
	for {
		var objects []model.Object
		began := time.Now()
		l.pulse.beat(kind)
		_, err := l.scope.Reader.List(ctx, kind, l.scope.Namespace, func(obj model.Object) {
			l.pulse.beat(kind)
			objects = append(objects, reuse(l.known.Get(model.KeyOf(obj)), obj, l.admit))
		})
		if err == nil {
			return objects, nil
		}
		if _, isOutage := l.scope.outage(kind, err); isOutage {
			return nil, err
		}
		if failed.add(ctx, l.scope, kind, time.Since(began)) {
			l.scope.Log.WithError(err).Errorf("Cannot list the kind %s", kind)
			return nil, errLasting
		}
		if failed == 0 {
			return nil, err
		}
	}
}

// reuse returns the known object, which may be nil, if it has the version of the one just read. It admits any other.
func reuse(known, read model.Object, admit func(model.Object) model.Object) model.Object {
	if known != nil && known.GetResourceVersion() == read.GetResourceVersion() {
		return known
	}
	return admit(read)
}
