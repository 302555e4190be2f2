package behaviour_test

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestOnlyAPassingReadingThatEndsNothingCanWait(t *testing.T) {
	rate := func(value float64) model.Reading { return model.Reading{Results: [][]any{{value}}} }
	for name, tc := range map[string]struct {
		metric  string
		reading model.Reading
		// late is the time from the reading to the plan.
		late, want time.Duration
	}{
		"a pass": {metric: errorMetric, reading: rate(goodRate), want: 45 * time.Second},
		"a pass that has waited": {
			metric:  errorMetric,
			reading: rate(goodRate),
			late:    30 * time.Second,
			want:    45 * time.Second,
		},
		"a pass that ends the metric": {metric: errorMetric + ", count: 2", reading: rate(goodRate)},
		"a failure that is allowed":   {metric: errorMetric + ", failureLimit: 1", reading: rate(badRate)},
		"a failure":                   {metric: errorMetric, reading: rate(badRate)},
		"neither":                     {metric: errorMetric + ", inconclusiveLimit: 1", reading: rate(unclearRate)},
		"an error":                    {metric: errorMetric, reading: model.Reading{Error: "refused"}},
		"no data":                     {metric: errorMetric, reading: model.Reading{Results: [][]any{nil}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t).withTemplates()
			f.putTemplate("judged", tc.metric)
			f.tryOut(`duration: 1h, analysis: [{template: judged}]`)
			f.wantRunning("try")

			e, at := f.experiment("try"), f.Now.Add(time.Minute)
			c := f.Container(e)
			tc.reading.ID, tc.reading.At = model.MeasurementID{Experiment: e.UID, Taken: 1}, at
			c.Readings = []model.Reading{tc.reading}
			if !core.Plan(c, at).Preliminary {
				t.Fatal("the reading is not recorded")
			}
			var got time.Duration
			if by := core.Plan(c, at.Add(tc.late)).PostponableUntil; !by.IsZero() {
				got = by.Sub(at)
			}
			wantEqual(t, "the time that it can wait", got, tc.want)
		})
	}
}
