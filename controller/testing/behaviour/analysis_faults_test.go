package behaviour_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAReleaseWaitsForTheKindsThatItNeeds(t *testing.T) {
	for _, kind := range []model.Kind{model.KindExperiment, model.KindTemplate, job.Kind} {
		t.Run(string(kind), func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{analysis: [{template: smoke}]}]`).withTemplates()
			f.outage(kind)
			f.change(sim.Version("v2"))
			f.wait(time.Hour)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, string(kind)+" support is off")
			f.outage()
			f.wantStable("v2")
		})
	}
}

func TestARunThatCannotBeSeenGivesNoVerdict(t *testing.T) {
	for name, plan := range map[string]string{
		"step":       judgedStep,
		"background": `analysis: [{template: always}], steps: [{weight: 25, wait: 1m}, {weight: 50}]`,
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, plan)
			f.outage(model.KindExperiment)
			f.wait(time.Hour)
			f.wantStalled(f.set(), v1.ReasonFeatureOff, "StackExperiment support is off")
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
			f.outage()
			f.wait(3 * time.Minute)
			f.wantStable("v2")
		})
	}
}

func TestAJobThatCannotBeSeenKeepsItsVerdict(t *testing.T) {
	f := deployWithPlan(t, `steps: [{analysis: [{template: smoke}]}]`).withTemplates()
	f.JobsEnd = ""
	f.change(sim.Version("v2"))
	f.JobsEnd = batchv1.JobFailed
	f.outage(job.Kind)
	f.JobsEnd = batchv1.JobComplete
	f.wait(20 * time.Minute)
	f.wantStalled(f.set(), v1.ReasonFeatureOff, "Job support is off")
	f.outage()
	f.wantAborted(v1.ReasonAnalysisFailed)
}

func TestArmsOutlastAnOutageOfExperiments(t *testing.T) {
	for name, mode := range map[string]sim.Option{"segments": inSegmentMode, "central": inCentralMode} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, `steps: [{weight: 20, `+twoArms+`}]`, mode)
			f.outage(model.KindExperiment)
			f.wait(time.Minute)
			wantEqual(t, "the candidate's weight", f.Reported()["v2"], 20)
			f.outage()
			f.wantWeights(sim.Split{"v1": 65, "v2": 20, oldArm: 10, newArm: 5})
			f.wait(6 * time.Minute)
			f.wantStable("v2")
		})
	}
}

func TestARunThatCannotBeMadeMissesItsDeadline(t *testing.T) {
	f := deployWithPlan(t, judgedStep).withTemplates()
	f.refuse(model.KindExperiment, stepRun)
	f.Change(sim.Version("v2"))
	f.struggle()
	f.wantStalled(f.set(), v1.ReasonWriteRefused, "denied by policy")
	f.Now = f.Now.Add(11 * time.Minute)
	f.settle()
	f.wantAborted(v1.ReasonDeadlineExceeded)
}

func TestAFailureThatCannotBeRecordedHoldsTheStep(t *testing.T) {
	f := releaseWith(t, `analysis: [{template: always}], steps: [{weight: 25, wait: 2m}, {weight: 50, approve: true}]`)
	f.measure(badRate)
	f.refuse(model.KindExperiment, backgroundRun)
	f.Now = f.Now.Add(3 * time.Minute)
	f.struggle()
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.relent()
	f.wantAborted(v1.ReasonAnalysisFailed)
}

func TestPlanningLeavesAnExperimentAlone(t *testing.T) {
	f := deployWithPlan(
		t,
		`analysis: [{template: always}], `+
			`steps: [{experiment: {arms: [{name: a, from: Stable, weight: 10, labels: {x: z}}], `+
			`analysis: [{template: smoke}]}}]`,
	).withTemplates()
	f.Change(sim.Version("v2"))
	for busy := true; busy; busy = f.Step() {
		c := f.Container(f.set())
		inputs := func() string { return string(change.Encode([]any{c.StackSet, c.Stacks, c.Experiments, c.Others})) }
		before := inputs()
		c.Readings = nil
		for _, e := range c.Experiments {
			for _, m := range e.Status.Metrics {
				c.Readings = append(c.Readings,
					model.Reading{ID: model.MeasurementID{Experiment: e.UID, Taken: m.Taken}, At: f.Now})
			}
		}
		d := core.Plan(c, f.Now)
		core.Report(d, make([]change.Outcome, len(d.Writes)), f.Now)
		wantEqual(t, "the container after planning", inputs(), before)
	}
	f.wait(time.Minute)
	f.wantStable("v2")
}

func TestAnEditedExperimentStatusIsSurvived(t *testing.T) {
	for name, c := range map[string]struct {
		deed func(*v1.ExperimentStatus)
		want v1.Verdict
	}{
		"emptied":         {func(s *v1.ExperimentStatus) { *s = v1.ExperimentStatus{} }, v1.VerdictSuccessful},
		"no phase":        {func(s *v1.ExperimentStatus) { s.Phase = "" }, v1.VerdictSuccessful},
		"pending again":   {func(s *v1.ExperimentStatus) { s.Phase = v1.VerdictPending }, v1.VerdictSuccessful},
		"no times":        {func(s *v1.ExperimentStatus) { s.StartedAt, s.PendingSince = nil, nil }, v1.VerdictSuccessful},
		"no measurements": {func(s *v1.ExperimentStatus) { s.Metrics[0].Measurements = nil }, v1.VerdictSuccessful},
		"a comparison": {
			func(s *v1.ExperimentStatus) { s.Metrics[0].Comparison = &v1.Comparison{Worse: []float64{1}} }, v1.VerdictSuccessful,
		},
		"no metrics":  {func(s *v1.ExperimentStatus) { s.Metrics = nil }, v1.VerdictError},
		"no analyses": {func(s *v1.ExperimentStatus) { s.Analyses = nil }, v1.VerdictError},
		"neither":     {func(s *v1.ExperimentStatus) { s.Metrics, s.Analyses = nil, nil }, v1.VerdictError},
		"no provider": {func(s *v1.ExperimentStatus) { s.Analyses[0].Metrics[0].Prometheus = nil }, v1.VerdictError},
		"a broken verdict": {
			func(s *v1.ExperimentStatus) { s.Analyses[0].Metrics[0].FailureCondition = "(" }, v1.VerdictError,
		},
		"an arm's name":     {func(s *v1.ExperimentStatus) { s.Arms[0].Stack = "" }, v1.VerdictCancelled},
		"a metric is ended": {func(s *v1.ExperimentStatus) { s.Metrics[0].Phase = v1.VerdictCancelled }, v1.VerdictError},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).withTemplates()
			f.tryOut(`arms: [{name: a, ` + ownPods + `}], analysis: [{template: thrice}]`)
			edit(f, "try", func(e *v1.StackExperiment) { c.deed(&e.Status) })
			f.wait(10 * time.Minute)
			wantEqual(t, "phase", f.experiment("try").Status.Phase, c.want)
			f.wantAll(model.KindStack)
		})
	}
}

func TestRunsOutsideAnAttemptAreDropped(t *testing.T) {
	f := deployWithPlan(t, judgedStep).withTemplates()
	sim.Edit(f.Cluster, sim.App, func(set *v1.StackSet) {
		set.Status.Release.StepRun = &v1.Run{Phase: v1.VerdictInconclusive, Since: metav1.NewTime(f.Now)}
	})
	f.command(release.Resume, "v1")
	f.wantStable("v1")
	wantEqual(t, "the run", f.Release().StepRun, nil)
}
