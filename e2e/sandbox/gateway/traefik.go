// Package gateway runs Traefik as the Gateway of one namespace.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// Name is the Gateway's, and Listener that of its only listener.
const (
	Name     = "public"
	Listener = "http"
)

// Resources are those that Traefik watches. It serves nothing unless the cluster has them all.
var Resources = []string{
	"gatewayclasses", "gateways", "httproutes", "grpcroutes", "tlsroutes", "referencegrants", "backendtlspolicies",
}

// MarkerRoute names the HTTPRoute that Sync writes.
const MarkerRoute = "sandbox-marker"

const gatewayManifest = `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: %[1]s, labels: {serves: %[1]s}}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ` + Name + `}
spec:
  gatewayClassName: %[1]s
  listeners: [{name: ` + Listener + `, protocol: HTTP, port: %[2]d}]`

const markerManifest = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: ` + MarkerRoute + `}
spec:
  parentRefs: [{name: ` + Name + `}]
  hostnames: [` + MarkerRoute + `]
  rules: [{filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplaceFullPath, replaceFullPath: /%d}}}]}]`

// Options connect Traefik to a cluster that has the Gateway API's CRDs.
type Options struct {
	Kubeconfig string
	Applier    *manifest.Applier
	Namespace  string
	// Throttle is the least time between two changes that Traefik follows. It acknowledges a route up to this long
	// before it follows it. Zero leaves Traefik's default of 2 s.
	Throttle time.Duration
}

// Traefik is a running gateway.
type Traefik struct {
	options Options
	address netip.AddrPort
	metrics netip.AddrPort
	process *process.Process

	syncing sync.Mutex
	marker  int
}

// Start returns once the Gateway serves. It needs binaries.Traefik.
func Start(ctx context.Context, group *process.Group, o Options) (*Traefik, error) {
	if !netns.Entered() {
		return nil, errors.New("a gateway dials the pods' addresses, " +
			"so it runs only in a network namespace made by package netns")
	}
	program, err := binaries.Traefik.Find()
	if err != nil {
		return nil, err
	}
	t := &Traefik{options: o}
	if t.address, err = process.FreeAddress(ctx); err != nil {
		return nil, err
	}
	if t.metrics, err = process.FreeAddress(ctx); err != nil {
		return nil, err
	}
	if err := t.apply(ctx, fmt.Sprintf(gatewayManifest, o.Namespace, t.address.Port())); err != nil {
		return nil, err
	}
	t.process, err = group.Start(process.Command{
		Path: program,
		Env:  []string{"KUBECONFIG=" + o.Kubeconfig},
		Log:  filepath.Join(group.Dir(), "traefik-"+o.Namespace+".log"),
		Args: t.flags(),
	})
	if err != nil {
		return nil, err
	}
	if err := t.Sync(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Traefik) flags() []string {
	flags := []string{
		"--global.checkNewVersion=false",
		"--global.sendAnonymousUsage=false",
		"--log.noColor",
		"--entryPoints.web.address=" + t.address.String(),
		"--entryPoints.metrics.address=" + t.metrics.String(),
		"--metrics.prometheus.entryPoint=metrics",
		"--providers.kubernetesGateway.namespaces=" + t.options.Namespace,
		"--providers.kubernetesGateway.labelSelector=serves=" + t.options.Namespace,
	}
	if t.options.Throttle != 0 {
		flags = append(flags, "--providers.providersThrottleDuration="+t.options.Throttle.String())
	}
	return flags
}

func (t *Traefik) apply(ctx context.Context, text string) error {
	objects, err := manifest.Parse([]byte(text))
	if err != nil {
		return err
	}
	return t.options.Applier.Apply(ctx, t.options.Namespace, objects...)
}

// Address returns where the Gateway listens.
func (t *Traefik) Address() netip.AddrPort { return t.address }

// MetricsAddress returns where Traefik serves its metrics for Prometheus.
func (t *Traefik) MetricsAddress() netip.AddrPort { return t.metrics }

// Sync returns once requests follow every change made to an HTTPRoute before the call.
// Traefik hears of those in order, so it is enough to see it follow one more.
func (t *Traefik) Sync(ctx context.Context) error {
	t.syncing.Lock()
	defer t.syncing.Unlock()
	t.marker++
	if err := t.apply(ctx, fmt.Sprintf(markerManifest, t.marker)); err != nil {
		return err
	}
	return t.process.Await(ctx, t.servesMarker)
}

func (t *Traefik) servesMarker(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+t.address.String(), http.NoBody)
	if err != nil {
		return err
	}
	request.Host = MarkerRoute
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if location := response.Header.Get("Location"); path.Base(location) != strconv.Itoa(t.marker) {
		return fmt.Errorf("marker %d is not served: status %d, location %q", t.marker, response.StatusCode, location)
	}
	return nil
}

// Log returns the last lines that Traefik logged.
func (t *Traefik) Log() string { return t.process.Tail(20) }

// Yield gives the control plane the first claim on the processor, ahead of Traefik.
func (t *Traefik) Yield() error { return t.process.Yield() }

// Close stops Traefik.
func (t *Traefik) Close() { t.process.Kill() }
