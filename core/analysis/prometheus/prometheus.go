// Package prometheus is the provider that asks one PromQL query, and judges its result by the metric's conditions.
package prometheus

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Provider is the analysis.Provider of metrics with the field prometheus.
type Provider struct{}

// Name implements analysis.Provider.
func (Provider) Name() string { return "prometheus" }

// Feature is empty, since the provider needs nothing but an endpoint.
func (Provider) Feature() model.Feature { return model.Feature{} }

// Selected implements analysis.Provider.
func (Provider) Selected(spec *v1.AnalysisMetric) bool { return spec.Prometheus != nil }

// Endpoints implements analysis.Provider.
func (Provider) Endpoints(spec *v1.AnalysisMetric) []string {
	return []string{spec.Prometheus.Endpoint}
}

// WithDefaults implements analysis.Provider.
func (Provider) WithDefaults(spec v1.AnalysisMetric, _ analysis.Lifetime) v1.AnalysisMetric {
	return analysis.OnceByDefault(spec)
}

// Validate checks that the conditions can judge numbers.
func (Provider) Validate(m *analysis.Metric) error { return condition.Validate(m, condition.Numbers) }

// Request asks the query.
func (Provider) Request(m *analysis.Metric) (*model.MeasurementRequest, error) {
	spec := m.Spec.Prometheus
	query, err := promql.Expand("prometheus.query", spec.Query, m.Placeholders)
	if err != nil {
		return nil, err
	}
	return &model.MeasurementRequest{Endpoint: spec.Endpoint, API: promql.API, Calls: []model.Call{query}}, nil
}

// Observe judges the samples by the conditions.
func (Provider) Observe(m *analysis.Metric, _ *model.Clock) analysis.Observation {
	return analysis.FromReading(m, judge)
}

func judge(m *analysis.Metric, results [][]any) analysis.Observation {
	return analysis.Measured(condition.Judge(m, condition.Numbers, slices.Concat(results...)))
}
