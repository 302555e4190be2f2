package analysis

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// keptMeasurements is how many of its latest measurements a metric's status holds.
const keptMeasurements = 10

// applyOnNoData returns a measurement as it counts: one without data may be set to pass or to fail.
func applyOnNoData(measurement v1.Measurement, onNoData v1.OnNoData) v1.Measurement {
	if measurement.Verdict != v1.VerdictNoData {
		return measurement
	}
	switch onNoData {
	case v1.OnNoDataPass:
		measurement.Verdict = v1.VerdictSuccessful
	case v1.OnNoDataFail:
		measurement.Verdict = v1.VerdictFailed
	default:
		return measurement
	}
	measurement.Message = "there is no data, and onNoData is " + string(onNoData)
	return measurement
}

// record returns a metric's status with one more measurement counted.
//
// An error or a lack of data says nothing about the candidate, and so ends neither a streak of successes nor the
// wait for data. Otherwise an endpoint that fails every other time would keep a metric from ever ending.
// A throttled measurement does not end a row of errors either, and is kept only until the next takes its place.
func record(status v1.MetricStatus, measurement v1.Measurement) v1.MetricStatus {
	measurement.Message = change.Plain(measurement.Message)
	past := made(&status)
	dropped := max(len(past)+1-keptMeasurements, 0)
	status.Measurements = slices.Concat(past[dropped:], []v1.Measurement{measurement})
	status.Taken++

	if measurement.Verdict == v1.VerdictThrottled {
		return status
	}
	if measurement.Verdict == v1.VerdictError {
		status.ConsecutiveErrors++
		return status
	}
	status.ConsecutiveErrors = 0
	if measurement.Verdict == v1.VerdictNoData {
		return status
	}

	status.NoDataSince = nil
	switch measurement.Verdict {
	case v1.VerdictSuccessful:
		status.Successful++
		status.ConsecutiveSuccesses++
	case v1.VerdictFailed:
		status.Failed++
		status.ConsecutiveSuccesses = 0
	default:
		status.Inconclusive++
		status.ConsecutiveSuccesses = 0
	}
	return status
}

// lastMeasurement returns the zero value before the first measurement.
func lastMeasurement(status *v1.MetricStatus) v1.Measurement {
	if len(status.Measurements) == 0 {
		return v1.Measurement{}
	}
	return status.Measurements[len(status.Measurements)-1]
}

// judgedCount returns how many measurements count towards spec.count: those that had data and no error.
func judgedCount(status *v1.MetricStatus) int32 {
	return status.Successful + status.Failed + status.Inconclusive
}
