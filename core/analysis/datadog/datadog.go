// Package datadog is the provider that asks Datadog for a number over a window of time,
// and judges it by the metric's conditions.
package datadog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultWindow        = 5 * time.Minute
	minWindow, maxWindow = time.Second, 24 * time.Hour
)

// Provider is the analysis.Provider of metrics with the field datadog.
type Provider struct{}

// Name implements analysis.Provider.
func (Provider) Name() string { return "datadog" }

// Feature is empty, since the provider needs nothing but an endpoint.
func (Provider) Feature() model.Feature { return model.Feature{} }

// Selected implements analysis.Provider.
func (Provider) Selected(spec *v1.AnalysisMetric) bool { return spec.Datadog != nil }

// Endpoints implements analysis.Provider.
func (Provider) Endpoints(spec *v1.AnalysisMetric) []string { return []string{spec.Datadog.Endpoint} }

// WithDefaults implements analysis.Provider.
func (Provider) WithDefaults(spec v1.AnalysisMetric, _ analysis.Lifetime) v1.AnalysisMetric {
	return analysis.OnceByDefault(spec)
}

// Validate checks that the queries come to one result, and that the conditions can judge numbers.
func (Provider) Validate(m *analysis.Metric) error {
	spec := m.Spec.Datadog
	if len(spec.Queries) == 0 {
		return errors.New("datadog.queries is empty: add one")
	}
	var names []string
	for i, series := range spec.Queries {
		if err := validateSeries(series, names); err != nil {
			return fmt.Errorf("datadog.queries[%d].%w", i, err)
		}
		names = append(names, series.Name)
	}
	if err := validateFormula(spec.Formula, names); err != nil {
		return err
	}
	return condition.Validate(m, condition.Numbers)
}

var seriesName = regexp.MustCompile(`^[A-Za-z]\w*$`)

func validateSeries(series v1.DatadogSeries, taken []string) error {
	aggregators := []string{"avg", "min", "max", "sum", "last", "percentile", "mean", "l2norm", "area"}
	switch {
	case !seriesName.MatchString(series.Name) || slices.Contains(taken, series.Name):
		return fmt.Errorf("name is %.64q: give each query a name of its own, of letters, digits and _", series.Name)
	case !slices.Contains(aggregators, string(series.Aggregator)):
		return fmt.Errorf("aggregator is %.64q: use one of %s", series.Aggregator, strings.Join(aggregators, ", "))
	}
	return nil
}

// formulaToken matches a placeholder, a string, a number, a function, or else the name of a query, which it captures.
var formulaToken = regexp.MustCompile(`\{\{.*?\}\}|'[^']*'|"[^"]*"|[0-9][\w.]*|\w+\s*\(|(\w+)`)

func validateFormula(formula string, names []string) error {
	if strings.TrimSpace(formula) == "" {
		if len(names) > 1 {
			return errors.New("datadog.formula is missing, and there are several queries: add one, such as a / b")
		}
		return nil
	}
	readsQuery := false
	for _, token := range formulaToken.FindAllStringSubmatch(formula, -1) {
		name := token[1]
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("datadog.formula has %.64q, which is no query: use %s", name, strings.Join(names, ", "))
		}
		readsQuery = readsQuery || name != ""
	}
	if !readsQuery {
		return errors.New("datadog.formula reads no query, so the metric cannot fail: use " + strings.Join(names, ", "))
	}
	return nil
}

// Request asks for all queries and the formula in one call.
func (Provider) Request(m *analysis.Metric) (*model.MeasurementRequest, error) {
	spec := m.Spec.Datadog
	window, err := windowOf(spec)
	if err != nil {
		return nil, err
	}
	call := ddscalar.Call{Window: window}
	for i, series := range spec.Queries {
		field := fmt.Sprintf("datadog.queries[%d].query", i)
		if series.Query, err = ddscalar.ExpandQuery(field, series.Query, m.Placeholders); err != nil {
			return nil, err
		}
		call.Queries = append(call.Queries, series)
	}
	if call.Formula, err = ddscalar.ExpandFormula("datadog.formula", spec.Formula, m.Placeholders); err != nil {
		return nil, err
	}
	return &model.MeasurementRequest{Endpoint: spec.Endpoint, API: ddscalar.API, Calls: []model.Call{call}}, nil
}

// trailing is a window that ends some time before each measurement.
type trailing struct{ length, delay time.Duration }

// Bounds implements ddscalar.Window.
func (w trailing) Bounds(at time.Time) (from, to time.Time) {
	to = at.Add(-w.delay)
	return to.Add(-w.length), to
}

func windowOf(spec *v1.DatadogQuery) (trailing, error) {
	length := defaultWindow
	if spec.Window != nil {
		length = spec.Window.Duration
	}
	if length < minWindow || length > maxWindow {
		return trailing{}, fmt.Errorf("datadog.window is %s: give %s to %s", length, minWindow, maxWindow)
	}
	delay, err := ddscalar.Delay("datadog.delay", spec.Delay, 0)
	return trailing{length: length, delay: delay}, err
}

// Observe judges the numbers by the conditions.
func (Provider) Observe(m *analysis.Metric, _ *model.Clock) analysis.Observation {
	return analysis.FromReading(m, judge)
}

func judge(m *analysis.Metric, results [][]any) analysis.Observation {
	return analysis.Measured(condition.Judge(m, condition.Numbers, slices.Concat(results...)))
}
