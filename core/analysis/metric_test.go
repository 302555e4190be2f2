package analysis

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (tr *trial) outcome() string {
	return fmt.Sprintf("%s after %d in %s", tr.Status.Phase, tr.Status.Metrics[0].Taken, tr.elapsed())
}

func TestLimitsEndAMetric(t *testing.T) {
	const every = "interval: 1m, "
	for _, c := range []struct{ fields, script, want, words string }{
		{"", "g", "Successful after 1 in 0s", "1 of 1 measurements passed; the last value was 0"},
		{"", "b", "Failed after 1 in 0s", "1 failed (0 allowed)"},
		{"", "i", "Inconclusive after 1 in 0s", "1 met neither condition (0 allowed)"},
		{"initialDelay: 90s", "g", "Successful after 1 in 1m30s", ""},
		{every + "count: 3", "g", "Successful after 3 in 2m0s", ""},
		{every + "count: 3", "ggb", "Failed after 3 in 2m0s", ""},
		{every + "count: 3, failureLimit: 1", "gbg", "Successful after 3 in 2m0s", "2 of 3"},
		{every + "count: 9, failureLimit: 1", "bgb", "Failed after 3 in 2m0s", ""},
		{every + "count: 3, inconclusiveLimit: 1", "igg", "Successful after 3 in 2m0s", ""},
		{every + "count: 9, inconclusiveLimit: 1", "igi", "Inconclusive after 3 in 2m0s", ""},
		{every + "count: 2, failureLimit: 1, inconclusiveLimit: 1", "bi", "Inconclusive after 2 in 1m0s", "0 of 2"},
		{"", "e", "Error after 5 in 40s", "no answer"},
		{"", "eeeeg", "Successful after 5 in 40s", ""},
		{"consecutiveErrorLimit: 0", "e", "Error after 1 in 0s", ""},
		{every + "count: 2, consecutiveErrorLimit: 1", "eg", "Successful after 4 in 3m0s", "2 of 2"},
		{every + "consecutiveSuccessLimit: 2, failureLimit: 1", "gbgg", "Successful after 4 in 3m0s", ""},
		{every + "consecutiveSuccessLimit: 2, count: 9", "g", "Successful after 2 in 1m0s", ""},
		{every + "consecutiveSuccessLimit: 3", "gegn", "Successful after 5 in 4m0s", ""},
		{every + "count: 2", "n", "Inconclusive after 7 in 5m0s", "no data has come"},
		{every + "count: 2", "Nngg", "Successful after 4 in 3m0s", ""},
		{every + "count: 2, noDataTimeout: 90s", "ne", "Inconclusive after 3 in 1m30s", ""},
		{"interval: 1h, count: 2, noDataTimeout: 1m", "ng", "Successful after 4 in 1h2m1s", ""}, // Stored seconds are rounded up.
		{"onNoData: Pass", "n", "Successful after 1 in 0s", "onNoData is Pass"},
		{"onNoData: Fail", "N", "Failed after 1 in 0s", "onNoData is Fail"},
	} {
		tr := begin(t, Shape{}, templateWith(t, judged+c.fields))
		tr.play(24*time.Hour, scripts(c.script))
		if message := tr.Status.Metrics[0].Message; tr.outcome() != c.want || !strings.Contains(message, c.words) {
			t.Errorf("{%s} on %s: %s (%s), want %s (%s)", c.fields, c.script, tr.outcome(), message, c.want, c.words)
		}
	}
}

func TestARunEndsAsPlanned(t *testing.T) {
	for _, c := range []struct{ fields, script, want string }{
		{"interval: 1m", "g", "Successful after 3 in 2m30s"},
		{"interval: 1m", "ggb", "Failed after 3 in 2m0s"},
		{"interval: 1m", "gne", "Successful after 3 in 2m30s"},
		{"interval: 1m", "n", "Inconclusive after 3 in 2m30s"},
		{"interval: 1m", "e", "Inconclusive after 3 in 2m30s"},
		{"interval: 1m, initialDelay: 5m", "b", "Failed after 1 in 5m0s"},
		{"", "g", "Successful after 1 in 2m30s"},
		{"interval: 1m, count: 5", "g", "Successful after 5 in 4m0s"},
	} {
		tr := begin(t, lasting(150*time.Second), templateWith(t, judged+c.fields))
		if tr.play(time.Hour, scripts(c.script)); tr.outcome() != c.want {
			t.Errorf("{%s} on %s: %s, want %s", c.fields, c.script, tr.outcome(), c.want)
		}
	}
}

func TestMetricsEndARunTogether(t *testing.T) {
	const long = judged + "interval: 1m, count: 5, "
	for name, c := range map[string]struct {
		second, script, want string
	}{
		"one that fails cancels the other":    {judged, "b", "Failed: Cancelled Failed"},
		"one that passes waits for the other": {judged, "g", "Successful: Successful Successful"},
		"a dry run that fails":                {judged + "dryRun: true", "b", "Successful: Successful Failed"},
		"a dry run that errs":                 {judged + "dryRun: true", "e", "Successful: Successful Error"},
		"one with no count lasts as long":     {judged + "interval: 1m", "ggggb", "Failed: Successful Failed"},
		"one with no count needs evidence":    {judged + "interval: 1m", "n", "Inconclusive: Successful Inconclusive"},
	} {
		tr := begin(t, Shape{}, templateWith(t, long, c.second))
		tr.play(time.Hour, scripts("g", c.script))
		if got := fmt.Sprintf("%s: %s %s", tr.Status.Phase, tr.Status.Metrics[0].Phase, tr.Status.Metrics[1].Phase); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAnalysisThatIsNotRequiredIsCancelledAtTheEnd(t *testing.T) {
	tr := begin(t, lasting(90*time.Second), templateWith(t, judged+"interval: 1m, count: 5"))
	tr.Status.Analyses[0].RequiredForCompletion = new(false)
	if tr.play(time.Hour, scripts("g")); tr.outcome() != "Successful after 2 in 1m30s" || tr.Status.Metrics[0].Phase != v1.VerdictCancelled {
		t.Errorf("%s, with the metric %s", tr.outcome(), tr.Status.Metrics[0].Phase)
	}
}

func TestTimeWithoutAControllerPassesNothing(t *testing.T) {
	tr := begin(t, lasting(5*time.Minute), templateWith(t, judged+"interval: 1m"))
	tr.next(scripts("g"))
	tr.Now = tr.Now.Add(time.Hour)
	if tr.play(time.Hour, scripts("b")); tr.Status.Phase != v1.VerdictFailed {
		t.Error(tr.outcome())
	}
}

func TestAReadingCountsOnceAndTenAreKept(t *testing.T) {
	tr := begin(t, Shape{}, templateWith(t, judged+"interval: 1m, count: 20"))
	for range 12 {
		tr.next(scripts("g"))
		tr.advance(tr.Container.Readings...)
	}
	if status := tr.Status.Metrics[0]; status.Successful != 12 || len(status.Measurements) != 10 || tr.Now.Sub(status.Measurements[9].At.Time) > time.Microsecond {
		t.Errorf("%+v", status)
	}
}

func TestDataIsAwaitedLongerWithoutTraffic(t *testing.T) {
	tr := begin(t, Shape{}, templateWith(t, judged+"interval: 1m, count: 2"))
	tr.Traffic = false
	if tr.play(time.Hour, scripts("n")); tr.outcome() != "Inconclusive after 12 in 10m0s" {
		t.Errorf("in a step: %s", tr.outcome())
	}

	tr = begin(t, Shape{Background: true}, templateWith(t, judged+"interval: 10m, count: 2"))
	tr.Traffic = false
	if tr.play(2*time.Hour, scripts("n")); tr.Status.Phase != v1.VerdictRunning {
		t.Errorf("while steps remain: %s", tr.outcome())
	}
	tr.Until = &metav1.Time{Time: tr.Now}
	if tr.play(time.Hour, scripts("n")); tr.Status.Phase != v1.VerdictInconclusive {
		t.Errorf("after the steps: %s", tr.outcome())
	}
}

func TestAWithdrawnEndpointIsAnError(t *testing.T) {
	tr := begin(t, Shape{}, templateWith(t, judged))
	clear(tr.Container.Options.Endpoints)
	if tr.play(time.Hour, nil); tr.outcome() != "Error after 5 in 40s" || !strings.Contains(tr.message, "--analysis-endpoints") {
		t.Errorf("%s: %s", tr.outcome(), tr.message)
	}
}

// counters rise by a thousand requests a side with each reading.
func counters(baselineErrors, candidateErrors float64) func(model.ProbeID) model.Reading {
	return func(id model.ProbeID) model.Reading {
		n := float64(id.Taken)
		return model.Reading{Series: [][]float64{{1000 * n}, {baselineErrors * n}, {1000 * n}, {candidateErrors * n}}}
	}
}

func TestAComparisonEndsWhenItIsShown(t *testing.T) {
	fixed := func(series ...[]float64) func(model.ProbeID) model.Reading {
		return func(model.ProbeID) model.Reading { return model.Reading{Series: series} }
	}
	for name, c := range map[string]struct {
		answer func(model.ProbeID) model.Reading
		want   v1.Verdict
	}{
		"worse":                  {counters(10, 100), v1.VerdictFailed},
		"equal":                  {counters(50, 50), v1.VerdictSuccessful},
		"counters stand still":   {fixed([]float64{9}, nil, []float64{9}, nil), v1.VerdictInconclusive},
		"no requests":            {fixed([]float64{9}, nil, nil, nil), v1.VerdictInconclusive},
		"a rate for the counter": {fixed([]float64{0.5}, nil, []float64{9}, nil), v1.VerdictError},
	} {
		tr := begin(t, Shape{}, templateWith(t, compared))
		if tr.play(31*time.Minute, c.answer); tr.Status.Phase != c.want {
			t.Errorf("%s: %s (%s), want %s", name, tr.outcome(), tr.message, c.want)
		}
	}
}

func TestAComparisonInTheBackgroundWatchesUntilTheStepsEnd(t *testing.T) {
	tr := begin(t, Shape{Background: true}, templateWith(t, compared+"interval: 1m, count: 120"))
	if tr.play(20*time.Minute, counters(50, 50)); tr.Status.Metrics[0].Phase != v1.VerdictRunning || tr.Status.Metrics[0].Successful == 0 {
		t.Fatalf("%+v", tr.Status.Metrics[0])
	}
	tr.Until = &metav1.Time{Time: tr.Now}
	if tr.play(time.Minute, counters(50, 50)); tr.Status.Phase != v1.VerdictSuccessful {
		t.Error(tr.outcome())
	}
}

func TestEveryMetricEndsAndPassesOnlyOnEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := func(name string) int32 { return rapid.Int32Range(0, 3).Draw(t, name) }
		spec := templateWith(t, `web: {endpoint: main}, interval: 1m, noDataTimeout: 150s`)
		m := &spec.Metrics[0]
		m.Count, m.FailureLimit, m.ConsecutiveSuccessLimit, m.ConsecutiveErrorLimit = 2*small("count"), small("failures"), small("streak"), new(small("errors"))
		if rapid.Bool().Draw(t, "has conditions") {
			m.Web.JSONPath, m.SuccessCondition, m.FailureCondition, m.InconclusiveLimit = "x", "result < 1", "result > 9", small("inconclusives")
		}
		var shape Shape
		if m.Count > 0 && m.Count <= m.FailureLimit {
			m.Count += m.FailureLimit
		} else if m.Count+m.ConsecutiveSuccessLimit == 0 || rapid.Bool().Draw(t, "timed") {
			shape = lasting(4 * time.Minute)
		}
		script := rapid.StringMatching(`[ggbiennN]{1,6}`).Draw(t, "script")
		tr := begin(t, shape, spec)
		tr.Traffic = rapid.Bool().Draw(t, "traffic")

		var good, bad, neither, errors, mostErrors int32
		tr.play(3*time.Hour, func(id model.ProbeID) model.Reading {
			reading := scripts(script)(id)
			if reading.Error != "" {
				errors++
				mostErrors = max(mostErrors, errors)
				return reading
			}
			errors, reading.Status = 0, 503
			for _, value := range reading.Series[0] {
				reading.Values = append(reading.Values, value)
			}
			switch letter := script[int(id.Taken)%len(script)]; {
			case letter == 'g':
				good, reading.Status = good+1, 200
			case letter == 'b' || m.Web.JSONPath == "":
				bad++
			case letter == 'i':
				neither++
			}
			return reading
		})
		within := bad <= m.FailureLimit && neither <= m.InconclusiveLimit && mostErrors <= *m.ConsecutiveErrorLimit
		phase := tr.Status.Phase
		if !phase.Final() || (phase == v1.VerdictSuccessful) && (good == 0 || !within) || (phase == v1.VerdictFailed) != (bad > m.FailureLimit) {
			t.Fatalf("%s with %d good, %d bad, %d neither and %d errors in a row", tr.outcome(), good, bad, neither, mostErrors)
		}
	})
}
