package analysis

import (
	"math"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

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
		{`successCondition: "results.all(r, r < 5)"`, []any{1.0, 2.0, 3.0, 4.0, 5.0}, v1.VerdictFailed, "1, 2, 3, and 2 more"},
		{`successCondition: result`, []any{true}, v1.VerdictSuccessful, "true"},
		{`successCondition: result`, []any{secret}, v1.VerdictError, ""},
		{`successCondition: result == "ok"`, []any{secret}, v1.VerdictFailed, ""},
		{`failureCondition: double(result) > 1`, []any{secret}, v1.VerdictError, ""},
		{`failureCondition: result > 1`, []any{nil}, v1.VerdictError, ""},
		{`successCondition: result.up`, []any{map[string]any{"up": true, "token": secret}}, v1.VerdictSuccessful, ""},
	} {
		tr := begin(t, Shape{}, templateWith(t, `web: {endpoint: main, jsonPath: x}, `+c.conditions))
		tr.next(func(model.ProbeID) model.Reading { return model.Reading{Status: 200, Values: c.values} })
		if got := tr.Status.Metrics[0].Measurements[0]; got.Verdict != c.want || got.Value != c.shown {
			t.Errorf("{%s} on %v: %+v, want %s showing %q", c.conditions, c.values, got, c.want, c.shown)
		}
		if strings.Contains(string(change.Encode(tr.Status))+tr.message, secret) {
			t.Errorf("{%s}: the status holds the reply", c.conditions)
		}
	}
}

func TestAWebReplyIsJudgedByItsStatusAlone(t *testing.T) {
	for status, want := range map[int]v1.Verdict{200: v1.VerdictSuccessful, 299: v1.VerdictSuccessful, 302: v1.VerdictFailed, 404: v1.VerdictFailed, 503: v1.VerdictFailed} {
		tr := begin(t, Shape{}, templateWith(t, `web: {endpoint: main}`))
		if tr.next(func(model.ProbeID) model.Reading { return model.Reading{Status: status} }); tr.Status.Phase != want {
			t.Errorf("%d is %s, want %s", status, tr.Status.Phase, want)
		}
	}
}
