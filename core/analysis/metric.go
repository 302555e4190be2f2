package analysis

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keptMeasurements     = 10
	defaultErrorLimit    = 4
	defaultNoDataTimeout = 5 * time.Minute
	// retryPause stands in for the interval of a metric that has none, after an error or no data.
	retryPause = 10 * time.Second
)

// metric is one metric of a run.
type metric struct {
	*Run
	position int32
	ref      *v1.AnalysisRef
	spec     *v1.AnalysisMetric
	status   *v1.MetricStatus
	scope    scope
}

func (m *metric) id() model.ProbeID {
	return model.ProbeID{Experiment: m.Experiment.UID, Metric: m.position, Taken: m.status.Taken}
}

// last returns the zero value before the first measurement.
func (m *metric) last() v1.Measurement {
	if all := m.status.Measurements; len(all) > 0 {
		return all[len(all)-1]
	}
	return v1.Measurement{}
}

// due is when the next measurement is to begin. A wait for data ends with a last look, never by the clock alone.
func (m *metric) due() time.Time {
	if m.status.Taken == 0 {
		return m.Status.StartedAt.Add(durationOr(m.spec.InitialDelay, 0))
	}
	last := m.last().At.Time
	next := last.Add(durationOr(m.spec.Interval, retryPause))
	if end, waits := m.noDataEnd(); waits && end.After(last) && end.Before(next) {
		return end
	}
	return next
}

// noDataEnd is when the wait for data is over. With no traffic none is expected, but even that wait has an end.
func (m *metric) noDataEnd() (time.Time, bool) {
	if m.status.NoDataSince == nil {
		return time.Time{}, false
	}
	timeout := durationOr(m.spec.NoDataTimeout, defaultNoDataTimeout)
	if !m.Traffic {
		timeout = max(timeout, m.Patience)
	}
	return model.EndOfSecond(m.status.NoDataSince.Time).Add(timeout), true
}

func (m *metric) advance() {
	if !m.mayExpectData() {
		m.status.NoDataSince = nil
	}
	if measurement, made := providerOf(m.spec).answer(m); made {
		m.record(measurement)
		m.status.Phase, m.status.Message = m.judge()
	}
}

// mayExpectData is false while a later step may yet bring the candidate its first traffic.
func (m *metric) mayExpectData() bool { return m.Traffic || !m.Background || m.Until != nil }

func (m *metric) record(measurement v1.Measurement) {
	status := m.status
	if measurement.Verdict == v1.VerdictNoData {
		if counted, counts := map[v1.OnNoData]v1.Verdict{v1.OnNoDataPass: v1.VerdictSuccessful, v1.OnNoDataFail: v1.VerdictFailed}[m.spec.OnNoData]; counts {
			measurement.Verdict, measurement.Message = counted, "there is no data, and onNoData is "+string(m.spec.OnNoData)
		}
	}
	measurement.Message = change.Plain(measurement.Message)
	status.Taken++
	status.Measurements = append(status.Measurements[max(len(status.Measurements)-keptMeasurements+1, 0):], measurement)

	errors, successes, noDataSince := status.ConsecutiveErrors, status.ConsecutiveSuccesses, status.NoDataSince
	status.ConsecutiveErrors, status.ConsecutiveSuccesses, status.NoDataSince = 0, 0, nil
	switch measurement.Verdict {
	case v1.VerdictSuccessful:
		status.Successful, status.ConsecutiveSuccesses = status.Successful+1, successes+1
	case v1.VerdictFailed:
		status.Failed++
	case v1.VerdictError:
		// An error breaks no streak, or an endpoint that fails every other time would keep a metric from ever ending.
		status.ConsecutiveErrors, status.ConsecutiveSuccesses, status.NoDataSince = errors+1, successes, noDataSince
	case v1.VerdictNoData:
		if status.ConsecutiveSuccesses = successes; m.mayExpectData() {
			status.NoDataSince = cmp.Or(noDataSince, m.Clock.Stored())
		}
	default:
		status.Inconclusive++
	}
}

// judge gives the metric's phase after a measurement.
func (m *metric) judge() (v1.Verdict, string) {
	spec, status, last := m.spec, m.status, m.last()
	switch end, waits := m.noDataEnd(); {
	case status.ConsecutiveErrors > ptr.Deref(spec.ConsecutiveErrorLimit, defaultErrorLimit):
		return v1.VerdictError, fmt.Sprintf("%d in a row of its measurements could not be made: %s", status.ConsecutiveErrors, last.Message)
	case last.Verdict == v1.VerdictError:
		return v1.VerdictRunning, last.Message
	case waits && !last.At.Time.Before(end):
		return v1.VerdictInconclusive, "no data has come: check the query, and that requests reach the candidate"
	case last.Verdict == v1.VerdictNoData:
		return v1.VerdictRunning, "waiting for data"
	case status.Failed > spec.FailureLimit:
		return v1.VerdictFailed, m.summary()
	case spec.Compare != nil && last.Verdict == v1.VerdictSuccessful && (!m.Background || m.Until != nil):
		// In the background it goes on looking while there are steps, as their traffic may show more.
		return v1.VerdictSuccessful, m.summary()
	case spec.Compare == nil && status.Inconclusive > spec.InconclusiveLimit:
		return v1.VerdictInconclusive, m.summary()
	case spec.ConsecutiveSuccessLimit > 0 && status.ConsecutiveSuccesses >= spec.ConsecutiveSuccessLimit, spec.Count > 0 && m.counted() >= spec.Count:
		return m.conclude()
	}
	return v1.VerdictRunning, m.summary()
}

func (m *metric) counted() int32 {
	return m.status.Successful + m.status.Failed + m.status.Inconclusive
}

// conclude gives the phase at the planned end of a metric that has tripped no limit.
func (m *metric) conclude() (v1.Verdict, string) {
	switch {
	case m.status.Successful > 0:
		return v1.VerdictSuccessful, m.summary()
	case m.counted() == 0:
		return v1.VerdictInconclusive, "it ended with nothing measured: " + cmp.Or(m.last().Message, "there was no data")
	}
	return v1.VerdictInconclusive, m.summary()
}

func (m *metric) summary() string {
	status, last := m.status, m.last()
	if status.Comparison != nil && last.Message == "" {
		return m.describeComparison()
	}
	text := fmt.Sprintf("%d of %d measurements passed", status.Successful, m.counted())
	if status.Failed > 0 {
		text += fmt.Sprintf(", %d failed (%d allowed)", status.Failed, m.spec.FailureLimit)
	}
	if status.Inconclusive > 0 {
		text += fmt.Sprintf(", %d met neither condition (%d allowed)", status.Inconclusive, m.spec.InconclusiveLimit)
	}
	switch {
	case last.Message != "":
		text += "; " + last.Message
	case last.Value != "":
		text += "; the last value was " + last.Value
	}
	return text
}
