package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	judgedStep = `steps: [{weight: 25, analysis: [{template: thrice}]}]`
	watched    = `analysis: [{template: always}], ` + twoGates
)

func TestAStepIsRoutedThenJudgedThenWaitedForThenApproved(t *testing.T) {
	const plan = `steps: [{weight: 25, analysis: [{template: thrice}], wait: 5m, approve: true}]`
	f := deployWithPlan(t, plan).withTemplates()
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.wantAll(model.KindExperiment)

	clear(f.ReadyAtMost)
	f.wait(100 * time.Second)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonAnalysing, 1)
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonAnalysing, stepRun)
	f.wantRunning(stepRun)
	f.wait(5 * time.Minute)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 1)
	f.wantVerdict(stepRun, v1.VerdictSuccessful, v1.ReasonCompleted)

	// The verdict is in the release's own status.
	f.Delete(model.KindExperiment, stepRun)
	f.wait(time.Minute)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.command(release.Approve, "v2")
	f.wantStable("v2")
}

func TestAVerdictAgainstTheCandidateAborts(t *testing.T) {
	for run, plan := range map[string]string{stepRun: judgedStep, backgroundRun: watched} {
		for verdict, values := range map[v1.Verdict][]float64{
			v1.VerdictFailed: {badRate},
			v1.VerdictError:  {goodRate, goodRate},
		} {
			t.Run(fmt.Sprint(run, " ", verdict), func(t *testing.T) {
				f := releaseWith(t, plan)
				f.Values["errors"] = values
				f.wait(6 * time.Minute)
				reason := v1.Reason("Analysis" + verdict)
				f.wantVerdict(run, verdict, reason, "metric m of")
				f.wantWarning(run, "ExperimentEnded", string(verdict))
				f.wantAborted(reason)

				f.measure(goodRate)
				f.command(release.Retry, "v2")
				f.wantRunning("app-v2-2" + run[len("app-v2-1"):])
				f.command(release.Abort, "v2")
			})
		}
	}
}

func TestAnUndecidedRunWaitsForAPerson(t *testing.T) {
	for name, c := range map[string]struct {
		reason v1.Reason
		deed   func(*fixture)
	}{
		"inconclusive": {v1.ReasonAnalysisInconclusive, func(f *fixture) { f.measure(unclearRate) }},
		"no data":      {v1.ReasonAnalysisInconclusive, func(f *fixture) { clear(f.Values) }},
		"deleted":      {v1.ReasonExperimentCancelled, func(f *fixture) { f.Delete(model.KindExperiment, stepRun) }},
		"terminated": {
			v1.ReasonExperimentCancelled,
			func(f *fixture) { edit(f, stepRun, func(e *v1.StackExperiment) { e.Spec.Terminate = true }) },
		},
	} {
		for _, verb := range []release.Verb{release.Resume, release.Approve} {
			t.Run(fmt.Sprint(name, " ", verb), func(t *testing.T) {
				f := releaseWith(t, judgedStep)
				c.deed(f)
				f.wait(time.Hour)
				f.wantCondition(f.set(), v1.ConditionPaused, c.reason, stepRun, "Resume", "approve")
				f.wantWeights(sim.Split{"v1": 75, "v2": 25})

				f.measure(goodRate)
				if f.command(verb, "v2"); verb == release.Resume {
					f.wantRunning(stepRun + "-r1")
					f.wait(3 * time.Minute)
				}
				f.wantStable("v2")
			})
		}
	}
}

func TestAnApprovalCountsForOneThing(t *testing.T) {
	const plan = `steps: [{weight: 25, analysis: [{template: thrice}], approve: true}]`
	t.Run("an early one overrides no analysis", func(t *testing.T) {
		f := releaseWith(t, plan)
		f.command(release.Approve, "v2")
		f.measure(unclearRate)
		f.wait(5 * time.Minute)
		f.wantPhase(v1.PhasePaused, v1.ReasonAnalysisInconclusive, 1)
	})
	t.Run("an override approves no step", func(t *testing.T) {
		f := releaseWith(t, plan)
		f.measure(unclearRate)
		f.wait(5 * time.Minute)
		f.command(release.Approve, "v2")
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	})
}

func TestTheBackgroundLastsThroughAllSteps(t *testing.T) {
	f := releaseWith(t, watched)
	f.command(release.Approve, "v2")
	f.wait(5 * time.Minute)
	f.wantAll(model.KindExperiment, backgroundRun)
	f.wantRunning(backgroundRun)
	f.command(release.Approve, "v2")
	f.wantVerdict(backgroundRun, v1.VerdictSuccessful, v1.ReasonCompleted)
	f.wantStable("v2")
}

func TestTheBackgroundPromotesNothingWithoutEvidence(t *testing.T) {
	f := deployWithPlan(t, `analysis: [{template: always}], steps: [{replicas: 1, wait: 20m}]`).withTemplates()
	clear(f.Values)
	f.change(sim.Version("v2"))
	f.wait(19 * time.Minute)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 1)
	f.wait(2 * time.Minute)
	f.wantPhase(v1.PhasePaused, v1.ReasonAnalysisInconclusive, 1)

	f.measure(goodRate)
	f.command(release.Resume, "v2")
	f.wait(19 * time.Minute)
	f.wantRunning(backgroundRun + "-r1")
	f.wait(2 * time.Minute)
	f.wantStable("v2")
}

func TestARunThatIsLeftIsCancelled(t *testing.T) {
	for name, deed := range map[string]func(*fixture){
		"abort":        func(f *fixture) { f.command(release.Abort, "v2") },
		"promote":      func(f *fixture) { f.command(release.Promote, "v2") },
		"version back": func(f *fixture) { f.change(sim.Version("v1")) },
		"plan removed": func(f *fixture) { f.change(withoutRelease) },
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, `analysis: [{template: always}], `+judgedStep)
			deed(f)
			for _, run := range []string{stepRun, backgroundRun} {
				f.wantVerdict(run, v1.VerdictCancelled, v1.ReasonExperimentCancelled, "no more use")
				wantEqual(t, "the metric's phase", f.experiment(run).Status.Metrics[0].Phase, v1.VerdictCancelled)
			}
		})
	}
}

func TestAnOverrideHasTheStepJudgedAfresh(t *testing.T) {
	f := releaseWith(t, judgedStep)
	f.change(sim.Traffic(sim.Split{"v1": 100}))
	f.wait(time.Hour)
	f.wantVerdict(stepRun, v1.VerdictCancelled, v1.ReasonExperimentCancelled)
	f.wantPhase(v1.PhasePaused, v1.ReasonOverridden, 1)
	f.command(release.Resume, "v2")
	f.wantRunning(stepRun + "-r1")
	f.wait(3 * time.Minute)
	f.wantStable("v2")
}

func TestAFailureUnderAnOverrideAbortsOnResume(t *testing.T) {
	f := releaseWith(t, watched)
	f.change(sim.Traffic(sim.Split{"v1": 100}))
	f.measure(badRate)
	f.wait(5 * time.Minute)
	f.wantPhase(v1.PhasePaused, v1.ReasonOverridden, 1)
	f.Always = func(c *sim.Cluster) error {
		if c.Reported()["v2"] > 0 {
			return fmt.Errorf("the failed candidate has traffic again: %v", c.Reported())
		}
		return nil
	}
	f.command(release.Resume, "v2")
	f.wantAborted(v1.ReasonAnalysisFailed)
}

func TestAPlanWhoseAnalysisCannotWorkDoesNotStart(t *testing.T) {
	for plan, words := range map[string][]string{
		`analysis: [{template: always}]`: {
			"spec.release.analysis", "there are none",
		},
		`analysis: [{template: none}], steps: [{}]`: {
			"spec.release:", `"none"`, "no such template",
		},
		`steps: [{}, {analysis: [{template: always}]}]`:                           {"steps[1]", "nothing can end it"},
		`steps: [{analysis: [{template: thrice, requiredForCompletion: false}]}]`: {"nothing can end it"},
		`steps: [{experiment: {arms: [{name: a, from: Stable}]}}]`:                {"nothing can end it"},
		`steps: [{experiment: {duration: 1m}}]`:                                   {"arms and analysis are both empty"},
		`steps: [{experiment: {duration: 1m, arms: [{name: a}]}}]`:                {"experiment.arms[0] has 0 of from"},
		`steps: [{experiment: {duration: 1m, arms: [{name: a, stackName: x}]}}]`:  {"arms[0].stackName", "correct it"},
		`steps: [{weight: 95, experiment: {duration: 1m, arms: [{name: a, from: Stable, weight: 6}]}}]`: {
			"arms[0].weight", "past 100",
		},
		`steps: [{experiment: {duration: 1m, arms: [{name: a, from: Stable, labels: {a: "b c"}}]}}]`: {"arms[0].labels"},
	} {
		t.Run(plan, func(t *testing.T) {
			f := releaseWith(t, plan)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, words...)
			f.wantSizes(sizes{"v2": 0})
			f.wantAll(model.KindExperiment)
		})
	}
}

func TestARunKeepsItsTemplateAndALaterOneNeedsIt(t *testing.T) {
	f := releaseWith(t, `steps: [{analysis: [{template: thrice}]}, {analysis: [{template: thrice}]}]`)
	f.Delete(model.KindTemplate, "thrice")
	f.wait(3 * time.Minute)
	f.wantVerdict(stepRun, v1.VerdictSuccessful, v1.ReasonCompleted)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "app-v2-1-2", "no such template")
	f.wait(10 * time.Minute)
	f.wantAbortedBeyondRetry(v1.ReasonInvalidSpec, "cannot be released again")
}

func TestARunTakesNoVerdictFromAnotherOfItsName(t *testing.T) {
	f := deployWithPlan(t, judgedStep).withTemplates()
	f.Put(&v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Name: stepRun, Annotations: map[string]string{keyController: "another"}},
		Status:     v1.ExperimentStatus{Phase: v1.VerdictSuccessful},
	})
	foreign := f.experiment(stepRun)
	f.measure(badRate)
	f.change(sim.Version("v2"))
	f.wantVerdict(stepRun+"-r1", v1.VerdictFailed, v1.ReasonAnalysisFailed)
	wantEqual(t, "the foreign experiment", f.experiment(stepRun), foreign)
}

func TestFiveRunsOfEachSortAreKeptWhileTheirStackIs(t *testing.T) {
	f := releaseWith(t, `steps: [{analysis: [{template: smoke}]}, {analysis: [{template: thrice}]}]`)
	for range 6 {
		f.command(release.Retry, "v2")
	}
	f.command(release.Abort, "v2")
	var want []string
	for attempt := 3; attempt <= 7; attempt++ {
		want = append(want, fmt.Sprintf("app-v2-%d-1", attempt), fmt.Sprintf("app-v2-%d-2", attempt))
	}
	f.wantAll(model.KindExperiment, want...)
	f.change(sim.Version("v1"))
	f.deleteVersion("v2")
	f.wantAll(model.KindExperiment)
	f.wantAll(job.Kind)
}
