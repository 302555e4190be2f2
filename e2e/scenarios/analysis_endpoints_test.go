package scenarios

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// vector is a reply of Prometheus. Its labels repeat the request's credential.
func vector(r *http.Request, values ...string) string {
	samples := make([]string, len(values))
	for i, value := range values {
		samples[i] = fmt.Sprintf(`{"metric": {"n": "%d", "echo": %q}, "value": [1, %q]}`, i, r.Header.Get("Authorization"),
			value)
	}
	return `{"status": "success", "data": {"resultType": "vector", "result": [` + strings.Join(samples, ",") + `]}}`
}

func replyWith(values ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, vector(r, values...)) }
}

// Each broken reply would pass the condition, if it were taken for a value.
func TestBrokenEndpointsPassNoReleaseAndLeakNothing(t *testing.T) {
	const (
		query = `prometheus: {endpoint: %s, query: up}, successCondition: "!(result > 0.5)"`
		web   = `web: {endpoint: %s, timeout: 500ms}`
	)
	token := rand.Text()
	var authorised, strayed atomic.Int32
	elsewhere := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Add(1)
		replyWith("0")(w, r)
	}))
	cases := map[string]struct {
		metric string
		reason zv1.Reason
		reply  http.HandlerFunc
	}{
		"empty":    {query, zv1.ReasonAnalysisInconclusive, replyWith()},
		"nan":      {query, zv1.ReasonAnalysisInconclusive, replyWith("NaN")},
		"infinity": {query, zv1.ReasonAnalysisError, replyWith("-Inf")},
		"series":   {query, zv1.ReasonAnalysisError, replyWith("0", "0", "0")},
		"refusal": {query, zv1.ReasonAnalysisError, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprintf(w, `{"status": "error", "errorType": %[1]q, "error": %[1]q}`, r.Header.Get("Authorization"))
		}},
		"redirect": {query, zv1.ReasonAnalysisError, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere+"/"+token, http.StatusTemporaryRedirect)
		}},
		"huge": {query, zv1.ReasonAnalysisError, func(w http.ResponseWriter, r *http.Request) {
			replyWith("0")(w, r)
			for megabyte, sent := strings.Repeat(" ", 1<<20), 0; sent < 100; sent++ {
				if _, err := io.WriteString(w, megabyte); err != nil {
					return
				}
			}
		}},
		"hang": {web, zv1.ReasonAnalysisError, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		"echo": {
			`web: {endpoint: %s, jsonPath: "{.data.result[0].metric.echo}"}, successCondition: "result == 'ok'"`,
			zv1.ReasonAnalysisFailed, replyWith("0"),
		},
		// The control: this fixture lets a sound reply through.
		"sound": {query, zv1.ReasonPromoted, replyWith("0")},
	}
	var endpoints []endpoint
	for name, c := range cases {
		handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+token {
				authorised.Add(1)
			}
			c.reply(w, r)
		})
		endpoints = append(endpoints, endpoint{Name: name, BearerTokenFile: temporaryFile(t, token), URL: serve(t, handler)})
	}
	s := newScenario(t, endpointsFlag(t, endpoints...), "--debug")
	apps := map[string]releasedApp{}
	for name, c := range cases {
		s.applyTemplate(name,
			`metrics: [{name: metric, interval: 200ms, count: 1, consecutiveErrorLimit: 1, noDataTimeout: 1s, `+
				fmt.Sprintf(c.metric, name)+`}]`)
		apps[name] = s.createReleased(name, `steps: [{weight: 10, analysis: [{template: `+name+`}]}]`)
	}

	for _, a := range apps {
		a.awaitStable("v1")
		a.update(version("v2"))
	}

	for name, a := range apps {
		if reason := cases[name].reason; reason == zv1.ReasonAnalysisInconclusive {
			assert.EqualValues(t, reason, a.await(zv1.ConditionPaused).Reason, name)
		} else {
			a.awaitEnd("v2", reason)
		}
	}
	assert.Zero(t, strayed.Load())
	assert.GreaterOrEqual(t, int(authorised.Load()), len(cases))
	s.awaitLastWrite()
	s.assertNeverShown(token)
}

// assertNeverShown searches the log, and every revision of every object and event.
func (s *scenario) assertNeverShown(secret string) {
	s.t.Helper()
	assert.NotContains(s.t, s.daemon.Log(), secret)
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	for _, change := range changes {
		text, err := json.Marshal(change.New)
		require.NoError(s.t, err)
		require.NotContains(s.t, string(text), secret, "%s", change)
	}
}

func TestHangingEndpointHoldsUpNoOtherRelease(t *testing.T) {
	var hanging atomic.Int32
	hang := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		hanging.Add(1)
		<-r.Context().Done()
	})
	s, judge := newJudgedScenario(t, endpoint{Name: "slow", URL: serve(t, hang)})
	judge.rule(good)
	var metrics strings.Builder
	for i := range 10 {
		fmt.Fprintf(&metrics, `{name: m%d, web: {endpoint: slow, timeout: 1m}},`, i)
	}
	s.applyTemplate("slow", `metrics: [`+metrics.String()+`]`)
	stuck := s.createReleased("stuck", `steps: [{weight: 10, analysis: [{template: slow}]}]`)
	a := s.deployReleased(`steps: [{weight: 10, analysis: [{template: verdict}]}]`)
	stuck.awaitStable("v1")
	stuck.update(version("v2"))
	s.eventually(func(t *assert.CollectT) { assert.Positive(t, hanging.Load()) })

	a.update(version("v2"))
	a.awaitEnd("v2", zv1.ReasonPromoted)

	for _, metric := range stuck.awaitStepRun().Status.Metrics {
		assert.Zero(t, metric.Taken, "the other release waited for a time-out")
	}
}

const quotes = `a"} or vector(1) # \ ' ", "admin": true, "x": "/?&=%2f`

func TestArgumentsStayTextInARequest(t *testing.T) {
	type seen struct{ segment, parameter, field string }
	requests := make(chan seen, 100)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /base/check/{segment}", func(_ http.ResponseWriter, r *http.Request) {
		var body map[string]string
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		requests <- seen{r.PathValue("segment"), r.URL.Query().Get("q"), body["text"]}
	})
	var asked atomic.Int32
	counting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		mux.ServeHTTP(w, r)
	})
	s, _ := newJudgedScenario(t, endpoint{Name: "tests", URL: serve(t, counting) + "/base"})
	s.applyTemplate("post", `args: [{name: text}], metrics: [{name: post, consecutiveErrorLimit: 0,
  web: {endpoint: tests, method: POST, path: "/check/{{args.text}}?q={{args.text}}",
    body: '{"text": "{{args.text}}"}'}}]`)

	s.applyExperiment("quotes", `analysis: [{template: post, args: {text: `+strconv.Quote(quotes)+`}}]`)
	s.applyExperiment("dots", `progressDeadline: 1s, analysis: [{template: post, args: {text: ".."}}]`)

	s.awaitExperiment("quotes", zv1.VerdictSuccessful)
	s.awaitExperiment("dots", zv1.VerdictError)
	assert.Equal(t, seen{quotes, quotes, quotes}, <-requests)
	assert.EqualValues(t, 1, asked.Load())
}

// Unescaped, each of these arguments would give its query a result that passes.
func TestArgumentsStayTextInAQuery(t *testing.T) {
	// This is above zero even after a scrape that has timed out, as up is not.
	const series = "scrape_duration_seconds"
	s := newMonitoredScenario(t)
	cases := map[string]struct {
		query, text string
		verdict     zv1.Verdict
	}{
		"plain":   {series + `{job="{{args.text}}"}`, "skipper", zv1.VerdictSuccessful},
		"string":  {series + `{job="{{args.text}}"}`, quotes, zv1.VerdictFailed},
		"pattern": {series + `{job=~"{{args.text}}"}`, ".*", zv1.VerdictFailed},
		"number":  {series + ` * {{args.text}}`, "vector(0) or vector(1)", zv1.VerdictError},
	}
	for name, c := range cases {
		s.applyTemplate(name, fmt.Sprintf(`args: [{name: text}],
  metrics: [{name: up, prometheus: {endpoint: main, query: %q}, successCondition: result > 0.0, onNoData: Fail}]`,
			c.query))
		s.applyExperiment(name,
			fmt.Sprintf(`progressDeadline: 3s, analysis: [{template: %s, args: {text: %q}}]`, name, c.text))
	}
	for name, c := range cases {
		s.awaitExperiment(name, c.verdict)
	}
}
