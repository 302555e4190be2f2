package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/builtin"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const once = "successCondition: result < 1"
	for _, c := range []struct{ metric, words string }{
		{once, "it needs one provider: set exactly one of prometheus, datadog, web, job and compare"},
		{judged + aJob, "it needs one provider"},
		{judged + "interval: 1ms", "interval is 1ms: give 100ms or more"},
		{judged + "count: 2", "interval is missing"},
		{judged + "failureLimit: 1", "failureLimit is 1 and count is 1, so the metric cannot fail"},
		{judged + "interval: 4m, failureLimit: 3", "the duration has room for no more"},
		{judged + "interval: 1m, initialDelay: 9m, failureLimit: 2", "the duration has room for no more"},
		{
			`prometheus: {endpoint: none, query: up}, ` + once,
			`endpoint "none" is not one that this namespace may use`,
		},
		{
			`prometheus: {endpoint: theirs, query: up}, ` + once,
			`endpoint "theirs" is not one that this namespace may use`,
		},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestAUseOfATemplateIsChecked(t *testing.T) {
	spec := analysistest.Template(t, aJob)
	spec.Args = append(spec.Args, v1.Argument{Name: "a"})
	with := func(args map[string]string) []v1.AnalysisRef { return []v1.AnalysisRef{{Template: "t", Args: args}} }
	for words, refs := range map[string][]v1.AnalysisRef{
		`StackAnalysisTemplate "u": there is no such template`:        {{Template: "u"}},
		`ClusterStackAnalysisTemplate "t": there is no such template`: {{Template: "t", ClusterScope: true}},

		`args lacks "a", which has no default`:           with(nil),
		`args has "b", which the template does not take`: with(map[string]string{"a": "", "b": ""}),
		"args.a has over 1024 bytes":                     with(map[string]string{"a": strings.Repeat("x", 1025)}),
		"the argument a refers to {{args.limit}}":        with(map[string]string{"a": "{{args.limit}}"}),
		"args: {{arms.x.name}} is unknown":               with(map[string]string{"a": "{{arms.x.name}}"}),
		"over 30 metrics":                                slices.Repeat(with(map[string]string{"a": ""}), 31),
	} {
		c := analysistest.Container(spec)
		_, err := builtin.Providers().Freeze(c, refs, analysistest.Values(), analysis.Lifetime{})
		analysistest.WantError(t, words, err, words)
	}
}
