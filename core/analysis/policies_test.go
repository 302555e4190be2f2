package analysis

import (
	"slices"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheFirstPolicyThatAppliesDecides(t *testing.T) {
	const (
		running, good, bad = v1.VerdictRunning, v1.VerdictSuccessful, v1.VerdictFailed
		unclear, broken    = v1.VerdictInconclusive, v1.VerdictError
		noData             = v1.VerdictNoData
	)
	for name, c := range map[string]struct {
		count int32
		// measured holds the verdicts of the measurements so far.
		measured []v1.Verdict
		evidence evidence
		want     v1.Verdict
	}{
		"short of the count":                 {count: 2, measured: []v1.Verdict{good}, want: running},
		"at the count":                       {count: 2, measured: []v1.Verdict{good, good}, want: good},
		"a failure outweighs the count":      {count: 2, measured: []v1.Verdict{good, bad}, want: bad},
		"so does an unclear result":          {count: 2, measured: []v1.Verdict{good, unclear}, want: unclear},
		"errors and no data are not counted": {count: 2, measured: []v1.Verdict{broken, noData, good}, want: running},
		"four errors in a row":               {measured: slices.Repeat([]v1.Verdict{broken}, 4), want: running},
		"five errors in a row":               {measured: slices.Repeat([]v1.Verdict{broken}, 5), want: broken},
		"no data yet":                        {measured: []v1.Verdict{noData}, want: running},
		"no data in time": {
			measured: []v1.Verdict{noData}, evidence: evidence{noDataTimedOut: true}, want: unclear,
		},
		"an error does not end the wait for data": {
			measured: []v1.Verdict{noData, broken}, evidence: evidence{noDataTimedOut: true}, want: running,
		},
		"cumulative and undecided": {
			measured: []v1.Verdict{running, running}, evidence: evidence{cumulative: true}, want: running,
		},
		"cumulative and undecided at the count": {
			count: 2, measured: []v1.Verdict{running, running}, evidence: evidence{cumulative: true}, want: unclear,
		},
		"cumulative and shown": {
			measured: []v1.Verdict{running, good}, evidence: evidence{cumulative: true}, want: good,
		},
		"cumulative and shown, with steps to go": {
			measured: []v1.Verdict{good}, evidence: evidence{cumulative: true, stepsRemain: true}, want: running,
		},
	} {
		var status v1.MetricStatus
		for _, verdict := range c.measured {
			status = record(status, v1.Measurement{Verdict: verdict})
		}
		e := c.evidence
		e.spec = &v1.AnalysisMetric{Count: c.count}
		e.status = &status
		e.last = lastMeasurement(&status)
		if got := decide(&e); got.phase != c.want {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}
