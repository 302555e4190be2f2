package analysis

import (
	"errors"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis/compare"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	compareInterval = 15 * time.Second
	// comparePatience is how long a comparison may stay undecided in a run that has no end of its own.
	comparePatience = 30 * time.Minute
	// maxCounter is where floats stop counting by ones.
	maxCounter = 1 << 53
)

// comparison reads four counters, and leaves the verdict to package compare.
type comparison struct{}

// defaultComparison makes a comparison look again and again, as one look shows nothing.
func defaultComparison(spec *v1.AnalysisMetric, shape Shape) {
	if spec.Interval == nil {
		spec.Interval = &metav1.Duration{Duration: compareInterval}
	}
	if spec.Count == 0 && !shape.timed() {
		spec.Count = int32(max(comparePatience/max(spec.Interval.Duration, minInterval), 2))
	}
}

func (comparison) checkJudging(m *metric) error {
	spec := m.spec
	switch _, err := compare.SettingsOf(spec.Compare); {
	case err != nil:
		return fmt.Errorf("compare.%w", err)
	case spec.Count == 1:
		return errors.New("count is 1, but a comparison's first look only notes the counters: raise or remove it")
	case spec.FailureLimit+spec.InconclusiveLimit+spec.ConsecutiveSuccessLimit != 0 || spec.OnNoData == v1.OnNoDataPass:
		return errors.New("failureLimit, inconclusiveLimit, consecutiveSuccessLimit and onNoData: Pass would overrule the comparison: remove them, and set compare.alpha or compare.margin")
	case spec.Compare.Baseline == spec.Compare.Candidate:
		return errors.New("compare.baseline and compare.candidate are the same, so the metric cannot fail: query one version in each")
	}
	return refuseConditions(spec, "compare is its own judge")
}

func (comparison) probe(m *metric) (model.Probe, error) {
	spec := m.spec.Compare
	probe := model.Probe{Endpoint: spec.Endpoint, Timeout: defaultTimeout}
	for _, field := range [...][2]string{
		{"baseline.requests", spec.Baseline.Requests}, {"baseline.errors", spec.Baseline.Errors},
		{"candidate.requests", spec.Candidate.Requests}, {"candidate.errors", spec.Candidate.Errors},
	} {
		query, err := m.query("compare."+field[0], field[1])
		if err != nil {
			return probe, err
		}
		probe.Queries = append(probe.Queries, query)
	}
	return probe, nil
}

func (comparison) judge(m *metric, reading *model.Reading) v1.Measurement {
	settings, err := compare.SettingsOf(m.spec.Compare)
	var counters v1.Tallies
	fields := [...]*int64{&counters.Baseline.Requests, &counters.Baseline.Errors, &counters.Candidate.Requests, &counters.Candidate.Errors}
	if err != nil || len(reading.Series) != len(fields) {
		return erred("the comparison's settings or counters are incomplete")
	}
	for i, series := range reading.Series {
		var sum float64
		for _, value := range series {
			sum += value
		}
		// A counter of errors often has no series until the first error.
		switch ofRequests := i%2 == 0; {
		case math.IsNaN(sum) || ofRequests && len(series) == 0:
			return v1.Measurement{Verdict: v1.VerdictNoData}
		case sum < 0 || sum > maxCounter || sum != math.Trunc(sum):
			return erred("a query gives something other than a count: query the counters themselves, with no rate or increase")
		}
		*fields[i] = int64(sum)
	}
	m.status.Comparison = settings.Observe(m.status.Comparison, counters)
	return v1.Measurement{Verdict: settings.Verdict(m.status.Comparison)}
}

// describeComparison says in words what a comparison has seen.
func (m *metric) describeComparison() string {
	settings, err := compare.SettingsOf(m.spec.Compare)
	if err != nil {
		return err.Error()
	}
	return settings.Describe(m.status.Comparison)
}
