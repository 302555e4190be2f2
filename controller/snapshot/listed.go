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
}

// listing is the world as one round of lists saw it. It never changes.
type listing struct {
	began   time.Time
	index   *model.Index
	outages model.Outages
}

// NewListed returns a source that has read nothing yet.
func NewListed(scope Scope) *Listed { return &Listed{scope: scope} }

// Tick implements Source. If any list fails, nothing of the round is used.
func (l *Listed) Tick(ctx context.Context) ([]model.Owner, error) {
	previous := l.view.Load()
	if previous == nil {
		previous = &listing{index: model.NewIndex(builtin.Kinds())}
	}
	next, err := listAll(ctx, &l.scope, previous.index)
	if err != nil {
		return nil, err
	}
	for _, kind := range l.scope.Kinds {
		if !servesExperiments(kind) || next.outages[model.KindExperiment] == "" {
			l.scope.logOutage(kind, previous.outages[kind], next.outages[kind])
		}
	}
	l.view.Store(next)
	return managedOwners(next.index, l.scope.Options), nil
}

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

// listAll reads every kind of a scope. Objects that are unchanged since known was read are shared with it,
// so that holding two listings costs little more than holding one.
func listAll(ctx context.Context, scope *Scope, known *model.Index) (*listing, error) {
	next := &listing{began: scope.Now(), index: model.NewDraft(builtin.Kinds()), outages: model.Outages{}}
	for _, kind := range scope.Kinds {
		if outage := next.outages[model.KindExperiment]; outage != "" && servesExperiments(kind) {
			// A cluster without analysis pays for one refused list on each tick, not for four.
			next.outages[kind] = outage
			continue
		}
		_, err := scope.Reader.List(ctx, kind, scope.Namespace, func(obj model.Object) {
			next.index.Put(reuse(known.Get(model.KeyOf(obj)), obj))
		})
		if outage, ok := scope.outage(kind, err); ok {
			next.outages[kind] = outage
		} else if err != nil {
			return nil, err
		}
	}
	return next, nil
}

// reuse returns the known object if it has the version of the one just read, and else the new one. Known may be nil.
func reuse(known, read model.Object) model.Object {
	if known != nil && known.GetResourceVersion() == read.GetResourceVersion() {
		return known
	}
	return read
}
