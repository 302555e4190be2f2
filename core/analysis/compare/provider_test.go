package compare_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/compare"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const compared = `compare: {endpoint: main, baseline: {requests: a, errors: b}, ` +
	`candidate: {requests: c, errors: d}}, `

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const once = "successCondition: result < 1"
	for _, c := range []struct{ metric, words string }{
		{compared + "count: 1", "first look only notes the counters"},
		{compared + "failureLimit: 1", "would overrule the comparison"},
		{compared + "onNoData: Pass", "would overrule the comparison"},
		{compared + once, "compare is its own judge"},
		{strings.Replace(compared, "{", "{alpha: 0.9, ", 1), "compare.alpha is 0.9"},
		{strings.Replace(compared, "c, errors: d", "a, errors: b", 1), "are the same, so the metric cannot fail"},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestDefaults(t *testing.T) {
	for _, c := range []struct {
		fields   string
		lifetime analysis.Lifetime
		interval time.Duration
		count    int32
	}{
		{"", analysis.Lifetime{}, 15 * time.Second, 120},
		{"interval: 1m", analysis.Lifetime{}, time.Minute, 30},
		{"interval: 1h", analysis.Lifetime{}, time.Hour, 2},
		{"interval: 0s", analysis.Lifetime{}, 0, 18000},
		{"count: 5", analysis.Lifetime{}, 15 * time.Second, 5},
		{"", analysistest.Lasting(time.Hour), 15 * time.Second, 0},
		{"", analysis.Lifetime{Background: true}, 15 * time.Second, 0},
	} {
		got := compare.Provider{}.WithDefaults(analysistest.Template(t, compared+c.fields).Metrics[0], c.lifetime)
		if got.Interval.Duration != c.interval || got.Count != c.count {
			t.Errorf("%+v: the interval is %s and the count %d", c, got.Interval.Duration, got.Count)
		}
	}
}

func TestCountersAreAskedForInTheOrderInWhichTheyAreRead(t *testing.T) {
	m := analysistest.Metric(t, compared)
	request, err := compare.Provider{}.Request(m)
	if err != nil {
		t.Fatal(err)
	}
	series := map[model.Call][]any{
		promql.Query("a"): {60.0, 40.0}, promql.Query("b"): {1.0}, promql.Query("c"): {20.0}, promql.Query("d"): {2.0},
	}
	var results [][]any
	for _, call := range request.Calls {
		results = append(results, series[call])
	}
	want := v1.Tallies{Baseline: v1.Tally{Requests: 100, Errors: 1}, Candidate: v1.Tally{Requests: 20, Errors: 2}}
	if got := analysistest.Observe(m, results...).Status.Comparison.Last; *got != want {
		t.Errorf("the counters are %+v, want %+v", got, want)
	}
}

func TestOnlyCountsReachTheComparison(t *testing.T) {
	nine := []any{9.0}
	for name, c := range map[string]struct {
		results [][]any
		want    v1.Verdict
	}{
		"no series of errors":     {[][]any{nine, nil, nine, nil}, v1.VerdictRunning},
		"no baseline":             {[][]any{nil, nil, nine, nil}, v1.VerdictNoData},
		"no candidate":            {[][]any{nine, nil, nil, nil}, v1.VerdictNoData},
		"NaN":                     {[][]any{nine, {math.NaN()}, nine, nil}, v1.VerdictNoData},
		"a rate":                  {[][]any{{0.5}, nil, nine, nil}, v1.VerdictError},
		"negative":                {[][]any{nine, nil, nine, {-1.0}}, v1.VerdictError},
		"beyond what floats hold": {[][]any{{1e16}, nil, nine, nil}, v1.VerdictError},
		"a result is missing":     {[][]any{nine, nil, nine}, v1.VerdictError},
	} {
		got := analysistest.Observe(analysistest.Metric(t, compared), c.results...)
		counted := got.Status != nil
		if got.Measurement.Verdict != c.want || counted != (c.want == v1.VerdictRunning) {
			t.Errorf("%s: %+v with the status %+v, want %s", name, got.Measurement, got.Status, c.want)
		}
	}
}
