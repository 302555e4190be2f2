package condition_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var repeat = strings.Repeat

func metricWith(t *testing.T, success string) *analysis.Metric {
	t.Helper()
	m := analysistest.Metric(t, `web: {endpoint: main, jsonPath: x}, successCondition: result`)
	m.Spec.SuccessCondition = success
	return m
}

// costlyToCheck holds conditions that would take the type checker seconds or hours, and the words of their refusal.
var costlyToCheck = map[string]string{
	"[1]" + repeat(".map(x,{x:x})", 20) + ".size() > result":               "20 maps with computed keys",
	"[1]" + repeat(".map(x,[{}].filter(m,m[x]==x))", 5) + " == results":    "5 maps with computed keys",
	"[1]" + repeat(".map(x,[[[[[[[[[[x]]]]]]]]]])", 34) + ".size()>result": "nest lists and maps",
	repeat("[", 240) + "1" + repeat("]", 240) + " == results":              "nest lists and maps 240 deep",
	repeat("{1:", 200) + "result" + repeat("}", 200) + " == {}":            "nest lists and maps",
	repeat("type(", 160) + "result" + repeat(")", 160) + " == int":         "nest lists and maps",
	repeat("result > 1 || ", 1<<16) + "true":                               "over 1024 characters",
}

func TestAConditionThatIsCostlyToCheckIsRefusedBeforehand(t *testing.T) {
	defer timebound.Watch(t)()
	for text, words := range costlyToCheck {
		err := condition.Validate(metricWith(t, text), condition.JSONValues)
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.40s: got %v, want %q", text, err, words)
		}
	}
}

func TestAConditionThatIsCostlyToEvaluateIsAnError(t *testing.T) {
	const tenTimes = "[0,1,2,3,4,5,6,7,8,9].all(i, "
	longText, longList := repeat("a", 1<<20), make([]any, 200_000)
	for name, test := range map[string]struct {
		text   string
		result any
	}{
		"lists that double":  {"[result]" + repeat(".map(x,[x,x,x,x,x,x,x,x,x,x])", 10) + ".all(x, x == x)", 1.0},
		"a list that grows":  {"[[result]]" + repeat(".map(x,x+x+x+x+x+x+x+x+x+x)", 10) + ".all(x, !(2 in x))", 1.0},
		"many comparisons":   {repeat(tenTimes, 3) + "result == result)))", []any{longList}},
		"many lengths":       {repeat(tenTimes, 4) + "size(result) > 0))))", longText},
		"a long match":       {`result.matches("` + repeat("(a?){999}", 90) + `b")`, longText},
		"much case to fold":  {`matches(result, r"(?i)` + repeat(`[B-\x{1E942}]`, 70) + `")`, "a"},
		"a pattern in reply": {`"a".matches(result)`, repeat(`\pL`, 300_000)},
	} {
		t.Run(name, func(t *testing.T) {
			defer timebound.Watch(t)()
			got := condition.Judge(metricWith(t, test.text), condition.JSONValues, []any{test.result})
			if got.Verdict != v1.VerdictError || !strings.Contains(got.Message, "limit") {
				t.Errorf("got %+v, want an error that names a limit", got)
			}
		})
	}
}

func TestTheLimitsAdmitLargeConditionsThatAreCheap(t *testing.T) {
	var items []any
	for i := range 1000 {
		items = append(items, map[string]any{"name": "pod-" + strconv.Itoa(i), "tags": []any{"a"}, "code": 200.0})
	}
	for text, values := range map[string][]any{
		`results.all(r, r.name.matches("^pod"))`:                                             items,
		`results.filter(r, r.code != 200).map(r, {r.name: r.code}) == []`:                    items,
		`results.exists_one(r, r["name"] == "pod-7" && has(r.tags)) && "code" in results[0]`: items,
		`results.all(r, r.code in [200, 204] ? r.tags == ["a"] : false)`:                     items,
		`[result, 2] in [` + repeat(
			"[0, 1], ", 100,
		) + `[1, 2]]`: {1.0},
		repeat(`result != {} && `, 10) + `result.up`: {
			map[string]any{"up": true},
		},
		`result.contains("ab") && result.matches("(?i)Ü?B$") && size(result) > 1000`: {
			repeat("a", 1<<19) + "b",
		},
		`result.missing > 1 || result.up`: {
			map[string]any{"up": true},
		},
	} {
		if got := condition.Judge(metricWith(t, text), condition.JSONValues, values); got.Verdict != v1.VerdictSuccessful {
			t.Errorf("%.60s: %+v", text, got)
		}
	}
}

func FuzzAConditionIsJudgedOrRefusedQuickly(f *testing.F) {
	for text := range costlyToCheck {
		f.Add(text[:min(len(text), 1024)])
	}
	f.Add("[result]" + repeat(".map(x,{x:x})", 4) + repeat(".map(x,[x])", 7) + ".all(x," + repeat("x==x&&", 140) + "true)")
	f.Add(`results.map(r, r.list + r.list).exists(l, l[0] in l || string(l[1]).matches("^(a|b)+"))`)
	values := []any{map[string]any{"list": []any{1.0, repeat("ab", 1<<18)}}}
	f.Fuzz(func(t *testing.T, text string) {
		defer timebound.Watch(t)()
		m := metricWith(t, text)
		refusal := condition.Validate(m, condition.JSONValues)
		if got := condition.Judge(m, condition.JSONValues, values); refusal != nil && got.Verdict != v1.VerdictError {
			t.Errorf("it is refused with %v, and yet judges %s", refusal, got.Verdict)
		}
	})
}
