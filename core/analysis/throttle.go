package analysis

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A rate limit says nothing about the candidate, so a throttled measurement counts for no limit and is still owed.
// It starts the wait for data, whatever onNoData says. That wait is in the status, so no restart prolongs it.

const (
	// The pause after a throttled measurement grows with the time waited, within these bounds.
	leastThrottledPause, mostThrottledPause = time.Second, time.Minute

	throttledTooLongMessage = "the endpoint is throttling, and has not let it be measured within noDataTimeout: " +
		"raise that or the endpoint's quota, or measure less often"
)

// putOff returns the measurement for a reading that was throttled.
func putOff(reading *model.Reading) v1.Measurement {
	measurement := v1.Measurement{
		Verdict: v1.VerdictThrottled,
		Message: "the endpoint is throttling, so the measurement is put off: " + reading.Error,
	}
	if !reading.RetryAt.IsZero() {
		measurement.RetryAt = new(metav1.NewMicroTime(reading.RetryAt.Truncate(time.Microsecond)))
	}
	return measurement
}

// throttled reports whether a metric's last measurement was put off.
func throttled(status *v1.MetricStatus) bool {
	return lastMeasurement(status).Verdict == v1.VerdictThrottled
}

// made returns a metric's measurements without the last, if that was put off. No other can have been.
func made(status *v1.MetricStatus) []v1.Measurement {
	if throttled(status) {
		return status.Measurements[:len(status.Measurements)-1]
	}
	return status.Measurements
}

// retryDue returns when a throttled measurement is to be taken again, which is never before the endpoint has said.
func (r *Run) retryDue(m *Metric) time.Time {
	last := lastMeasurement(&m.Status)
	pause := durationOr(m.Spec.Interval, retryPause)
	if since := m.Status.NoDataSince; since != nil {
		least := min(pause, retryPause)
		if last.RetryAt != nil {
			least = 0
		}
		pause = min(max(last.At.Sub(since.Time)/4, least), mostThrottledPause)
	}
	next := r.withinWait(m, last.At.Time, max(pause, leastThrottledPause))
	if last.RetryAt != nil {
		return model.Later(next, last.RetryAt.Time)
	}
	return next
}

// shutOut reports whether a metric's wait is over while its endpoint may not be asked.
// Only then does a wait end by the clock, as no last measurement can end it.
func (r *Run) shutOut(m *Metric) bool {
	deadline, waiting := r.noDataDeadline(m)
	retryAt := lastMeasurement(&m.Status).RetryAt
	return waiting && retryAt != nil && retryAt.After(deadline) && r.Clock.Passed(deadline)
}

// Throttling says which running metric waits for an endpoint that is throttling. It is empty if none does.
func Throttling(status *v1.ExperimentStatus) string {
	at := slices.IndexFunc(status.Metrics, func(m v1.MetricStatus) bool { return !m.Phase.Final() && throttled(&m) })
	if at < 0 {
		return ""
	}
	m := &status.Metrics[at]
	return fmt.Sprintf("the endpoint of metric %s of %s is throttling", m.Name, m.Template)
}
