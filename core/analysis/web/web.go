// Package web is the provider that sends one HTTP request. It judges the reply by its
// status alone, or else judges what a JSONPath finds in it by the metric's conditions.
package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const maxTimeout = time.Minute

// Provider is the analysis.Provider of metrics with the field web.
type Provider struct{}

// Name implements analysis.Provider.
func (Provider) Name() string { return "web" }

// Feature is empty, since the provider needs nothing but an endpoint.
func (Provider) Feature() model.Feature { return model.Feature{} }

// Selected implements analysis.Provider.
func (Provider) Selected(spec *v1.AnalysisMetric) bool { return spec.Web != nil }

// Endpoints implements analysis.Provider.
func (Provider) Endpoints(spec *v1.AnalysisMetric) []string { return []string{spec.Web.Endpoint} }

// WithDefaults implements analysis.Provider.
func (Provider) WithDefaults(spec v1.AnalysisMetric, _ analysis.Lifetime) v1.AnalysisMetric {
	return analysis.OnceByDefault(spec)
}

// Validate checks that a metric has both a JSONPath and conditions, or neither.
func (Provider) Validate(m *analysis.Metric) error {
	path := m.Spec.Web.JSONPath
	if path == "" {
		return condition.Refuse(m, "web.jsonPath is not set")
	}
	if strings.Contains(path, "{{") {
		return errors.New("web.jsonPath takes no placeholder: put it in web.path, or use args in the condition")
	}
	if _, err := parseJSONPath(withBraces(path)); err != nil {
		return fmt.Errorf("web.%w", err)
	}
	return condition.Validate(m, condition.JSONValues)
}

// Request fills in the placeholders of the path, the body and the headers.
func (p Provider) Request(m *analysis.Metric) (*model.MeasurementRequest, error) {
	spec := m.Spec.Web
	timeout := model.DefaultMeasurementTimeout
	if spec.Timeout != nil {
		timeout = spec.Timeout.Duration
	}
	if timeout <= 0 || timeout > maxTimeout {
		return nil, fmt.Errorf("web.timeout is %s: give more than 0s and at most %s", timeout, maxTimeout)
	}
	path, err := expandPath(spec.Path, m.Placeholders)
	if err != nil {
		return nil, fmt.Errorf("web.path: %w", err)
	}
	body, err := expandBody(spec.Body, m.Placeholders)
	if err != nil {
		return nil, fmt.Errorf("web.body: %w", err)
	}
	headers, err := expandHeaders(spec.Headers, m.Placeholders)
	if err != nil {
		return nil, err
	}

	call := Call{
		Method: cmp.Or(spec.Method, "GET"), Path: path, Headers: headers, Body: body,
		JSONPath: withBraces(spec.JSONPath),
	}
	return &model.MeasurementRequest{
		Endpoint: spec.Endpoint, API: p.Name(), Timeout: timeout, Calls: []model.Call{call},
	}, nil
}

// Observe judges the reply.
func (Provider) Observe(m *analysis.Metric, _ *model.Clock) analysis.Observation {
	return analysis.FromReading(m, judge)
}

func judge(m *analysis.Metric, results [][]any) analysis.Observation {
	values := slices.Concat(results...)
	if m.Spec.Web.JSONPath != "" {
		return analysis.Measured(condition.Judge(m, condition.JSONValues, values))
	}

	var reply model.HTTPReply
	if len(values) == 1 {
		reply.Status, _ = values[0].(int)
	}
	measurement := v1.Measurement{Verdict: v1.VerdictFailed, Value: strconv.Itoa(reply.Status)}
	if reply.Succeeded() {
		measurement.Verdict = v1.VerdictSuccessful
	}
	return analysis.Measured(measurement)
}
