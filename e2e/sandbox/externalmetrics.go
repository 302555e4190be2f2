package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

const (
	externalMetricsAPI = "external.metrics.k8s.io/v1beta1"
	// QueueMetric is the one metric that ExternalMetrics has.
	QueueMetric = "queue-length"
)

// externalMetricsService leads the API server to a port of its own machine.
const externalMetricsService = `
apiVersion: v1
kind: Service
metadata: {name: external-metrics, namespace: kube-system}
spec: {type: ExternalName, externalName: %q}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: external-metrics, namespace: kube-system, port: %d}
`

// ExternalMetrics stands in for a metrics adapter, such as KEDA's. It measures
// nothing, and tells the HPA controller the length that a test has set for each namespace's queue.
type ExternalMetrics struct {
	server *httptest.Server

	mu      sync.Mutex
	lengths map[string]int
}

// StartExternalMetrics registers the stand-in with the API server, which takes a moment to use it.
// Discovery fails from when it is closed, so it must last as long as the cluster is used.
func (c *Cluster) StartExternalMetrics(ctx context.Context) (*ExternalMetrics, error) {
	m := &ExternalMetrics{lengths: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/"+externalMetricsAPI, serveDiscovery)
	mux.HandleFunc("GET /apis/"+externalMetricsAPI+"/namespaces/{namespace}/"+QueueMetric, m.serveQueue)
	m.server = httptest.NewTLSServer(mux)

	address := netip.MustParseAddrPort(m.server.Listener.Addr().String())
	objects, err := manifest.Parse(fmt.Appendf(nil, externalMetricsService, address.Addr(), address.Port()))
	if err == nil {
		err = c.Apply(ctx, "", objects...)
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("registering the external metrics: %w", err)
	}
	return m, nil
}

// SetQueue sets the length of a namespace's queue.
func (m *ExternalMetrics) SetQueue(namespace string, length int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lengths[namespace] = length
}

// Close stops the server.
func (m *ExternalMetrics) Close() { m.server.Close() }

func serveDiscovery(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: externalMetricsAPI,
		APIResources: []metav1.APIResource{
			{Name: QueueMetric, Namespaced: true, Kind: "ExternalMetricValueList", Verbs: metav1.Verbs{"get"}},
		},
	})
}

func (m *ExternalMetrics) serveQueue(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	length := m.lengths[r.PathValue("namespace")]
	m.mu.Unlock()
	writeJSON(w, map[string]any{
		"apiVersion": externalMetricsAPI,
		"kind":       "ExternalMetricValueList",
		"items":      []map[string]any{{"metricName": QueueMetric, "timestamp": metav1.Now(), "value": fmt.Sprint(length)}},
	})
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The caller has gone, and asks again.
}
