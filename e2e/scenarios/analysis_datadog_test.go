package scenarios

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	datadogTemplate   = "47-datadog.yaml"
	datadogComparison = "48-datadog-compare.yaml"
)

// datadogSite stands in for Datadog. Each version has 10,000 requests in any window, of which "bad" fails a tenth.
type datadogSite struct {
	t              *testing.T
	apiKey, appKey string
	throttling     atomic.Bool
}

func (d *datadogSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Data struct {
			Attributes struct {
				From, To int64
				Queries  []struct{ Query string }
				Formulas []struct{ Formula string }
			}
		}
	}
	sound := assert.Equal(d.t, "POST /api/v2/query/scalar", r.Method+" "+r.URL.Path) &&
		assert.Equal(d.t, []string{d.apiKey}, r.Header.Values("DD-API-KEY")) &&
		assert.Equal(d.t, []string{d.appKey}, r.Header.Values("DD-APPLICATION-KEY"))
	if !sound || json.NewDecoder(r.Body).Decode(&body) != nil {
		http.Error(w, `{"errors": ["Forbidden"]}`, http.StatusForbidden)
		return
	}
	if d.throttling.Load() {
		w.Header().Set("X-RateLimit-Reset", "1")
		http.Error(w, `{"errors": ["Too many requests"]}`, http.StatusTooManyRequests)
		return
	}
	asked := body.Data.Attributes
	assert.Less(d.t, asked.From, asked.To)
	assert.LessOrEqual(d.t, asked.To, time.Now().Add(-time.Minute).UnixMilli())

	query := asked.Queries[0].Query
	assert.Contains(d.t, query, "{env:production,service:app,version:")
	bad := strings.Contains(query, "version:bad}")
	var value string
	switch {
	case asked.Formulas != nil:
		value = map[bool]string{false: "0", true: "0.1"}[bad]
	case strings.Contains(query, ".hits{"):
		value = "10000"
	case bad:
		value = "1000"
	}
	fmt.Fprintf(w, `{"data": {"type": "scalar_response", "attributes": {"columns": [`+
		`{"name": "a", "type": "number", "values": [%s]}]}}}`, value)
}

// newDatadogScenario has the examples' templates and file of endpoints, with a site of its own.
func newDatadogScenario(t *testing.T) (*scenario, *datadogSite) {
	t.Helper()
	site := &datadogSite{t: t, apiKey: rand.Text(), appKey: rand.Text()}
	example, err := os.ReadFile(shared.Path("docs/examples/datadog/endpoints.yaml"))
	require.NoError(t, err)
	const vendor = "https://api.datadoghq.com"
	require.Contains(t, string(example), vendor)
	file := temporaryFile(t, strings.Replace(string(example), vendor, serve(t, site), 1))
	keys := filepath.Join(filepath.Dir(file), "datadog")
	require.NoError(t, os.Mkdir(keys, 0o700))
	for name, key := range map[string]string{"api-key": site.apiKey, "app-key": site.appKey} {
		require.NoError(t, os.WriteFile(filepath.Join(keys, name), []byte(key+"\n"), 0o600))
	}
	s := newScenario(t, "--analysis-endpoints="+file, "--debug")
	s.applyHastened(datadogTemplate)
	s.applyHastened(datadogComparison)
	return s, site
}

func TestDatadogJudgesAReleaseOnceItStopsThrottling(t *testing.T) {
	s, site := newDatadogScenario(t)
	site.throttling.Store(true)
	a := s.deployReleased(`steps: [{weight: 10, analysis: [{template: datadog-error-rate}]}]`)
	a.update(version("bad"))

	metric := s.awaitMeasurements(a.awaitStepRun().Name, 2).Status.Metrics[0]
	assert.Equal(t, zv1.VerdictThrottled, lastVerdict(&metric))
	assert.NotNil(t, metric.Measurements[0].RetryAt)
	assert.Contains(t, metric.Message, "the endpoint is throttling")
	assert.Zero(t, metric.ConsecutiveErrors)

	site.throttling.Store(false)
	a.awaitEnd("bad", zv1.ReasonAnalysisFailed)
	a.update(version("good"))
	a.awaitEnd("good", zv1.ReasonPromoted)

	s.awaitLastWrite()
	s.assertNeverShown(site.apiKey)
	s.assertNeverShown(site.appKey)
}

func TestDatadogComparesTwoVersions(t *testing.T) {
	s, _ := newDatadogScenario(t)
	s.deploy("app").ship("bad")
	s.applyExperiment("compared", `stable: app-v1, candidate: app-bad, analysis: [{template: datadog-compare}]`)
	state := s.awaitMeasurements("compared", 1).Status.Metrics[0].Comparison
	require.NotNil(t, state)
	require.NotNil(t, state.Until)
	assert.Zero(t, state.Seen)

	// The first minute that counts is minutes away, so the start is moved back.
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/status/metrics/0/comparison/until", "value": %q}]`,
		state.Until.Add(-10*time.Minute).Format(time.RFC3339))
	_, err := s.cluster.Zalando.ZalandoV1().StackExperiments(s.namespace).Patch(t.Context(), "compared",
		types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	require.NoError(t, err)

	e := s.awaitExperiment("compared", zv1.VerdictFailed)
	assert.Contains(t, e.Status.Message, "The candidate failed 1,000 of 10,000 requests")
}

// Each would pass if a 429 were a lack of data, and abort if it were an error or a status to judge.
func TestALastingRateLimitIsInconclusiveForEveryProvider(t *testing.T) {
	limited := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	s := newScenario(t, endpointsFlag(t, endpoint{Name: "main", URL: limited}))
	const lenient = `, successCondition: result < 1.0, onNoData: Pass`
	metrics := map[string]string{
		"prometheus": `prometheus: {endpoint: main, query: up}` + lenient,
		"datadog":    `datadog: {endpoint: main, queries: [{name: a, query: "sum:m{*}", aggregator: sum}]}` + lenient,
		"json":       `web: {endpoint: main, jsonPath: "{.a}"}` + lenient,
		"status":     `web: {endpoint: main}`,
		"compare":    `compare: {endpoint: main, baseline: {requests: a, errors: b}, candidate: {requests: c, errors: d}}`,
	}
	for name, metric := range metrics {
		s.applyTemplate(name, `metrics: [{name: m, consecutiveErrorLimit: 0, noDataTimeout: 1s, `+metric+`}]`)
		s.applyExperiment(name, `analysis: [{template: `+name+`}]`)
	}
	for name := range metrics {
		assert.Contains(t, s.awaitExperiment(name, zv1.VerdictInconclusive).Status.Message, "the endpoint is throttling")
	}
}
