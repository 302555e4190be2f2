package datadog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/datadog"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	errs = `{name: errors, aggregator: sum, query: "sum:errors{version:{{candidate.version}}}"}`
	hits = `{name: hits, aggregator: max, query: "sum:hits{*}"}`
	one  = "queries: [" + hits + "], "
	two  = "queries: [" + errs + ", " + hits + "], "
)

func metric(fields string) string {
	return "datadog: {endpoint: main, " + fields + "}, successCondition: result < 1"
}

func TestTheRequestIsThatOfTheScalarAPI(t *testing.T) {
	const (
		body      = `{"data":{"type":"scalar_request","attributes":{"from":%d,"to":%d,"queries":[%s]%s}}}`
		errsQuery = `{"data_source":"metrics","name":"errors","query":"sum:errors{version:v1.2}","aggregator":"sum"}`
		hitsQuery = `{"data_source":"metrics","name":"hits","query":"sum:hits{*}","aggregator":"max"}`
	)
	ago := func(d time.Duration) int64 { return analysistest.Start.Add(-d).UnixMilli() }
	for fields, want := range map[string]string{
		one:                           fmt.Sprintf(body, ago(6*time.Minute), ago(time.Minute), hitsQuery, ""),
		one + "window: 1m, delay: 0s": fmt.Sprintf(body, ago(time.Minute), ago(0), hitsQuery, ""),
		two + `delay: 2m, formula: "{{args.limit}} * default_zero(errors) / hits"`: fmt.Sprintf(body,
			ago(7*time.Minute), ago(2*time.Minute), errsQuery+","+hitsQuery,
			`,"formulas":[{"formula":"3 * default_zero(errors) / hits"}]`),
	} {
		request, err := datadog.Provider{}.Request(analysistest.Metric(t, metric(fields)))
		if err != nil {
			t.Fatal(err)
		}
		got, err := request.Calls[0].Request(analysistest.Start)
		if err != nil || got.Body != want || got.Method+" "+got.Path != "POST /api/v2/query/scalar" || got.Headers != nil {
			t.Errorf("%s: got %+v and %v, want the body %s", fields, got, err, want)
		}
	}
}

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	for fields, words := range map[string]string{
		"queries: []":                           "datadog.queries is empty",
		"queries: [" + hits + ", " + hits + "]": `datadog.queries[1].name is "hits"`,
		"queries: [{name: a, aggregator: sum}]": "datadog.queries[0].query: it is empty",
		strings.Replace(one, "max", "p95", 1):   `datadog.queries[0].aggregator is "p95": use one of avg`,
		two:                                     "datadog.formula is missing",
		two + "formula: errors / hit":           `datadog.formula has "hit", which is no query: use errors, hits`,
		two + `formula: "abs(1e3)"`:             "datadog.formula reads no query",
		two + `formula: "hits / {{namespace}}"`: "datadog.formula: the value of {{namespace}} is no number",
		one + "window: 0s":                      "datadog.window is 0s",
		one + "delay: 2h":                       "datadog.delay is 2h",
	} {
		analysistest.WantRefused(t, metric(fields), words)
	}
	analysistest.WantRefused(t, metric(strings.Replace(one, "*", "{{candidate.routeId}}", 1)), "is no part of a tag")
	analysistest.WantRefused(t, "datadog: {endpoint: main, "+one+"}", "so the metric cannot fail")
}

func TestTheResultIsJudgedByTheConditions(t *testing.T) {
	m := analysistest.Metric(t, metric(one+`formula: "top(hits, 10, 'mean', 'desc')"`))
	for want, result := range map[v1.Verdict][]any{
		v1.VerdictSuccessful: {0.0}, v1.VerdictFailed: {2.0}, v1.VerdictNoData: nil, v1.VerdictError: {0.0, 0.0},
	} {
		if got := analysistest.Observe(m, result).Measurement; got.Verdict != want {
			t.Errorf("%v is %+v, want %s", result, got, want)
		}
	}
}
