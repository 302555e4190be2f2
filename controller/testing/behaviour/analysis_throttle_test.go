package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// eachRateLimit runs a test for each kind of analysis and of rate limit. The limit
// begins after one good measurement, and at the call the analysis should have ended.
func eachRateLimit(t *testing.T, test func(f *fixture, run string)) {
	for name, c := range map[string]struct{ plan, run string }{
		"step":       {judgedStep, stepRun},
		"background": {`analysis: [{template: always}], steps: [{weight: 25, wait: 2m}]`, backgroundRun},
		"duration": {
			`steps: [{weight: 25, experiment: {duration: 2m, arms: [{name: a, from: Candidate}], ` +
				`analysis: [{template: always}]}}]`, stepRun,
		},
	} {
		for _, wait := range []time.Duration{0, time.Second, 100 * time.Second} {
			t.Run(name+"/"+wait.String(), func(t *testing.T) {
				f := releaseWith(t, c.plan)
				wantEqual(t, "successes", f.experiment(c.run).Status.Metrics[0].Successful, 1)
				f.RateLimit = &sim.RateLimit{RetryAfter: wait}
				f.wait(3 * time.Minute)
				f.wantCondition(f.experiment(c.run), v1.ConditionReconciling, v1.ReasonAnalysing, "is throttling")
				f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonAnalysing, c.run, "is throttling")
				f.wantWeights(sim.Split{"v1": 75, "v2": 25})
				test(f, c.run)
			})
		}
	}
}

func TestARateLimitOnlyDelaysAPass(t *testing.T) {
	eachRateLimit(t, func(f *fixture, run string) {
		f.RateLimit = nil
		f.wait(5 * time.Minute)
		f.wantVerdict(run, v1.VerdictSuccessful, v1.ReasonCompleted)
		f.wantStable("v2")
	})
}

func TestARateLimitHidesNoFailure(t *testing.T) {
	eachRateLimit(t, func(f *fixture, _ string) {
		f.RateLimit = nil
		f.measure(badRate)
		f.wait(2 * time.Minute)
		f.wantAborted(v1.ReasonAnalysisFailed)
	})
}

func TestALastingRateLimitPausesAReleaseInSpiteOfRestarts(t *testing.T) {
	eachRateLimit(t, func(f *fixture, run string) {
		for range 7 {
			f.Restart()
			f.wait(30 * time.Second)
		}
		f.wantVerdict(run, v1.VerdictInconclusive, v1.ReasonAnalysisInconclusive, "the endpoint is throttling")
		f.wantCondition(f.set(), v1.ConditionPaused, v1.ReasonAnalysisInconclusive, "the endpoint is throttling")
		f.wantWeights(sim.Split{"v1": 75, "v2": 25})

		f.RateLimit = nil
		f.command(release.Resume, "v2")
		// A background analysis runs again for as long as it has lasted.
		f.wait(8 * time.Minute)
		f.wantStable("v2")
	})
}

func TestARateLimitNeitherEndsAWatchNorRollsBack(t *testing.T) {
	f := inWatch(t, judgedWatch)
	f.wait(8*time.Minute + 30*time.Second)
	f.RateLimit = &sim.RateLimit{RetryAfter: time.Hour}
	f.wait(10 * time.Minute)
	f.wantVerdict(watchRun, v1.VerdictInconclusive, v1.ReasonAnalysisInconclusive, "the endpoint is throttling")
	f.wantWeights(sim.Split{"v2": 100})
	f.wantOutcome("v2", v1.OutcomeProgressing, "")
}
