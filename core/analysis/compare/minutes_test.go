package compare_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/compare"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const onDatadog = `compare: {endpoint: main, datadog: {delay: 2m}, ` +
	`baseline: {requests: a.as_count(), errors: b.as_count()}, ` +
	`candidate: {requests: c.as_count(), errors: d.as_count()}}, `

// countedUntil returns a metric on Datadog whose windows have come to some time before the present minute.
func countedUntil(t *testing.T, ago time.Duration) *analysis.Metric {
	m := analysistest.Metric(t, onDatadog)
	settings, err := compare.SettingsOf(nil)
	if err != nil {
		t.Fatal(err)
	}
	m.Status.Comparison = settings.Add(nil, v1.Tallies{})
	m.Status.Comparison.Until = &metav1.Time{Time: analysistest.Start.Truncate(time.Minute).Add(-ago)}
	return m
}

func TestAComparisonOnDatadogThatWouldBeUnsoundIsRefused(t *testing.T) {
	analysistest.WantRefused(t, strings.Replace(onDatadog, "2m", "59s", 1), "compare.datadog.delay is 59s")
	analysistest.WantRefused(t, strings.Replace(onDatadog, "d.as_count", "d.as_rate", 1),
		"compare.candidate.errors: it may give a rate")
}

func TestAWindowIsWholeMinutesAndAnHourAtMost(t *testing.T) {
	for ago, want := range map[time.Duration]time.Duration{
		0: time.Minute, 2 * time.Minute: time.Minute, 5 * time.Minute: 3 * time.Minute, 24 * time.Hour: time.Hour,
	} {
		request, err := compare.Provider{}.Request(countedUntil(t, ago))
		if err != nil {
			t.Fatal(err)
		}
		from, to := request.Calls[0].(ddscalar.Call).Window.Bounds(analysistest.Start)
		if to.Sub(from) != want || !to.Equal(analysistest.Start.Truncate(time.Minute).Add(-2*time.Minute)) {
			t.Errorf("counted until %s ago, it asks for %s to %s", ago, from, to)
		}
	}
}

func TestOnlyCountsOfDatadogReachTheComparison(t *testing.T) {
	nine := []any{9.0}
	for name, c := range map[string]struct {
		results [][]any
		want    v1.Verdict
		seen    int64
	}{
		"no series of errors":       {[][]any{nine, nil, nine, nil}, v1.VerdictRunning, 9},
		"a count made from a rate":  {[][]any{nine, nil, {8.9999999}, nil}, v1.VerdictRunning, 9},
		"more errors than requests": {[][]any{nine, nil, nine, {10.0}}, v1.VerdictRunning, 0},
		"no candidate":              {[][]any{nine, nil, nil, nil}, v1.VerdictNoData, 0},
		"a mean":                    {[][]any{nine, nil, {8.5}, nil}, v1.VerdictError, 0},
	} {
		got := analysistest.Observe(countedUntil(t, 5*time.Minute), c.results...)
		if got.Measurement.Verdict != c.want || (got.Status == nil) != (c.want == v1.VerdictError) ||
			got.Status != nil && got.Status.Comparison.Seen.Candidate.Requests != c.seen {
			t.Errorf("%s: %+v with the status %+v", name, got.Measurement, got.Status)
		}
	}
}
