package analysis

import (
	"time"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultNoDataTimeout = 5 * time.Minute
	// retryPause stands in for the interval of a metric that has none, after an error or no data.
	retryPause = 10 * time.Second
)

// due returns when a metric's next measurement is to begin.
func (r *Run) due(m *Metric) time.Time {
	switch {
	case m.Status.Taken == 0:
		return r.Status.StartedAt.Add(durationOr(m.Spec.InitialDelay, 0))
	case throttled(&m.Status):
		return r.retryDue(m)
	}
	return r.dueAfter(m, lastMeasurement(&m.Status))
}

// dueAfter returns when the measurement is due that follows one which was made.
func (r *Run) dueAfter(m *Metric, last v1.Measurement) time.Time {
	return r.withinWait(m, last.At.Time, durationOr(m.Spec.Interval, retryPause))
}

// withinWait returns the end of a pause after the last measurement. That is early
// if the wait for data is over sooner, since the wait ends with a last measurement.
func (r *Run) withinWait(m *Metric, last time.Time, pause time.Duration) time.Time {
	next := last.Add(pause)
	deadline, waiting := r.noDataDeadline(m)
	if waiting && deadline.After(last) && deadline.Before(next) {
		return deadline
	}
	return next
}

// noDataDeadline returns when a metric's wait for data is over, if it is waiting.
// Without traffic no data is expected, but even that wait has an end.
func (r *Run) noDataDeadline(m *Metric) (deadline time.Time, waiting bool) {
	if m.Status.NoDataSince == nil {
		return time.Time{}, false
	}
	timeout := durationOr(m.Spec.NoDataTimeout, defaultNoDataTimeout)
	if r.NoTraffic {
		timeout = max(timeout, r.NoTrafficTimeout)
	}
	return model.EndOfSecond(m.Status.NoDataSince.Time).Add(timeout), true
}

// stepsRemain reports whether the run is in the background of a release that has not come to the end of its steps.
func (r *Run) stepsRemain() bool { return r.Lifetime.Background && r.Until == nil }

// expectsData is false while a later step may yet bring the candidate its first traffic.
func (r *Run) expectsData() bool { return !r.NoTraffic || !r.stepsRemain() }

// reachedPlannedEnd reports whether the run has lasted for as long as it was to, and waits for no metric.
func (r *Run) reachedPlannedEnd(metrics []runMetric) bool {
	if !r.Lifetime.Ends(r.Status.Analyses) || r.stepsRemain() {
		return false
	}
	end := r.Status.StartedAt.Add(durationOr(r.Lifetime.Duration, 0))
	if r.Until != nil {
		end = model.Later(end, r.Until.Time)
	}
	if !r.Clock.Passed(end) {
		return false
	}
	lastAwaited := end
	for i := range metrics {
		if m := &metrics[i]; r.Lifetime.awaits(m.ref, m.Spec) {
			lastAwaited = model.Later(lastAwaited, lastMeasurement(&m.Status).At.Time)
		}
	}
	for i := range metrics {
		if r.waitsFor(&metrics[i], end, lastAwaited) {
			return false
		}
	}
	return true
}

// waitsFor reports whether a metric holds up a run whose end has come. A measurement that was due before the end is
// still made, so that time without a controller passes nothing. Nor does a rate limit: what it has put off is made
// for any metric, also if it fell due only while the run went on for the metrics that it awaits.
func (r *Run) waitsFor(m *runMetric, end, lastAwaited time.Time) bool {
	switch {
	case m.Status.Phase.Final():
		return false
	case r.Lifetime.awaits(m.ref, m.Spec):
		return true
	case throttled(&m.Status):
		return r.dueBy(&m.Metric, lastAwaited)
	default:
		return m.lastsToTheEnd() && r.dueBy(&m.Metric, end)
	}
}

// dueBy reports whether a metric has yet to make its first measurement, or one that was due by some time.
func (r *Run) dueBy(m *Metric, by time.Time) bool {
	past := made(&m.Status)
	return len(past) == 0 || !r.dueAfter(m, past[len(past)-1]).After(by)
}

// lastsToTheEnd reports whether a metric is running and has no count, so that the end of the run concludes it.
func (m *runMetric) lastsToTheEnd() bool { return m.Spec.Count == 0 && !m.Status.Phase.Final() }

// RecordBy returns when a change of status has to be stored so that no measurement is late. It is zero unless
// the change only adds passing measurements that end nothing: those can be lost, and taken again.
func RecordBy(was, next *v1.ExperimentStatus) time.Time {
	if was.Phase != v1.VerdictRunning || next.Phase != v1.VerdictRunning || len(was.Metrics) != len(next.Metrics) {
		return time.Time{}
	}
	var earliest time.Time
	position := 0
	for _, spec := range frozenMetrics(next) {
		if position == len(next.Metrics) {
			break
		}
		before, after := &was.Metrics[position], &next.Metrics[position]
		position++
		if after.Phase != before.Phase {
			return time.Time{}
		}
		if after.Taken == before.Taken {
			continue
		}
		last := lastMeasurement(after)
		if last.Verdict != v1.VerdictSuccessful || spec.Interval == nil {
			return time.Time{}
		}
		// The last quarter of the interval is left for the write, which the next request has to follow.
		earliest = model.Sooner(earliest, last.At.Add(spec.Interval.Duration/4*3))
	}
	return earliest
}
