package endpoint

import (
	"context"
	"sync"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// fetchTimeout ends a fetch of a credential, which outlives the measurement that began it.
	fetchTimeout = 30 * time.Second
	// defaultLifetime is for how long a credential is kept that does not say when it expires.
	defaultLifetime = 5 * time.Minute
	// expiryMargin is how long before its end a credential is no longer sent, unless that is much of its life.
	expiryMargin = 30 * time.Second
)

// fetcher gets a credential, and the time at which that expires, or zero.
type fetcher[T any] func(ctx context.Context) (T, time.Time, error)

// lease holds a credential that another server issues. All measurements share one fetch, which runs apart from
// them: some libraries heed no context, and a measurement must end at its own deadline all the same.
type lease[T any] struct {
	mutex sync.Mutex
	// source is the text of the files that the grants go with. When they rotate, the grants are dropped.
	source string
	// held is the last fetch that succeeded, and pending the one under way.
	held, pending *grant[T]
}

// grant is one fetch, and what came of it. It does not change once done is closed.
type grant[T any] struct {
	done             chan struct{}
	value            T
	err              error
	renewAt, staleAt time.Time
}

// get returns a valid credential. In the last quarter of its life it is renewed in the background,
// so a short outage of the issuer fails no measurement.
func (l *lease[T]) get(ctx context.Context, source string, fetch fetcher[T]) (T, error) {
	g := l.choose(source, fetch)
	select {
	case <-g.done:
		return g.value, g.err
	case <-ctx.Done():
		var none T
		return none, model.SafeError("no credentials were issued within the measurement's timeout")
	}
}

// choose returns the grant to use, and starts a fetch if one is due.
func (l *lease[T]) choose(source string, fetch fetcher[T]) *grant[T] {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if source != l.source {
		l.source, l.held, l.pending = source, nil, nil
	}
	now := time.Now()
	if l.pending == nil && (l.held == nil || !now.Before(l.held.renewAt)) {
		l.pending = &grant[T]{done: make(chan struct{})}
		go l.renew(l.pending, fetch)
	}
	if l.held != nil && now.Before(l.held.staleAt) {
		return l.held
	}
	return l.pending
}

func (l *lease[T]) renew(g *grant[T], fetch fetcher[T]) {
	defer close(g.done)
	var expires time.Time
	g.value, expires, g.err = fetchInTime(fetch)
	now := time.Now()
	lifetime := defaultLifetime
	if !expires.IsZero() {
		lifetime = expires.Sub(now)
	}
	g.renewAt, g.staleAt = now.Add(lifetime/4*3), now.Add(lifetime-min(expiryMargin, lifetime/10))

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.pending != g {
		return
	}
	l.pending = nil
	if g.err == nil {
		l.held = g
	}
}

// fetchInTime gives up on a fetch that hangs. It also contains a panic, as a fetch decodes what a server has sent.
func fetchInTime[T any](fetch fetcher[T]) (T, time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	type result struct {
		value   T
		expires time.Time
		err     error
	}
	results := make(chan result, 1)
	go func() {
		r := result{err: model.SafeError("the fetch of credentials panicked")}
		defer func() {
			_ = recover()
			results <- r
		}()
		r.value, r.expires, r.err = fetch(ctx)
	}()
	var r result
	select {
	case r = <-results:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		r.err = model.SafeErrorf("no credentials were issued within %s", fetchTimeout)
	}
	return r.value, r.expires, r.err
}

// drop forgets a credential that the endpoint has refused, so that the next measurement gets a new one.
func (l *lease[T]) drop() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.held = nil
}
