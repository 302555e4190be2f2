package apiproxy

import "context"

// PauseWatches holds back the events of matching watches, present and future,
// until resume is called. None is lost.
func (p *Proxy) PauseWatches(match Match) (resume func()) {
	return p.add(&p.pauses, Fault{}, func(r Request) bool { return r.Verb == "watch" && match(r) })
}

// CutWatches breaks the open watches that match and returns their number.
// To expire them, first inject Expire for their successors.
func (p *Proxy) CutWatches(match Match) (cut int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for request, cancel := range p.watches {
		if match(*request) {
			cancel()
			cut++
		}
	}
	return cut
}

// trackWatch returns a context that CutWatches can end.
func (p *Proxy) trackWatch(ctx context.Context, request *Request) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[request] = cancel
	return ctx, func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, request)
	}
}

func (p *Proxy) awaitResume(ctx context.Context, request *Request) error {
	for {
		pause := p.find(&p.pauses, request)
		if pause.removed == nil {
			return nil
		}
		select {
		case <-pause.removed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
