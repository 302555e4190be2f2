package analysis

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const defaultConsecutiveErrorLimit = 4

// decision is a metric's phase, with the message that explains it.
type decision struct {
	phase   v1.Verdict
	message string
}

func (d decision) applyTo(status v1.MetricStatus) v1.MetricStatus {
	status.Phase = d.phase
	status.Message = d.message
	return status
}

// A policy is one reason for a metric to have a phase. Its decision counts only if it applies.
type policy func(e *evidence) (d decision, applies bool)

// decide returns a metric's phase after a measurement. The first policy that applies gives it.
func decide(e *evidence) decision {
	policies := [...]policy{
		// A measurement that says nothing about the candidate can neither pass nor fail it.
		throttledTooLong,
		waitingForEndpoint,
		tooManyErrors,
		retryingAfterError,
		noDataInTime,
		waitingForData,
		// A limit that is exceeded outweighs a count that is reached by the same measurement.
		tooManyFailures,
		tooManyInconclusive,
		shownToBeGood,
		enoughMeasurements,
	}
	for _, policy := range policies {
		if d, applies := policy(e); applies {
			return d
		}
	}
	return decision{v1.VerdictRunning, e.summary}
}

func throttledTooLong(e *evidence) (decision, bool) {
	return decision{v1.VerdictInconclusive, throttledTooLongMessage}, throttled(e.status) && e.noDataTimedOut
}

func waitingForEndpoint(e *evidence) (decision, bool) {
	return decision{v1.VerdictRunning, e.last.Message}, throttled(e.status)
}

func tooManyErrors(e *evidence) (decision, bool) {
	errors := e.status.ConsecutiveErrors
	message := fmt.Sprintf("%d in a row of its measurements could not be made: %s", errors, e.last.Message)
	limit := ptr.Deref(e.spec.ConsecutiveErrorLimit, defaultConsecutiveErrorLimit)
	return decision{v1.VerdictError, message}, errors > limit
}

func retryingAfterError(e *evidence) (decision, bool) {
	return decision{v1.VerdictRunning, e.last.Message}, e.last.Verdict == v1.VerdictError
}

func noDataInTime(e *evidence) (decision, bool) {
	const message = "no data has come: check the query, and that requests reach the candidate"
	return decision{v1.VerdictInconclusive, message}, e.noDataTimedOut
}

func waitingForData(e *evidence) (decision, bool) {
	return decision{v1.VerdictRunning, "waiting for data"}, e.last.Verdict == v1.VerdictNoData
}

func tooManyFailures(e *evidence) (decision, bool) {
	return decision{v1.VerdictFailed, e.summary}, e.status.Failed > e.spec.FailureLimit
}

func tooManyInconclusive(e *evidence) (decision, bool) {
	exceeded := e.status.Inconclusive > e.spec.InconclusiveLimit
	return decision{v1.VerdictInconclusive, e.summary}, exceeded && !e.cumulative
}

// shownToBeGood passes a cumulative metric on its first success. In the background
// the metric goes on looking while there are steps, as their traffic may show more.
func shownToBeGood(e *evidence) (decision, bool) {
	shown := e.cumulative && e.last.Verdict == v1.VerdictSuccessful
	return decision{v1.VerdictSuccessful, e.summary}, shown && !e.stepsRemain
}

func enoughMeasurements(e *evidence) (decision, bool) {
	streak, count := e.spec.ConsecutiveSuccessLimit, e.spec.Count
	reachedStreak := streak > 0 && e.status.ConsecutiveSuccesses >= streak
	reachedCount := count > 0 && judgedCount(e.status) >= count
	return e.concluded(), reachedStreak || reachedCount
}

// concluded returns the phase at the planned end of a metric that has exceeded no limit.
// Passing takes at least one success: the mere absence of failures is no evidence.
func (e *evidence) concluded() decision {
	switch {
	case e.status.Successful > 0:
		return decision{v1.VerdictSuccessful, e.summary}
	case judgedCount(e.status) == 0:
		reason := cmp.Or(e.last.Message, "there was no data")
		return decision{v1.VerdictInconclusive, "it ended with nothing measured: " + reason}
	}
	return decision{v1.VerdictInconclusive, e.summary}
}
