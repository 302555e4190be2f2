// Package router embeds Skipper, routing by the cluster's Ingresses and
// RouteGroups to its pods.
package router

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/zalando/skipper/dataclients/kubernetes"
	"github.com/zalando/skipper/filters"
	"github.com/zalando/skipper/filters/builtin"
	"github.com/zalando/skipper/filters/tee"
	"github.com/zalando/skipper/loadbalancer"
	"github.com/zalando/skipper/predicates/cookie"
	"github.com/zalando/skipper/predicates/methods"
	"github.com/zalando/skipper/predicates/primitive"
	"github.com/zalando/skipper/predicates/query"
	teepredicate "github.com/zalando/skipper/predicates/tee"
	"github.com/zalando/skipper/predicates/traffic"
	"github.com/zalando/skipper/proxy"
	"github.com/zalando/skipper/routing"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
)

// Options connect the router to a cluster.
type Options struct {
	Config *rest.Config
	// Revision returns a number that grows with every change to the cluster.
	Revision func() int64
	// Resolve is nil for real pods, which are dialled at their own addresses. That needs a network namespace.
	Resolve Resolver
}

// Router is a running Skipper.
type Router struct {
	api     *httptest.Server
	cluster *kubernetes.Client
	source  *source
	table   *routing.Routing
	proxy   *proxy.Proxy
	counted counters
	server  *httptest.Server
	metrics *httptest.Server
}

// Start returns once the router has read the cluster.
func Start(ctx context.Context, o Options) (_ *Router, err error) {
	if o.Resolve == nil && !netns.Entered() {
		return nil, errors.New("a router dials the pods' addresses only in a network namespace made by package netns")
	}
	r := new(Router)
	if r.api, err = plainAPI(o.Config); err != nil {
		return nil, err
	}
	if r.cluster, err = kubernetes.New(kubernetes.Options{KubernetesURL: r.api.URL}); err != nil {
		r.api.Close()
		return nil, fmt.Errorf("connect Skipper: %w", err)
	}
	r.source = &source{cluster: r.cluster, revision: o.Revision, hurry: make(chan struct{}, 1)}

	endpoints := routing.NewEndpointRegistry(routing.RegistryOptions{})
	r.table = routing.New(routing.Options{
		DataClients:    []routing.DataClient{r.source},
		FilterRegistry: filterRegistry(),
		Predicates: []routing.PredicateSpec{
			traffic.NewSegment(), traffic.New(), primitive.NewTrue(), primitive.NewFalse(),
			cookie.New(), query.New(), methods.New(), teepredicate.New(),
		},
		PostProcessors: []routing.PostProcessor{loadbalancer.NewAlgorithmProvider(), endpoints},
		SuppressLogs:   true,
	})
	measured := newRouteMetrics()
	r.metrics = httptest.NewServer(measured.prometheus.CreateHandler())
	r.proxy = proxy.WithParams(proxy.Params{
		Metrics:           measured,
		Routing:           r.table,
		EndpointRegistry:  endpoints,
		AccessLogDisabled: true,
		CustomHttpRoundTripperWrap: func(next http.RoundTripper) http.RoundTripper {
			if o.Resolve != nil {
				next = podTransport{resolve: o.Resolve, next: next}
			}
			return countingTransport{&r.counted, next}
		},
	})
	r.server = httptest.NewServer(r.proxy)

	if err := r.Sync(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// plainAPI serves the API without TLS, since Skipper cannot be given a
// certificate authority. It lends out credentials, so it only lets lists of
// what a router reads through.
func plainAPI(config *rest.Config) (*httptest.Server, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(logrus.StandardLogger().Out, "", log.LstdFlags)
	if forward.Transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for _, path := range []string{
		kubernetes.IngressesV1ClusterURI, kubernetes.ZalandoResourcesClusterURI, kubernetes.RouteGroupsClusterURI,
		kubernetes.ServicesClusterURI, kubernetes.EndpointsClusterURI,
	} {
		mux.Handle("GET "+path, forward)
	}
	return httptest.NewServer(mux), nil
}

// filterRegistry leaves out the filters that would get around podTransport or
// read the host's files.
func filterRegistry() filters.Registry {
	registry := builtin.MakeRegistry()
	for _, name := range []string{
		filters.TeeName, filters.TeenfName, tee.NewTeeDeprecated().Name(),
		filters.LuaName, filters.StaticName, filters.BasicAuthName,
	} {
		delete(registry, name)
	}
	return registry
}

// Address returns where the router listens.
func (r *Router) Address() netip.AddrPort {
	return netip.MustParseAddrPort(r.server.Listener.Addr().String())
}

// Sync returns once the routing table reflects every change made before the call.
func (r *Router) Sync(ctx context.Context) error {
	wanted := r.source.revision()
	select {
	case r.source.hurry <- struct{}{}:
	default:
	}
	err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return revisionOf(r.table) >= wanted, nil
	})
	if err != nil {
		return fmt.Errorf("wait for Skipper to reach revision %d: %w", wanted, err)
	}
	return nil
}

// Close stops the router.
func (r *Router) Close() {
	r.server.CloseClientConnections()
	r.server.Close()
	r.metrics.Close()
	_ = r.proxy.Close() // It never fails.
	r.table.Close()
	r.cluster.Close()
	r.api.CloseClientConnections()
	r.api.Close()
}
