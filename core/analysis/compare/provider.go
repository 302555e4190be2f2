package compare

import (
	"errors"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultInterval = 15 * time.Second
	// undecidedTimeout is how long a comparison may stay undecided in a run that has no end of its own.
	undecidedTimeout = 30 * time.Minute
)

// Provider is the analysis.Provider of metrics with the field compare.
// Each measurement reads four counts, and adds what is new in them to the evidence in the metric's status.
type Provider struct{}

var _ analysis.Cumulative = Provider{}

// Name implements analysis.Provider.
func (Provider) Name() string { return "compare" }

// Feature is empty, since the provider needs nothing but an endpoint.
func (Provider) Feature() model.Feature { return model.Feature{} }

// Selected implements analysis.Provider.
func (Provider) Selected(spec *v1.AnalysisMetric) bool { return spec.Compare != nil }

// Endpoints implements analysis.Provider.
func (Provider) Endpoints(spec *v1.AnalysisMetric) []string { return []string{spec.Compare.Endpoint} }

// WithDefaults makes a comparison look again and again, as one look shows nothing.
func (Provider) WithDefaults(spec v1.AnalysisMetric, lifetime analysis.Lifetime) v1.AnalysisMetric {
	if spec.Interval == nil {
		spec.Interval = &metav1.Duration{Duration: defaultInterval}
		if spec.Compare.Datadog != nil {
			spec.Interval.Duration = time.Minute
		}
	}
	if spec.Count == 0 && !lifetime.Limited() {
		// An interval that is too short has not been refused yet, and may be zero.
		interval := max(spec.Interval.Duration, analysis.MinInterval)
		spec.Count = int32(max(undecidedTimeout/interval, 2))
	}
	return spec
}

// Validate refuses settings with which the test would be unsound, or could not fail.
func (Provider) Validate(m *analysis.Metric) error {
	spec := m.Spec
	if _, err := SettingsOf(spec.Compare); err != nil {
		return fmt.Errorf("compare.%w", err)
	}
	hasLimits := spec.FailureLimit != 0 || spec.InconclusiveLimit != 0 || spec.ConsecutiveSuccessLimit != 0
	switch {
	case spec.Count == 1:
		return errors.New("count is 1, but a comparison's first look only notes the counters: raise or remove it")
	case hasLimits || spec.OnNoData == v1.OnNoDataPass:
		return errors.New("failureLimit, inconclusiveLimit, consecutiveSuccessLimit and onNoData: Pass " +
			"would overrule the comparison: remove them, and set compare.alpha or compare.margin")
	case spec.Compare.Baseline == spec.Compare.Candidate:
		return errors.New("compare.baseline and compare.candidate are the same, " +
			"so the metric cannot fail: query one version in each")
	}
	return condition.Refuse(m, "compare is its own judge")
}

// Request asks for the four counts, in the order in which talliesOf reads them.
func (Provider) Request(m *analysis.Metric) (*model.MeasurementRequest, error) {
	spec := m.Spec.Compare
	request := &model.MeasurementRequest{Endpoint: spec.Endpoint, API: promql.API}
	ask := askCounter
	if spec.Datadog != nil {
		request.API, ask = ddscalar.API, askMinutes
	}
	for _, counter := range [...]struct{ field, query string }{
		{"compare.baseline.requests", spec.Baseline.Requests},
		{"compare.baseline.errors", spec.Baseline.Errors},
		{"compare.candidate.requests", spec.Candidate.Requests},
		{"compare.candidate.errors", spec.Candidate.Errors},
	} {
		call, err := ask(m, counter.field, counter.query)
		if err != nil {
			return nil, err
		}
		request.Calls = append(request.Calls, call)
	}
	return request, nil
}

// askCounter returns the call for a counter of Prometheus.
func askCounter(m *analysis.Metric, field, query string) (model.Call, error) {
	return promql.Expand(field, query, m.Placeholders)
}

// Observe gives the verdict of all the evidence so far, which is Running while nothing is shown.
func (Provider) Observe(m *analysis.Metric, _ *model.Clock) analysis.Observation {
	return analysis.FromReading(m, judgeCounts)
}

func judgeCounts(m *analysis.Metric, results [][]any) analysis.Observation {
	const counts = 4
	settings, err := SettingsOf(m.Spec.Compare)
	switch {
	case err != nil || len(results) != counts:
		return analysis.NotMeasured("the comparison's settings or counters are incomplete")
	case m.Spec.Compare.Datadog != nil:
		return judgeMinutes(m, settings, results)
	}

	tallies, err := talliesOf(results, 0)
	switch {
	case errors.Is(err, errNoData):
		return analysis.Measured(v1.Measurement{Verdict: v1.VerdictNoData})
	case err != nil:
		return analysis.NotMeasured(err.Error() + ": query the counters themselves, with no rate or increase")
	}
	state := settings.Observe(m.Status.Comparison, tallies)
	return observed(m, state, settings.Verdict(state))
}

// observed returns a measurement with the state that it leaves.
func observed(m *analysis.Metric, state *v1.Comparison, verdict v1.Verdict) analysis.Observation {
	status := m.Status
	status.Comparison = state
	return analysis.Observation{Measurement: &v1.Measurement{Verdict: verdict}, Status: &status}
}

const (
	errNoData  = model.SafeError("a side has no data")
	errNoCount = model.SafeError("a query gives something other than a count")
)

// talliesOf reads the four results. Each may be off a whole number by the tolerance.
func talliesOf(results [][]any, tolerance float64) (v1.Tallies, error) {
	var tallies v1.Tallies
	for i, counter := range [...]struct {
		value *int64
		// mayBeAbsent is set for errors, whose counter often has no series until the first one.
		mayBeAbsent bool
	}{
		{&tallies.Baseline.Requests, false},
		{&tallies.Baseline.Errors, true},
		{&tallies.Candidate.Requests, false},
		{&tallies.Candidate.Errors, true},
	} {
		total := sumOf(results[i])
		if math.IsNaN(total) || len(results[i]) == 0 && !counter.mayBeAbsent {
			return v1.Tallies{}, errNoData
		}
		if total < 0 || total > maxCounter || math.Abs(total-math.Round(total)) > tolerance {
			return v1.Tallies{}, errNoCount
		}
		*counter.value = int64(math.Round(total))
	}
	return tallies, nil
}

// sumOf adds up the series of one counter. It is NaN if one of them is no number.
func sumOf(samples []any) float64 {
	var total float64
	for _, sample := range samples {
		number, ok := sample.(float64)
		if !ok {
			return math.NaN()
		}
		total += number
	}
	return total
}

// Summary says what was seen on each side, and what is shown or still open.
func (Provider) Summary(m *analysis.Metric) string {
	if m.Status.Comparison == nil {
		return ""
	}
	settings, err := SettingsOf(m.Spec.Compare)
	if err != nil {
		return err.Error()
	}
	return settings.Describe(m.Status.Comparison)
}
