package analysis_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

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
		// Stored seconds are rounded up.
		{"interval: 1h, count: 2, noDataTimeout: 1m", "ng", "Successful after 4 in 1h2m1s", ""},
		{"onNoData: Pass", "n", "Successful after 1 in 0s", "onNoData is Pass"},
		{"onNoData: Fail", "N", "Failed after 1 in 0s", "onNoData is Fail"},
	} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged+c.fields))
		p.play(24*time.Hour, scripts(c.script))
		message := p.Status.Metrics[0].Message
		if p.outcome() != c.want || !strings.Contains(message, c.words) {
			t.Errorf("{%s} on %s: %s (%s), want %s (%s)", c.fields, c.script, p.outcome(), message, c.want, c.words)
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
		p := begin(t, analysistest.Lasting(150*time.Second), analysistest.Template(t, judged+c.fields))
		p.play(time.Hour, scripts(c.script))
		if p.outcome() != c.want {
			t.Errorf("{%s} on %s: %s, want %s", c.fields, c.script, p.outcome(), c.want)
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
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, long, c.second))
		p.play(time.Hour, scripts("g", c.script))
		got := fmt.Sprintf("%s: %s %s", p.Status.Phase, p.Status.Metrics[0].Phase, p.Status.Metrics[1].Phase)
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAnalysisThatIsNotRequiredIsCancelledAtTheEnd(t *testing.T) {
	p := begin(t, analysistest.Lasting(90*time.Second), analysistest.Template(t, judged+"interval: 1m, count: 5"))
	p.Status.Analyses[0].RequiredForCompletion = new(false)
	p.play(time.Hour, scripts("g"))
	if p.outcome() != "Successful after 2 in 1m30s" || p.Status.Metrics[0].Phase != v1.VerdictCancelled {
		t.Errorf("%s, with the metric %s", p.outcome(), p.Status.Metrics[0].Phase)
	}
}

func TestTimeWithoutAControllerPassesNothing(t *testing.T) {
	p := begin(t, analysistest.Lasting(5*time.Minute), analysistest.Template(t, judged+"interval: 1m"))
	p.next(scripts("g"))
	p.now = p.now.Add(time.Hour)
	p.play(time.Hour, scripts("b"))
	if p.Status.Phase != v1.VerdictFailed {
		t.Error(p.outcome())
	}
}

func TestAReadingCountsOnceAndTenAreKept(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged+"interval: 1m, count: 20"))
	for range 12 {
		p.next(scripts("g"))
		p.advance(p.Container.Readings...)
	}
	status := p.Status.Metrics[0]
	if status.Successful != 12 || len(status.Measurements) != 10 ||
		p.now.Sub(status.Measurements[9].At.Time) > time.Microsecond {
		t.Errorf("%+v", status)
	}
}

func TestDataIsAwaitedLongerWithoutTraffic(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged+"interval: 1m, count: 2"))
	p.NoTraffic = true
	p.play(time.Hour, scripts("n"))
	if p.outcome() != "Inconclusive after 12 in 10m0s" {
		t.Errorf("in a step: %s", p.outcome())
	}

	p = begin(t, analysis.Lifetime{Background: true}, analysistest.Template(t, judged+"interval: 10m, count: 2"))
	p.NoTraffic = true
	p.play(2*time.Hour, scripts("n"))
	if p.Status.Phase != v1.VerdictRunning {
		t.Errorf("while steps remain: %s", p.outcome())
	}
	p.Until = &metav1.Time{Time: p.now}
	p.play(time.Hour, scripts("n"))
	if p.Status.Phase != v1.VerdictInconclusive {
		t.Errorf("after the steps: %s", p.outcome())
	}
}

func TestAWithdrawnEndpointIsAnError(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged))
	clear(p.Container.Options.Endpoints)
	p.play(time.Hour, nil)
	if p.outcome() != "Error after 5 in 40s" || !strings.Contains(p.message, "--analysis-endpoints") {
		t.Errorf("%s: %s", p.outcome(), p.message)
	}
}

// counters rise by a thousand requests a side with each reading.
func counters(baselineErrors, candidateErrors float64) responder {
	return func(id model.MeasurementID) model.Reading {
		n := float64(id.Taken)
		return model.Reading{Results: [][]any{{1000 * n}, {baselineErrors * n}, {1000 * n}, {candidateErrors * n}}}
	}
}

func TestAComparisonEndsWhenItIsShown(t *testing.T) {
	fixed := func(results ...[]any) responder {
		return func(model.MeasurementID) model.Reading { return model.Reading{Results: results} }
	}
	for name, c := range map[string]struct {
		answer responder
		want   v1.Verdict
	}{
		"worse":                  {counters(10, 100), v1.VerdictFailed},
		"equal":                  {counters(50, 50), v1.VerdictSuccessful},
		"counters stand still":   {fixed([]any{9.0}, nil, []any{9.0}, nil), v1.VerdictInconclusive},
		"no requests":            {fixed([]any{9.0}, nil, nil, nil), v1.VerdictInconclusive},
		"a rate for the counter": {fixed([]any{0.5}, nil, []any{9.0}, nil), v1.VerdictError},
	} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, compared))
		p.play(31*time.Minute, c.answer)
		if p.Status.Phase != c.want {
			t.Errorf("%s: %s (%s), want %s", name, p.outcome(), p.message, c.want)
		}
	}
}

func TestAComparisonInTheBackgroundWatchesUntilTheStepsEnd(t *testing.T) {
	p := begin(t, analysis.Lifetime{Background: true}, analysistest.Template(t, compared+"interval: 1m, count: 120"))
	p.play(20*time.Minute, counters(50, 50))
	if p.Status.Metrics[0].Phase != v1.VerdictRunning || p.Status.Metrics[0].Successful == 0 {
		t.Fatalf("%+v", p.Status.Metrics[0])
	}
	p.Until = &metav1.Time{Time: p.now}
	p.play(time.Minute, counters(50, 50))
	if p.Status.Phase != v1.VerdictSuccessful {
		t.Error(p.outcome())
	}
}

func TestAnEditedStatusEndsARunWithAnError(t *testing.T) {
	for name, edit := range map[string]func(*v1.ExperimentStatus){
		"a status too few":  func(s *v1.ExperimentStatus) { s.Metrics = s.Metrics[:1] },
		"a status too many": func(s *v1.ExperimentStatus) { s.Metrics = append(s.Metrics, s.Metrics[0]) },
		"no such phase":     func(s *v1.ExperimentStatus) { s.Metrics[0].Phase = "Fine" },
		"no provider":       func(s *v1.ExperimentStatus) { s.Analyses[0].Metrics[1].Prometheus = nil },
		"two providers":     func(s *v1.ExperimentStatus) { s.Analyses[0].Metrics[1].Web = &v1.WebRequest{} },
	} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged, judged))
		edit(p.Status)
		p.next(scripts("g", "g"))
		if p.Status.Phase != v1.VerdictError || !strings.Contains(p.message, "was edited") {
			t.Errorf("%s: the run is %s: %s", name, p.Status.Phase, p.message)
		}
	}
}

// tally is the test's own count of what a script has answered.
type tally struct{ good, bad, neither, errorsInARow, mostErrorsInARow int32 }

// respond answers a web metric by a script, and counts the answer.
func (c *tally) respond(script string, hasConditions bool, id model.MeasurementID) model.Reading {
	reading := scripts(script)(id)
	if reading.Throttled {
		return reading
	}
	if reading.Error != "" {
		c.errorsInARow++
		c.mostErrorsInARow = max(c.mostErrorsInARow, c.errorsInARow)
		return reading
	}
	c.errorsInARow = 0
	letter := script[int(id.Taken)%len(script)]
	status := http.StatusServiceUnavailable
	switch {
	case letter == 'g':
		c.good++
		status = http.StatusOK
	case letter == 'b' || !hasConditions:
		c.bad++
	case letter == 'i':
		c.neither++
	}
	if !hasConditions {
		reading.Results = [][]any{{status}}
	}
	return reading
}

// drawLimits gives a web metric limits and perhaps conditions, and returns a lifetime in which it can fail and end.
func drawLimits(t *rapid.T, m *v1.AnalysisMetric) analysis.Lifetime {
	small := func(name string) int32 { return rapid.Int32Range(0, 3).Draw(t, name) }
	m.Count = 2 * small("count")
	m.FailureLimit = small("failures")
	m.ConsecutiveSuccessLimit = small("streak")
	m.ConsecutiveErrorLimit = new(small("errors"))
	if rapid.Bool().Draw(t, "has conditions") {
		m.Web.JSONPath = "x"
		m.SuccessCondition = "result < 1"
		m.FailureCondition = "result > 9"
		m.InconclusiveLimit = small("inconclusives")
	}
	if m.Count > 0 && m.Count <= m.FailureLimit {
		m.Count += m.FailureLimit
	} else if m.Count+m.ConsecutiveSuccessLimit == 0 || rapid.Bool().Draw(t, "timed") {
		return analysistest.Lasting(4 * time.Minute)
	}
	return analysis.Lifetime{}
}

func TestEveryMetricEndsAndPassesOnlyOnEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		template := analysistest.Template(t, `web: {endpoint: main}, interval: 1m, noDataTimeout: 150s`)
		m := &template.Metrics[0]
		lifetime := drawLimits(t, m)
		script := rapid.StringMatching(`[ggbiennNtt]{1,6}`).Draw(t, "script")
		p := begin(t, lifetime, template)
		p.NoTraffic = rapid.Bool().Draw(t, "no traffic")

		var seen tally
		p.play(3*time.Hour, func(id model.MeasurementID) model.Reading {
			return seen.respond(script, m.Web.JSONPath != "", id)
		})

		mustFail := seen.bad > m.FailureLimit
		mayPass := seen.good > 0 && !mustFail &&
			seen.neither <= m.InconclusiveLimit && seen.mostErrorsInARow <= *m.ConsecutiveErrorLimit
		phase := p.Status.Phase
		mustErr := seen.mostErrorsInARow > *m.ConsecutiveErrorLimit
		if !phase.Final() || phase == v1.VerdictSuccessful && !mayPass || (phase == v1.VerdictFailed) != mustFail ||
			(phase == v1.VerdictError) != mustErr {
			t.Fatalf("%s with %+v", p.outcome(), seen)
		}
	})
}
