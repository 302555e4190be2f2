package snapshot

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A quiet watch looks like one that has stopped, and the API server owes it no bookmark. So
// each watch asks the server to end it after watchLength. One that outlasts that has stopped.
const (
	watchLength = time.Minute
	watchGrace  = 15 * time.Second
)

// openWatch is the latest watch of a feed.
type openWatch struct {
	began   time.Time
	overdue *time.Timer
	cancel  context.CancelFunc
}

// watch starts to follow the kind. Only from then on may the cache be planned from.
func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if overdue := f.closeWatch(); overdue {
		return nil, f.errOverdue() // What the watch has missed is read from a list.
	}
	f.pulse.beat(f.kind)
	watching, cancel := context.WithCancel(ctx)
	f.open = &openWatch{began: time.Now(), cancel: cancel}
	f.open.overdue = time.AfterFunc(watchLength+watchGrace, func() {
		f.stopped.Store(true)
		f.source.listener.Failed(f.errOverdue())
		cancel()
	})

	options.TimeoutSeconds = new(int64(watchLength / time.Second))
	changes, err := f.source.scope.Reader.Watch(watching, f.kind, f.source.scope.Namespace, options)
	if err != nil {
		took := time.Since(f.open.began)
		f.open.overdue.Stop()
		f.open = nil
		cancel()
		return nil, f.judge(ctx, err, took)
	}
	f.setOutage("")
	f.source.setBroken(f.kind, nil)
	return changes, nil
}

// closeWatch is called once a watch has ended. It reports whether that was because it was overdue.
func (f *feed) closeWatch() (overdue bool) {
	open := f.open
	if open == nil {
		return false
	}
	f.open = nil
	open.cancel()
	lasted := time.Since(open.began)
	if lasted >= time.Second {
		f.failures = 0
	}
	overdue = !open.overdue.Stop()
	if !overdue && lasted >= watchLength/2 {
		f.stopped.Store(false)
	}
	return overdue
}

func (f *feed) errOverdue() error {
	return fmt.Errorf("the watch of %s has stopped: it has not ended within %s, as it was asked to",
		f.kind, watchLength+watchGrace)
}
