package prometheus_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/prometheus"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const asking = "prometheus: {endpoint: main, query: "
	const once = "successCondition: result < 1"
	for _, c := range []struct{ metric, words string }{
		{asking + `""}, ` + once, "prometheus.query: it is empty"},
		{
			asking + `"{{stable.name}}"}, ` + once,
			"{{stable.name}} is unknown or has no value here",
		},
		{asking + `"{{args.x}}"}, ` + once, "{{args.x}} is no argument"},
		{asking + `"{{namespace"}, ` + once, "a {{ has no }}"},
		{asking + `"{{namespace}}"}, ` + once, "is outside quotes"},
		{asking + `'"\{{namespace}}"'}, ` + once, "follows a backslash"},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestTheRequestHasTheQueryWithItsPlaceholdersFilledIn(t *testing.T) {
	m := analysistest.Metric(t, `prometheus: {endpoint: main, query: 'up{n="{{namespace}}"} > {{args.limit}}'}, `+
		`successCondition: result < 1`)
	got, err := prometheus.Provider{}.Request(m)
	want := &model.MeasurementRequest{
		Endpoint: "main", API: "prometheus", Calls: []model.Call{promql.Query(`up{n="shop"} > 3`)},
	}
	if difference := cmp.Diff(want, got); difference != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, difference)
	}
}

func TestSamplesAreJudgedByTheConditions(t *testing.T) {
	for _, c := range []struct {
		samples []any
		want    v1.Verdict
	}{
		{[]any{0.0}, v1.VerdictSuccessful},
		{[]any{0.0, 0.5}, v1.VerdictSuccessful},
		{[]any{0.0, 2.0}, v1.VerdictFailed},
		{nil, v1.VerdictNoData},
	} {
		m := analysistest.Metric(t, `prometheus: {endpoint: main, query: up}, successCondition: "results.all(r, r < 1)"`)
		if got := analysistest.Observe(m, c.samples).Measurement; got.Verdict != c.want {
			t.Errorf("%v gives %+v, want %s", c.samples, got, c.want)
		}
	}
}
