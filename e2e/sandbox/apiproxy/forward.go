package apiproxy

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
)

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	described, err := describe(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := &described
	p.update(func() { p.requests = append(p.requests, request) })

	ctx := r.Context()
	if request.IsWrite() {
		// A write is seen through even if its sender dies, so that its fate is known.
		ctx = p.ctx
	} else if request.Verb == "watch" {
		var done func()
		ctx, done = p.trackWatch(ctx, request)
		defer done()
	}
	w = &recorder{ResponseWriter: w, proxy: p, request: request, done: ctx}

	fault := p.find(&p.faults, request)
	switch {
	case fault.status != 0:
		refuse(w, request, fault.status)
		return
	case fault.expire:
		expire(w)
		return
	case fault.late:
		go p.commitAfter(fault.hold, p.outbound(ctx, r, request), request)
		panic(http.ErrAbortHandler)
	case fault.hang:
		select {
		case <-fault.removed:
		case <-r.Context().Done():
		}
		panic(http.ErrAbortHandler)
	case fault.hold != nil:
		select {
		case <-fault.hold:
		case <-ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}

	if p.forward(w, p.outbound(ctx, r, request), request, fault.loseReply) != nil {
		// What broke upstream breaks downstream, as if there were no proxy.
		panic(http.ErrAbortHandler)
	}
}

func (p *Proxy) outbound(ctx context.Context, r *http.Request, request *Request) *http.Request {
	r = r.Clone(ctx)
	r.RequestURI, r.Host = "", ""
	r.URL.Scheme, r.URL.Host = p.upstream.Scheme, p.upstream.Host
	r.Body, r.ContentLength = http.NoBody, int64(len(request.Body))
	if len(request.Body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(request.Body))
	}
	return r
}

func (p *Proxy) commitAfter(release <-chan struct{}, r *http.Request, request *Request) {
	select {
	case <-release:
		if response, err := p.commit(r, request); err == nil {
			_ = response.Body.Close() // It is in memory.
		}
	case <-r.Context().Done():
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, request *Request, loseReply bool) error {
	roundTrip := p.transport.RoundTrip
	if request.IsWrite() {
		roundTrip = func(r *http.Request) (*http.Response, error) { return p.commit(r, request) }
	}
	response, err := roundTrip(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if loseReply {
		return http.ErrAbortHandler
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	_, err = io.Copy(w, response.Body)
	return err
}

// commit makes a write's round trip and records where it landed.
func (p *Proxy) commit(r *http.Request, request *Request) (*http.Response, error) {
	p.writing.RLock()
	defer p.writing.RUnlock()

	r.Header.Del("Accept-Encoding") // The reply is read here.
	before := p.revision()
	response, err := p.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		commit := &Commit{Before: before, After: p.revision(), ResourceVersion: metadataOf(reply).ResourceVersion}
		p.update(func() { request.Commit = commit })
	}
	p.update(func() { request.Verdict = response.StatusCode })
	buffered := *response
	buffered.Body = io.NopCloser(bytes.NewReader(reply))
	return &buffered, nil
}

// recorder notes a reply's status and size, and sends watch events on at once.
type recorder struct {
	http.ResponseWriter
	proxy   *Proxy
	request *Request
	done    context.Context // Write has no parameter for it.
}

func (r *recorder) WriteHeader(status int) {
	r.proxy.update(func() { r.request.Status = status })
	r.ResponseWriter.WriteHeader(status)
	r.flushWatch()
}

func (r *recorder) Write(data []byte) (int, error) {
	if err := r.proxy.awaitResume(r.done, r.request); err != nil {
		return 0, err
	}
	n, err := r.ResponseWriter.Write(data)
	r.proxy.update(func() { r.request.Bytes += int64(n) })
	r.flushWatch()
	return n, err
}

func (r *recorder) flushWatch() {
	if r.request.Verb == "watch" {
		_ = http.NewResponseController(r.ResponseWriter).Flush() // The next write reports a lost client.
	}
}
