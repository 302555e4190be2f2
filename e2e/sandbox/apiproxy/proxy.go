// Package apiproxy stands between a controller and the API server. It records
// every request and makes chosen ones go wrong.
package apiproxy

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// Options say where a proxy leads.
type Options struct {
	// Upstream is the API server, with the identity that clients are to have.
	Upstream *rest.Config
	// Revision returns the store's present revision.
	Revision func() int64
	// Plain serves HTTP and adds the identity's token, as kubectl proxy does.
	// Otherwise the proxy serves HTTPS and clients must send the token.
	Plain bool
}

// Proxy is a running proxy on loopback.
type Proxy struct {
	upstream  *url.URL
	transport http.RoundTripper
	revision  func() int64
	server    *httptest.Server
	config    *rest.Config
	ctx       context.Context // The lifetime of forwarded writes.
	cancel    context.CancelFunc
	// writing is read-locked by each write that is upstream.
	writing sync.RWMutex

	mu       sync.Mutex
	requests []*Request
	faults   []*rule
	pauses   []*rule
	watches  map[*Request]context.CancelFunc
}

// Start starts a proxy.
func Start(o Options) (_ *Proxy, err error) {
	p := &Proxy{revision: o.Revision, watches: map[*Request]context.CancelFunc{}}
	if p.upstream, err = url.Parse(o.Upstream.Host); err != nil {
		return nil, err
	}
	upstream := o.Upstream
	if !o.Plain {
		upstream = rest.AnonymousClientConfig(upstream)
	}
	if p.transport, err = rest.TransportFor(upstream); err != nil {
		return nil, err
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())

	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.Config.ErrorLog = log.New(io.Discard, "", 0) // Killed clients are routine.
	if o.Plain {
		p.server.Start()
		p.config = &rest.Config{Host: p.server.URL}
		return p, nil
	}
	p.server.EnableHTTP2 = true
	p.server.StartTLS()
	p.config = &rest.Config{Host: p.server.URL, BearerToken: o.Upstream.BearerToken}
	p.config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return p, nil
}

// Config returns a client's connection to the proxy.
func (p *Proxy) Config() *rest.Config { return rest.CopyConfig(p.config) }

// Requests returns the matching requests so far, in order of arrival.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	var matching []Request
	for _, request := range p.requests {
		if match(*request) {
			matching = append(matching, *request)
		}
	}
	return matching
}

// Writes returns all writes so far, accepted or not.
func (p *Proxy) Writes() []Request { return p.Requests(Request.IsWrite) }

// Commits returns the accepted writes. It waits for those that are upstream,
// so it covers every change that was in the store when it was called.
func (p *Proxy) Commits() []Request {
	p.writing.Lock()
	defer p.writing.Unlock()
	return slices.DeleteFunc(p.Writes(), func(r Request) bool { return r.Commit == nil })
}

// Close breaks all connections. The record stays readable.
func (p *Proxy) Close() {
	p.cancel()
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Proxy) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}
