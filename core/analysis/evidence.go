package analysis

import (
	"fmt"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// evidence is all that a metric's phase is decided from.
type evidence struct {
	spec   *v1.AnalysisMetric
	status *v1.MetricStatus
	last   v1.Measurement
	// summary says in words what the measurements show.
	summary string
	// noDataTimedOut means that the last measurement began when the wait for data was over.
	noDataTimedOut bool
	// cumulative means that the provider is Cumulative.
	cumulative bool
	// stepsRemain means that the run is in the background of a release with steps to go.
	stepsRemain bool
}

// evidence gathers what the policies look at.
func (r *Run) evidence(m runMetric) *evidence {
	e := &evidence{spec: m.Spec, status: &m.Status, last: lastMeasurement(&m.Status), stepsRemain: r.stepsRemain()}

	deadline, waiting := r.noDataDeadline(&m.Metric)
	e.noDataTimedOut = waiting && !e.last.At.Time.Before(deadline)

	cumulative, isCumulative := m.provider.(Cumulative)
	e.cumulative = isCumulative
	// A message on the last measurement tells of trouble, which a provider's summary would hide.
	if isCumulative && e.last.Message == "" {
		e.summary = cumulative.Summary(&m.Metric)
	}
	if e.summary == "" {
		e.summary = summarize(m.Spec, &m.Status)
	}
	return e
}

// summarize sets the counts of a metric's measurements against its limits.
func summarize(spec *v1.AnalysisMetric, status *v1.MetricStatus) string {
	text := fmt.Sprintf("%d of %d measurements passed", status.Successful, judgedCount(status))
	if status.Failed > 0 {
		text += fmt.Sprintf(", %d failed (%d allowed)", status.Failed, spec.FailureLimit)
	}
	if status.Inconclusive > 0 {
		text += fmt.Sprintf(", %d met neither condition (%d allowed)", status.Inconclusive, spec.InconclusiveLimit)
	}
	last := lastMeasurement(status)
	switch {
	case last.Message != "":
		text += "; " + last.Message
	case last.Value != "":
		text += "; the last value was " + last.Value
	}
	return text
}
