package snapshot

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/model"
)

// IsWatchListSemanticsUnSupported keeps the reflector to plain lists, which list makes consistent.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

// list ignores the version that the reflector asks for, and always reads the present. The first view
// of a new process must hold all that the previous one wrote, since barriers die with their process.
func (f *feed) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	release, err := f.takeListSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	began := time.Now()
	f.pulse.beat(f.kind)
	silence := f.watchForSilence(ctx, release)

	all := &internalversion.List{}
	scope := &f.source.scope
	all.ResourceVersion, err = scope.Reader.List(ctx, f.kind, scope.Namespace, func(obj model.Object) {
		f.pulse.beat(f.kind)
		silence.timer.Reset(patience)
		all.Items = append(all.Items, reuse(f.source.cache.get(model.KeyOf(obj)), obj, f.source.cache.Admit))
	})
	silence.end()
	return all, f.judge(ctx, err, time.Since(began))
}

// takeListSlot waits for the feed's turn to list. A failing kind takes none, as its list may hang.
func (f *feed) takeListSlot(ctx context.Context) (release func(), err error) {
	if f.failing() {
		return func() {}, nil
	}
	f.pulse.rest()
	select {
	case f.listSlot <- struct{}{}:
		select {
		case f.listing <- struct{}{}:
		default:
		}
		return sync.OnceFunc(func() { <-f.listSlot }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// silence gives an optional kind an outage while its list brings nothing. The list
// goes on, since it may only be slow, and the watch that follows it ends the outage.
type silence struct {
	timer *time.Timer
	// mutex keeps the outage, which empties the cache, from coming after the list has filled it.
	mutex sync.Mutex
	ended bool
}

func (f *feed) watchForSilence(ctx context.Context, releaseSlot func()) *silence {
	s, scope := &silence{}, &f.source.scope
	s.timer = time.AfterFunc(patience, func() {
		if !scope.optional(f.kind) || f.failing() || !scope.serverAnswers(ctx) {
			return
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if !s.ended {
			f.beginOutage(model.Failing)
			releaseSlot()
		}
	})
	return s
}

func (s *silence) end() {
	s.timer.Stop()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = true
}
