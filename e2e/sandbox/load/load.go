// Package load sends requests through the sandbox's router and counts who
// answers them.
package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

const (
	connections    = 4
	requestTimeout = 10 * time.Second
	// MaxDuration ends a generator that nobody stops.
	MaxDuration = 30 * time.Minute
)

// Target describes the request to send.
type Target struct {
	// Router must be a loopback address.
	Router netip.AddrPort
	Host   string
	// Path defaults to "/".
	Path   string
	Header http.Header
	// GRPC sends calls of gRPC's health service in place of requests, with Header as their metadata.
	GRPC bool
}

// Generator is a running load.
type Generator struct {
	client  *http.Client
	request *http.Request
	// caller takes the place of client for a gRPC target.
	caller  *caller
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	counts Counts
	// failures holds the time at which each failed request was sent, in the order of their ends.
	failures []time.Time
	// streak counts the requests that were served since the last failure.
	streak int
}

// Start sends perSecond requests a second until Stop, the end of ctx or MaxDuration.
// It sends fewer while answers are slow.
func Start(ctx context.Context, target Target, perSecond int) (*Generator, error) {
	return startPaced(ctx, target, perSecond, connections)
}

// StartSteady is Start for counting lost requests: it keeps its rate even if every request hangs until its timeout.
func StartSteady(ctx context.Context, target Target, perSecond int) (*Generator, error) {
	return startPaced(ctx, target, perSecond, perSecond*int(requestTimeout/time.Second))
}

func startPaced(ctx context.Context, target Target, perSecond, workers int) (*Generator, error) {
	if perSecond <= 0 {
		return nil, fmt.Errorf("%d requests a second is no load", perSecond)
	}
	return start(ctx, target, rate.Limit(perSecond), math.MaxInt64, workers)
}

// Sample sends n requests as fast as they are answered.
func Sample(ctx context.Context, target Target, n int) (Counts, error) {
	g, err := start(ctx, target, rate.Inf, int64(n), connections)
	if err != nil {
		return Counts{}, err
	}
	g.workers.Wait()
	return g.Stop(), ctx.Err()
}

func start(ctx context.Context, target Target, perSecond rate.Limit, limit int64, workers int) (*Generator, error) {
	if !target.Router.Addr().IsLoopback() {
		return nil, fmt.Errorf("router address %s is not on loopback", target.Router)
	}
	// Stopping must not cancel a request in flight, which would count as a failure.
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet,
		"http://"+target.Router.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Host, request.URL.Path = target.Host, cmp.Or(target.Path, "/")
	maps.Copy(request.Header, target.Header)

	g := &Generator{
		request: request,
		counts:  Counts{Served: map[string]int{}, Failures: map[string]int{}},
		client: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: connections},
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if target.GRPC {
		if g.caller, err = newCaller(target); err != nil {
			return nil, err
		}
	}
	ctx, g.cancel = context.WithTimeout(ctx, MaxDuration)
	pace := rate.NewLimiter(perSecond, connections)
	var sent atomic.Int64
	for range workers {
		g.workers.Go(func() {
			for pace.Wait(ctx) == nil && sent.Add(1) <= limit {
				at := time.Now()
				version, err := g.send()
				g.record(at, version, err)
			}
		})
	}
	return g, nil
}

func (g *Generator) send() (version string, err error) {
	if g.caller != nil {
		return g.caller.call(g.request.Context())
	}
	response, err := g.client.Do(g.request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	return response.Header.Get(nodes.VersionHeader), nil
}

func (g *Generator) record(sent time.Time, version string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.counts.Failures[err.Error()]++
		g.failures, g.streak = append(g.failures, sent), 0
	} else {
		g.counts.Served[version]++
		g.streak++
	}
}

// Counts returns the outcomes so far.
func (g *Generator) Counts() Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Counts{Served: maps.Clone(g.counts.Served), Failures: maps.Clone(g.counts.Failures)}
}

// Failures returns when each request that has failed so far was sent, from the first to the last.
func (g *Generator) Failures() []time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.SortedFunc(slices.Values(g.failures), time.Time.Compare)
}

// Streak returns how many requests were served since the last one failed.
func (g *Generator) Streak() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.streak
}

// Stop waits for the requests in flight and returns the final counts.
func (g *Generator) Stop() Counts {
	g.cancel()
	g.workers.Wait()
	g.client.CloseIdleConnections()
	if g.caller != nil {
		_ = g.caller.connection.Close() // It fails only at a second Stop.
	}
	return g.Counts()
}
