package analysis_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAThrottledMeasurementCountsForNoLimit(t *testing.T) {
	for _, c := range []struct{ fields, script, want string }{
		{"consecutiveErrorLimit: 0", "tg", "Successful after 2 in 10s"},
		{"consecutiveErrorLimit: 0", "tb", "Failed after 2 in 10s"},
		{"interval: 1h, count: 2", "tg", "Successful after 4 in 1h0m20s"},
		{"interval: 1m, consecutiveSuccessLimit: 2", "gtg", "Successful after 3 in 1m10s"},
		// It does not end a row of errors, or a wait for data.
		{"consecutiveErrorLimit: 1", "et", "Error after 3 in 20s"},
		{"noDataTimeout: 30s", "nt", "Inconclusive after 5 in 30s"},
		// The pauses grow.
		{"", "t", "Inconclusive after 14 in 5m0s"},
		{"onNoData: Pass", "t", "Inconclusive after 14 in 5m0s"},
		{"onNoData: Fail", "t", "Inconclusive after 14 in 5m0s"},
		{"interval: 100ms, count: 1, noDataTimeout: 3s", "t", "Inconclusive after 5 in 3s"},
	} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged+c.fields))
		p.play(24*time.Hour, scripts(c.script))
		if p.outcome() != c.want {
			t.Errorf("{%s} on %s: %s, want %s", c.fields, c.script, p.outcome(), c.want)
		}
	}
}

func TestAnEndpointIsLeftAloneForAsLongAsItSays(t *testing.T) {
	for wait, want := range map[time.Duration]string{
		2 * time.Second: "Successful after 2 in 2s",
		4 * time.Minute: "Successful after 2 in 4m0s",
		time.Hour:       "Inconclusive after 1 in 5m0s",
	} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged))
		p.next(func(model.MeasurementID) model.Reading { return rateLimited(p.now.Add(wait)) })
		const waiting = "the endpoint of metric m of t is throttling"
		if got := analysis.Throttling(p.Status); got != waiting {
			t.Errorf("with %s the run says %q", wait, got)
		}
		p.play(24*time.Hour, scripts("g"))
		if p.outcome() != want || analysis.Throttling(p.Status) != "" {
			t.Errorf("with %s: %s (%s), want %s", wait, p.outcome(), analysis.Throttling(p.Status), want)
		}
	}
}

func TestARunDoesNotEndOnTheSuccessesBeforeARateLimit(t *testing.T) {
	for name, lifetime := range map[string]analysis.Lifetime{
		"duration": analysistest.Lasting(90 * time.Second), "background": {Background: true},
	} {
		for script, want := range map[string]string{
			"g" + strings.Repeat("t", 99): "Inconclusive after 15 in 6m0s",
			"gtttttb":                     "Failed after 7 in 1m50s",
			"gtttttg":                     "Successful after 7 in 1m50s",
		} {
			p := begin(t, lifetime, analysistest.Template(t, judged+"interval: 1m"))
			p.Until = &metav1.Time{Time: p.now.Add(90 * time.Second)}
			p.play(time.Hour, scripts(script))
			if p.outcome() != want {
				t.Errorf("%s on %.8s: %s, want %s", name, script, p.outcome(), want)
			}
		}
	}
}

func TestARunThatEndsByACountWaitsForAnotherMetricsRateLimit(t *testing.T) {
	for script, want := range map[string]v1.Verdict{
		"g" + strings.Repeat("t", 99):       v1.VerdictInconclusive,
		"g" + strings.Repeat("t", 8) + "b":  v1.VerdictFailed,
		"g" + strings.Repeat("t", 8) + "gg": v1.VerdictSuccessful,
	} {
		template := analysistest.Template(t, judged+"interval: 1m", judged+"interval: 1m, count: 3")
		p := begin(t, analysis.Lifetime{}, template)
		p.play(time.Hour, scripts(script, "g"))
		if p.Status.Phase != want || p.now.Sub(analysistest.Start) <= 2*time.Minute {
			t.Errorf("on %.12s: %s, want %s after the count has ended", script, p.outcome(), want)
		}
	}
}

func TestARunWaitsForTheRateLimitOfAMetricThatIsNotRequired(t *testing.T) {
	for script, want := range map[string]v1.Verdict{
		"t": v1.VerdictInconclusive, "tttttb": v1.VerdictFailed, "tttttg": v1.VerdictSuccessful,
	} {
		p := begin(t, analysistest.Lasting(15*time.Second), analysistest.Template(t, judged))
		p.Status.Analyses[0].RequiredForCompletion = new(false)
		p.play(time.Hour, scripts(script))
		if p.Status.Phase != want {
			t.Errorf("on %s: %s, want %s", script, p.outcome(), want)
		}
	}
}

// At any moment one of the two is throttled.
func TestMetricsThatAreThrottledInTurnLetARunEnd(t *testing.T) {
	const metric = judged + "interval: 10s"
	p := begin(t, analysistest.Lasting(time.Minute), analysistest.Template(t, metric, metric))
	p.play(2*time.Minute, scripts("gt", "tg"))
	if p.Status.Phase != v1.VerdictSuccessful {
		t.Error(p.outcome())
	}
}

func TestAWaitForAThrottlingEndpointBeginsWithTheTraffic(t *testing.T) {
	p := begin(t, analysis.Lifetime{Background: true}, analysistest.Template(t, judged+"interval: 1m"))
	p.NoTraffic = true
	p.next(func(model.MeasurementID) model.Reading { return rateLimited(p.now.Add(24 * time.Hour)) })
	p.now = p.now.Add(time.Hour)
	p.advance()
	p.NoTraffic = false
	p.play(48*time.Hour, scripts("g"))
	if p.outcome() != "Inconclusive after 1 in 1h5m0s" {
		t.Error(p.outcome())
	}
}

func TestThrottledMeasurementsPushNoOthersOutOfTheStatus(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged+"interval: 1m, count: 9"))
	p.play(time.Hour, scripts("gtg"+strings.Repeat("t", 99)))
	var verdicts []string
	for _, measurement := range p.Status.Metrics[0].Measurements {
		verdicts = append(verdicts, string(measurement.Verdict))
	}
	if got := strings.Join(verdicts, " "); got != "Successful Successful Throttled" {
		t.Error(got)
	}
}

// The CRD of an earlier release prunes retryAt.
func TestARateLimitHasItsDeadlineWithoutRetryAt(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, judged))
	for !p.Status.Phase.Final() && p.now.Before(analysistest.Start.Add(time.Hour)) {
		p.next(func(model.MeasurementID) model.Reading { return rateLimited(p.now.Add(time.Minute)) })
		p.Status.Metrics[0].Measurements[0].RetryAt = nil
		if !p.Status.Phase.Final() && p.pass() {
			t.Fatal("the status does not rest")
		}
	}
	if p.outcome() != "Inconclusive after 14 in 5m0s" {
		t.Error(p.outcome())
	}
}
