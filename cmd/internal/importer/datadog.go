package importer

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const datadogDiffers = "The endpoint datadog needs your site's URL, and DD-API-KEY and DD-APPLICATION-KEY in " +
	"headerFiles. A window of Datadog ends a minute ago, unless the metric sets datadog.delay."

// readDatadog converts a metric of Datadog's API v2. Argo keeps the site in a Secret, so the endpoint gets
// the usual one.
func readDatadog(f field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	f.at("secretRef").omit(readsNoSecret)
	endpoint := &Endpoint{Name: "datadog", URL: "https://api.datadoghq.com"}
	query := &v1.DatadogQuery{
		Endpoint: endpoint.Name, Formula: take[string](f.at("formula")), Window: takeDuration(f.at("interval")),
	}
	aggregator := cmp.Or(take[v1.DatadogAggregator](f.at("aggregator")), "last")
	ask := func(name string, text field) {
		series := v1.DatadogSeries{Name: name, Query: take[string](text), Aggregator: aggregator}
		query.Queries = append(query.Queries, series)
	}
	if f.at("query").isSet() {
		ask("query", f.at("query"))
	}
	for _, name := range f.at("queries").keys() {
		ask(name, f.at("queries").child(name))
	}
	if take[string](f.at("apiVersion")) != "v2" {
		return nil, errors.New("only Datadog's API v2 is asked: set apiVersion to v2, with an aggregator")
	}
	if len(query.Queries) > maxDatadogQueries {
		return nil, errors.New("it has more queries than a metric can have")
	}
	metric.Datadog = query
	return endpoint, nil
}

var resultOrDefault = regexp.MustCompile(`\bdefault\(\s*result\s*,\s*(-?\d+(?:\.\d+)?)\s*\)`)

// withoutDefault replaces Argo's default(result, NUMBER) in a condition by the result, and returns those numbers.
func withoutDefault(expr string) (plain string, defaults []string) {
	for _, match := range resultOrDefault.FindAllStringSubmatch(expr, -1) {
		defaults = append(defaults, match[1])
	}
	return resultOrDefault.ReplaceAllString(expr, "result"), defaults
}

// carryDefault sets onNoData to what a metric's conditions make of the number that stood in for a missing result.
func carryDefault(metric *v1.AnalysisMetric, defaults []string) error {
	verdicts := map[v1.Verdict]v1.OnNoData{v1.VerdictSuccessful: v1.OnNoDataPass, v1.VerdictFailed: v1.OnNoDataFail}
	for _, text := range defaults {
		value, err := strconv.ParseFloat(text, 64)
		// A condition that reads an argument has none here, and so gives an error.
		measurement := condition.Judge(&analysis.Metric{Spec: metric}, condition.Numbers, []any{value})
		onNoData, certain := verdicts[measurement.Verdict]
		if err != nil || !certain || text != defaults[0] {
			return errors.New("it is not certain whether its default passes or fails: " +
				"write result in place of default(), and set onNoData afterwards")
		}
		metric.OnNoData = onNoData
	}
	return nil
}
