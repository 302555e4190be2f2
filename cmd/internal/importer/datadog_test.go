package importer

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// importDatadog puts a metric of Datadog into a sample, and returns what becomes of it and all that is printed.
func importDatadog(t *testing.T, condition, fields string) (*v1.AnalysisMetric, string) {
	t.Helper()
	documents := sample(t, "canary",
		"successCondition: result < 1\n      provider: {wavefront: {query: \"ts(errors)\"}}",
		"successCondition: '"+condition+"'\n      provider: {datadog: {"+fields+"}}",
		"args: [{name: api-token,", "args: [{name: most, value: '1'}, {name: api-token,")
	text := must(convert(documents, Options{}))
	for _, template := range importOne(documents, Options{}).Templates {
		for _, metric := range template.Spec.Metrics {
			if metric.Name == "vendor" {
				return &metric, text
			}
		}
	}
	return nil, text
}

const (
	argoDatadog   = `apiVersion: v2, query: "avg:m{*}"`
	oursDatadog   = `datadog: {endpoint: datadog, queries: [{name: query, query: "avg:m{*}", aggregator: last}]}, `
	belowOne      = "result < 1"
	belowOneInCEL = "successCondition: result < 1.0"
)

func TestMetricsOfDatadogAreCarriedOver(t *testing.T) {
	for _, c := range []struct{ condition, fields, want string }{
		{belowOne, argoDatadog + ", secretRef: {name: keys}", oursDatadog + belowOneInCEL},
		{"default(result, 0) < 1", argoDatadog, oursDatadog + belowOneInCEL + ", onNoData: Pass"},
		{"default(result,5) < 1", argoDatadog, oursDatadog + belowOneInCEL + ", onNoData: Fail"},
		{
			belowOne, `apiVersion: v2, interval: 2m, aggregator: sum, formula: a / b, ` +
				`queries: {b: "sum:hits{*}", a: "sum:errors{k:{{ args.most }}}"}`,
			`datadog: {endpoint: datadog, window: 2m, formula: a / b, queries: [` +
				`{name: a, query: "sum:errors{k:{{ args.most }}}", aggregator: sum}, ` +
				`{name: b, query: "sum:hits{*}", aggregator: sum}]}, ` + belowOneInCEL,
		},
	} {
		want := new(v1.AnalysisMetric)
		must(0, yaml.UnmarshalStrict([]byte("{name: vendor, "+c.want+"}"), want))
		got, text := importDatadog(t, c.condition, c.fields)
		if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(text, "DD-API-KEY") {
			t.Errorf("%s: %s\n%s", c.fields, diff, text)
		}
	}
}

func TestAMetricOfDatadogThatMightJudgeOtherwiseIsLost(t *testing.T) {
	for _, c := range []struct{ condition, fields, words string }{
		{belowOne, `query: "avg:m{*}"`, "only Datadog's API v2"},
		{"default(result, 0) < {{args.most}}", argoDatadog, "whether its default passes"},
		{"default(result, 0) < 1 && default(result, -1) < 2", argoDatadog, "whether its default passes"},
		{belowOne, argoDatadog + ", formula: a / b", "which is no query"},
	} {
		if got, text := importDatadog(t, c.condition, c.fields); got != nil || !strings.Contains(text, c.words) {
			t.Errorf("%s with %s gives %+v, want %q in\n%s", c.fields, c.condition, got, c.words, text)
		}
	}
}
