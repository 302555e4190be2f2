package condition_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAConditionThatCannotJudgeIsRefused(t *testing.T) {
	const query = `prometheus: {endpoint: main, query: up}, `
	for _, c := range []struct{ metric, words string }{
		{query, "both missing, so the metric cannot fail"},
		{query + "successCondition: res <", "successCondition does not compile"},
		{query + "failureCondition: result + 1.0", "failureCondition gives a double"},
		{query + "successCondition: 1 < 2", "neither result nor results"},
		{query + "successCondition: result < double(args.limt)", "reads args.limt, which is no argument"},
		{query + `successCondition: "results.all(a, results.all(b, a <= b))"`, "may cost more than the limit"},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestConditionsJudgeAResult(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct {
		conditions string
		values     []any
		want       v1.Verdict
		shown      string
	}{
		{`successCondition: result < 1`, []any{0.5}, v1.VerdictSuccessful, "0.5"},
		{`successCondition: result < 1`, []any{1.0}, v1.VerdictFailed, "1"},
		{`failureCondition: result > 1`, []any{1.0}, v1.VerdictSuccessful, "1"},
		{`failureCondition: result > 1`, []any{2.0}, v1.VerdictFailed, "2"},
		{`successCondition: result > 0, failureCondition: result > 1`, []any{2.0}, v1.VerdictFailed, "2"},
		{`successCondition: result > 0, failureCondition: result > 1`, []any{0.0}, v1.VerdictInconclusive, "0"},
		{`successCondition: result < double(args.limit)`, []any{2.0}, v1.VerdictSuccessful, "2"},
		{`failureCondition: result > 1`, nil, v1.VerdictNoData, ""},
		{`failureCondition: result > 1`, []any{math.NaN()}, v1.VerdictNoData, "NaN"},
		{`failureCondition: "results.exists(r, r > 1)"`, []any{0.0, math.NaN()}, v1.VerdictNoData, "0, NaN"},
		{`successCondition: result > 1`, []any{math.Inf(1)}, v1.VerdictError, "+Inf"},
		{`successCondition: result < 1`, []any{0.0, 7.0}, v1.VerdictError, "0, 7"},
		{
			`successCondition: "results.all(r, r < 5)"`, []any{1.0, 2.0, 3.0, 4.0, 5.0},
			v1.VerdictFailed, "1, 2, 3, and 2 more",
		},
		{`successCondition: result`, []any{true}, v1.VerdictSuccessful, "true"},
		{`successCondition: result`, []any{secret}, v1.VerdictError, ""},
		{`successCondition: result == "ok"`, []any{secret}, v1.VerdictFailed, ""},
		{`failureCondition: double(result) > 1`, []any{secret}, v1.VerdictError, ""},
		{`failureCondition: result > 1`, []any{nil}, v1.VerdictError, ""},
		{`successCondition: result.up`, []any{map[string]any{"up": true, "token": secret}}, v1.VerdictSuccessful, ""},
	} {
		m := analysistest.Metric(t, `web: {endpoint: main, jsonPath: x}, `+c.conditions)
		got := condition.Judge(m, condition.JSONValues, c.values)
		if got.Verdict != c.want || got.Value != c.shown {
			t.Errorf("{%s} on %v: %+v, want %s showing %q", c.conditions, c.values, got, c.want, c.shown)
		}
		if strings.Contains(got.Message, secret) {
			t.Errorf("{%s}: the message holds the reply", c.conditions)
		}
	}
}
