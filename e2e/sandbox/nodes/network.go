package nodes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// VersionHeader carries the answering pod's stack-version label.
const VersionHeader = "X-Stack-Version"

// Endpoints cannot be loopback addresses, so pods get theirs from the range
// that is reserved for benchmarks. Nothing ever dials one.
var podRange = netip.MustParsePrefix("198.18.0.0/15")

// network hands out pod addresses and knows where each pod really listens.
type network struct {
	mu      sync.Mutex
	last    netip.Addr
	servers map[netip.Addr]*server

	received tally
}

func newNetwork() *network {
	return &network{last: podRange.Addr(), servers: map[netip.Addr]*server{}}
}

// allocate never reuses an address, so a stale route cannot reach another pod.
func (n *network) allocate() (netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !podRange.Contains(n.last.Next()) {
		return netip.Addr{}, fmt.Errorf("all pod addresses in %s are used up", podRange)
	}
	n.last = n.last.Next()
	return n.last, nil
}

// serve makes the pod at ip answer as told.
func (n *network) serve(ctx context.Context, ip netip.Addr, with answers) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if s, ok := n.servers[ip]; ok {
		s.answers.Store(&with)
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s := &server{address: listener.Addr().String(), received: &n.received}
	s.answers.Store(&with)
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	n.servers[ip] = s
	go s.http.Serve(listener) //nolint:errcheck // It ends when stop closes it.
	return nil
}

// stop cuts the connections of the pod at ip, like the death of its process.
func (n *network) stop(ip netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if s, ok := n.servers[ip]; ok {
		delete(n.servers, ip)
		_ = s.http.Close()
	}
}

func (n *network) resolve(ip netip.Addr) (string, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	s, ok := n.servers[ip]
	if !ok {
		return "", false
	}
	return s.address, true
}

type answers struct {
	namespace   string
	version     string
	failureRate float64
	latency     time.Duration
}

type server struct {
	address  string
	http     *http.Server
	answers  atomic.Pointer[answers]
	received *tally
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	with := s.answers.Load()
	s.received.add(destination{with.namespace, with.version, r.URL.Path})
	time.Sleep(with.latency)
	w.Header().Set(VersionHeader, with.version)
	if rand.Float64() < with.failureRate {
		w.WriteHeader(http.StatusInternalServerError)
	}
	fmt.Fprintln(w, with.version)
}
