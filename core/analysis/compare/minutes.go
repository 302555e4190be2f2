package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// longestWindow keeps a window short enough for Datadog's buckets to be no longer than a minute.
	longestWindow = time.Hour
	// countTolerance is for the counts that Datadog computes from a rate.
	countTolerance = 0.01
)

// minutes is the window of a comparison on Datadog, which has counts for a time and no running totals.
//
// The test is valid only if no request counts twice. So a window begins where the stored one has ended, and its own
// end is stored in the same write as its counts: a reading that is lost, or fails, leaves both as they were. Where a
// window lies never depends on the counts. With a delay of a minute:
//
//	look at    asks for           counts    until becomes
//	12:00:20   [11:58, 11:59)     no        12:01
//	12:01:20   [11:59, 12:00)     no        12:01
//	12:03:20   [12:01, 12:02)     yes       12:02
//	12:06:50   [12:02, 12:05)     yes       12:05
type minutes struct {
	// until is zero before the first look.
	until time.Time
	delay time.Duration
}

func minutesOf(m *analysis.Metric) (minutes, error) {
	delay, err := ddscalar.Delay("compare.datadog.delay", m.Spec.Compare.Datadog.Delay, ddscalar.DefaultDelay)
	window := minutes{delay: delay}
	if state := m.Status.Comparison; state != nil && state.Until != nil {
		window.until = state.Until.Time
	}
	return window, err
}

// end returns that of the newest minute that is complete at a moment, and whether that minute is yet to be counted.
func (w minutes) end(at time.Time) (end time.Time, fresh bool) {
	end = at.Add(-w.delay).Truncate(time.Minute)
	return end, !w.until.IsZero() && end.After(w.until)
}

// Bounds returns the complete minutes that are yet to be counted. If there are
// none it returns the newest complete one, so that a bad key or query shows at once.
func (w minutes) Bounds(at time.Time) (from, to time.Time) {
	to, fresh := w.end(at)
	if !fresh {
		return to.Add(-time.Minute), to
	}
	return model.Later(w.until, to.Add(-longestWindow)), to
}

// askMinutes returns the call for a count of Datadog.
func askMinutes(m *analysis.Metric, field, text string) (model.Call, error) {
	window, err := minutesOf(m)
	if err != nil {
		return nil, err
	}
	query, err := ddscalar.ExpandQuery(field, text, m.Placeholders)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(query, ".as_count()") {
		return nil, fmt.Errorf("%s: it may give a rate or a mean: end it with .as_count()", field)
	}
	return ddscalar.Call{Queries: []v1.DatadogSeries{{Name: "a", Query: query, Aggregator: "sum"}}, Window: window}, nil
}

// judgeMinutes adds the counts of a window to the evidence, if they are new.
func judgeMinutes(m *analysis.Metric, settings Settings, results [][]any) analysis.Observation {
	window, err := minutesOf(m)
	if err != nil {
		return analysis.NotMeasured(err.Error())
	}
	batch, err := talliesOf(results, countTolerance)
	noData := errors.Is(err, errNoData)
	if err != nil && !noData {
		return analysis.NotMeasured(err.Error() + ": query the sum of a count that is not sampled")
	}

	state := settings.resume(m.Status.Comparison)
	until, fresh := window.end(m.Began)
	switch {
	case window.until.IsZero():
		until, noData = m.Began.Truncate(time.Minute).Add(time.Minute), false
	case !fresh:
		until, noData = window.until, lackedData(&m.Status)
	case !noData:
		state = settings.Add(state, batch)
	}
	state.Until = new(metav1.NewTime(until))
	if noData {
		return observed(m, state, v1.VerdictNoData)
	}
	return observed(m, state, settings.Verdict(state))
}

// lackedData reports whether the last look that was answered found no data.
// A look that has no new minute says the same, so that it does not end the wait for data.
func lackedData(status *v1.MetricStatus) bool {
	for _, measurement := range slices.Backward(status.Measurements) {
		if measurement.Verdict != v1.VerdictError && measurement.Verdict != v1.VerdictThrottled {
			return measurement.Verdict == v1.VerdictNoData
		}
	}
	return false
}
