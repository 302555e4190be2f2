package scenarios

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	traefikTemplates = "44-traefik-metrics.yaml"
	istioTemplates   = "45-istio-metrics.yaml"
	grpcTemplates    = "46-grpc-metrics.yaml"
)

// scrape has the shared Prometheus scrape an address for as long as the test lasts.
func (s *scenario) scrape(address string) {
	s.t.Helper()
	stop, err := s.cluster.Scrape(address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, stop()) })
	server, err := s.cluster.Prometheus(patiently(s.t))
	require.NoError(s.t, err)
	query := url.Values{"query": {fmt.Sprintf("count_over_time(up{instance=%q}[1m]) > 1", address)}}
	s.eventually(func(t *assert.CollectT) {
		request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet,
			server+"/api/v1/query?"+query.Encode(), http.NoBody)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		var reply struct{ Data struct{ Result []any } }
		require.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
		assert.NotEmpty(t, reply.Data.Result)
	})
}

// tellGoodFromBad runs both templates of a source on the Services of three Stacks. The good one's name begins the
// others', and must not match their series. Each flaw must fail only the template that looks for it.
func (s *scenario) tellGoodFromBad(source, latencyArgs string) {
	s.t.Helper()
	wanted := map[string]zv1.Verdict{}
	flaws := map[string]string{"app-v1": "", "app-v1-failing": "error-rate", "app-v1-slow": "latency"}
	for service, flawIn := range flaws {
		for metric, args := range map[string]string{"error-rate": "", "latency": latencyArgs} {
			name := source + "-" + metric + "-" + service
			s.applyExperiment(name, fmt.Sprintf(`duration: 1h, analysis: [{template: %s-%s, args: {service: %s, %s}}]`,
				source, metric, service, args))
			wanted[name] = zv1.VerdictSuccessful
			if metric == flawIn {
				wanted[name] = zv1.VerdictFailed
			}
		}
	}
	for name, verdict := range wanted {
		if verdict == zv1.VerdictFailed {
			s.awaitExperiment(name, verdict)
			continue
		}
		// A short duration would race with the scrapes, so the measurements are looked at in place of the end.
		s.eventually(func(t *assert.CollectT) {
			status := s.experiment(t, name).Status
			require.NotEmpty(t, status.Metrics, "%s: %+v", name, status)
			assert.GreaterOrEqual(t, status.Metrics[0].Successful, int32(4), "%s: %+v", name, status)
		})
	}
}

// traefikTemplatesTellGoodFromBad uses the series of the real Traefik.
func traefikTemplatesTellGoodFromBad(t *testing.T) {
	s := newMonitoredScenario(t)
	traefik, err := s.cluster.StartGateway(patiently(t), s.namespace)
	s.useGateway(traefik, err)
	s.applyHastened(traefikTemplates)
	a := s.deploy("app", viaTraefik)
	a.ship("v1-failing", podAnnotation(nodes.FailureRateAnnotation, "0.5"))
	a.ship("v1-slow", podAnnotation(nodes.FailureRateAnnotation, "0"), podAnnotation(nodes.LatencyAnnotation, "1300ms"))
	a.switchTo(weights{"v1": 40, "v1-failing": 30, "v1-slow": 30})
	generator, err := load.Start(t.Context(), a.target(a.host), requestsPerSecond)
	require.NoError(t, err)
	defer generator.Stop()
	s.scrape(traefik.MetricsAddress().String())

	// The limit is at the end of a bucket, and leaves a busy machine room.
	s.tellGoodFromBad("traefik", `seconds: "1.2"`)
}

// exposition writes series whose counters rise steadily.
type exposition struct {
	io.Writer
	seconds float64
}

func (e exposition) counter(name, labels string, perSecond float64) {
	fmt.Fprintf(e, "%s{%s} %f\n", name, labels, perSecond*e.seconds)
}

// histogram has 100 requests a second, which take a tenth of a second, or a whole one if they are slow.
func (e exposition) histogram(name, labels string, unitsPerSecond float64, slow bool) {
	quick := map[bool]float64{false: 100}[slow]
	e.counter(name, fmt.Sprintf(`%s,le="%v"`, labels, 0.1*unitsPerSecond), quick)
	e.counter(name, fmt.Sprintf(`%s,le="%v"`, labels, unitsPerSecond), 100)
	e.counter(name, labels+`,le="+Inf"`, 100)
}

// istio writes a Service's standard metrics. The good one has no series of errors.
func (e exposition) istio(namespace, service string, failing, slow bool) {
	labels := fmt.Sprintf(`reporter="source",destination_service_namespace=%q,destination_service_name=%q`,
		namespace, service)
	e.counter("istio_requests_total", labels+`,response_code="200"`, 80)
	e.counter("istio_requests_total", labels+`,response_code="404"`, 20)
	if failing {
		e.counter("istio_requests_total", labels+`,response_code="503"`, 5)
	}
	e.histogram("istio_request_duration_milliseconds_bucket", labels, 1000, slow)
}

// grpc writes a server's metrics, with health checks that would hide its errors and a stream that would seem slow.
func (e exposition) grpc(namespace, service string, failing, slow bool) {
	pod := fmt.Sprintf(`namespace=%q,service=%q`, namespace, service)
	unary := pod + `,grpc_service="shop.v1.Stock",grpc_type="unary"`
	e.counter("grpc_server_handled_total", unary+`,grpc_code="OK"`, 80)
	e.counter("grpc_server_handled_total", unary+`,grpc_code="NotFound"`, 20)
	e.counter("grpc_server_handled_total", pod+`,grpc_service="grpc.health.v1.Health",grpc_code="OK"`, 1e4)
	if failing {
		e.counter("grpc_server_handled_total", unary+`,grpc_code="Internal"`, 5)
	}
	const histogram = "grpc_server_handling_seconds_bucket"
	e.histogram(histogram, unary, 1, slow)
	e.histogram(histogram, pod+`,grpc_service="shop.v1.Stock",grpc_type="server_stream"`, 1, true)
}

// Neither Istio nor an instrumented gRPC server runs here, so the test serves their series to the real Prometheus.
func TestTemplatesForIstioAndGRPCTellGoodFromBad(t *testing.T) {
	s := newMonitoredScenario(t)
	s.applyHastened(istioTemplates)
	s.applyHastened(grpcTemplates)
	start := time.Now()
	s.scrape(strings.TrimPrefix(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		e := exposition{w, time.Since(start).Seconds()}
		for _, write := range []func(namespace, service string, failing, slow bool){e.istio, e.grpc} {
			write(s.namespace, "app-v1", false, false)
			write(s.namespace, "app-v1-failing", true, false)
			write(s.namespace, "app-v1-slow", false, true)
			write("another", "app-v1", true, true)
		}
	})), "http://"))

	s.tellGoodFromBad("istio", "")
	s.tellGoodFromBad("grpc", "")
}

func TestTemplatesInAHelmChartKeepTheirPlaceholders(t *testing.T) {
	queries := make(chan string, 100)
	prometheus := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.FormValue("query")
		replyWith("0.015")(w, r)
	}))
	s := newScenario(t, endpointsFlag(t, endpoint{Name: "main", URL: prometheus}))
	h, chart := newHelm(t, s.cluster, s.namespace), s.cluster.Path("docs/examples/chart")
	objects, err := manifest.Parse([]byte(h.run("template", "shop", chart)))
	require.NoError(t, err)
	require.NoError(t, s.cluster.Apply(patiently(t), s.namespace, objects...))
	s.deploy("app")

	s.applyExperiment("both", `candidate: app-v1, analysis: [{template: shop-error-rate}, {template: answers}]`)

	s.awaitExperiment("both", zv1.VerdictSuccessful)
	asked := <-queries + <-queries
	assert.Contains(t, asked, `sum(rate(http_requests_total{job="shop",version="v1"}[1m]))`)
	assert.Contains(t, asked, `sum(rate(http_requests_total{version="v1"}[1m]))`)

	unquoted := t.TempDir()
	require.NoError(t, os.CopyFS(unquoted, os.DirFS(chart)))
	require.NoError(t, os.Rename(filepath.Join(unquoted, "analysis/answers.yaml"),
		filepath.Join(unquoted, "templates/answers.yaml")))
	_, err = h.try("template", "shop", unquoted)
	assert.ErrorContains(t, err, `function "candidate" not defined`)
}
