package nodes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
)

// VersionHeader carries the answering pod's stack-version label, or else its image's tag.
const VersionHeader = "X-Stack-Version"

// PodRange is the range that is reserved for benchmarks, as endpoints cannot be loopback
// addresses. Nothing dials an address in it, except in a network namespace that has them all.
var PodRange = netip.MustParsePrefix("198.18.0.0/15")

// network hands out pod addresses and knows where each pod really listens.
type network struct {
	mu      sync.Mutex
	last    netip.Addr
	servers map[netip.Addr]*server

	received tally
}

func newNetwork() *network {
	return &network{last: PodRange.Addr(), servers: map[netip.Addr]*server{}}
}

// allocate never reuses an address, so a stale route cannot reach another pod.
func (n *network) allocate() (netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !PodRange.Contains(n.last.Next()) {
		return netip.Addr{}, fmt.Errorf("all pod addresses in %s are used up", PodRange)
	}
	n.last = n.last.Next()
	return n.last, nil
}

// serve makes the pod at ip answer as told.
func (n *network) serve(ctx context.Context, ip netip.Addr, ports []uint16, with answers) error {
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
	go s.http.Serve(listener) //nolint:errcheck // It ends when stop closes it.
	for _, port := range ports {
		own, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(ip, port).String())
		if err != nil {
			return errors.Join(err, s.http.Close())
		}
		go s.http.Serve(own) //nolint:errcheck // As above.
	}
	n.servers[ip] = s
	return nil
}

// ownPorts returns those on which a pod answers at its own address: none outside a network namespace.
func ownPorts(pod *corev1.Pod) (ports []uint16) {
	if !netns.Entered() {
		return nil
	}
	for i := range pod.Spec.Containers {
		for _, port := range pod.Spec.Containers[i].Ports {
			ports = append(ports, uint16(port.ContainerPort))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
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
