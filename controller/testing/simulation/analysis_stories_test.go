package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The error rates that the templates take for good, for neither, and for bad.
const good, unclear, bad = 0, 0.05, 0.5

// templates makes "twice", which measures twice, "always", which has no end of its own, and "smoke", which
// runs two Jobs.
func templates(s *Simulation) {
	errorRate := v1.AnalysisMetric{
		Name: "errors", Prometheus: &v1.PrometheusQuery{Endpoint: Endpoint, Query: "errors"}, Interval: For(time.Minute),
		SuccessCondition: "result < 0.01", FailureCondition: "result > 0.1",
	}
	twice := errorRate
	twice.Count = 2
	smoke := v1.AnalysisMetric{
		Name:     "smoke",
		Job:      &batchv1.JobSpec{Template: NewApp().Spec.StackTemplate.Spec.PodTemplate},
		Interval: For(time.Minute),
		Count:    2,
	}
	metrics := map[string]v1.AnalysisMetric{"twice": twice, "always": errorRate, "smoke": smoke}
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		s.Put(&v1.StackAnalysisTemplate{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{metrics[name]}},
		})
	}
}

func using(template string) []v1.AnalysisRef { return []v1.AnalysisRef{{Template: template}} }

func errorRate(rate float64) Act {
	return do(func(s *Simulation) { s.Values["errors"] = []float64{rate} })
}

func rateLimit(limit *RateLimit) Act { return do(func(s *Simulation) { s.RateLimit = limit }) }

func jobsEnd(end batchv1.JobConditionType) Act { return do(func(s *Simulation) { s.JobsEnd = end }) }

func idle() Act { return do(func(*Simulation) {}) }

type verdicts map[string]v1.Verdict

// judged wants exactly these experiments.
func (a Act) judged(want verdicts) Act {
	return a.checking(func(s *Simulation) error {
		got := verdicts{}
		for _, obj := range s.All() {
			if e, is := obj.(*v1.StackExperiment); is {
				got[e.Name] = e.Status.Phase
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the experiments are %v, want %v", got, want)
		}
		return nil
	})
}

// untouched wants an object to be as the user put it.
func (a Act) untouched(kind model.Kind, name string) Act {
	return a.checking(func(s *Simulation) error {
		// A creation that finds the name taken touches nothing.
		written := slices.ContainsFunc(s.Sent, func(sent Sent) bool {
			return sent.Key().Kind == kind && sent.Key().Name == name && sent.Verb != change.Create
		})
		if written || s.All().Get(kind, name) == nil {
			return fmt.Errorf("the foreign %s %s was written to, or is gone", kind, name)
		}
		return nil
	})
}

func (r router) staged(rate float64, options ...Option) Scenario {
	return Scenario{do(templates), errorRate(rate), r.create(options...)}
}

func freeStanding(s *Simulation) {
	s.Put(&v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Name: "trial"},
		Spec: v1.ExperimentSpec{Analysis: using("twice"), Arms: []v1.ExperimentArm{
			{Arm: v1.Arm{Name: "copy", StackName: "app-v1", Labels: map[string]string{v1.LabelStackVersion: "v1"}}},
			{Arm: v1.Arm{Name: "own"}, PodTemplate: &NewApp().Spec.StackTemplate.Spec.PodTemplate},
		}},
	})
}

func (r router) analysisStories() map[string]story {
	const (
		run, rerun, background = "app-v2-1-1", "app-v2-1-1-r1", "app-v2-1-bg"
		long                   = 10 * time.Minute
	)
	ship := edit(Version("v2"))
	promoted := func(a Act) Act { return a.then(long).in(v1.PhaseStable).serving(Split{"v2": 100}) }
	aborted := func(a Act) Act {
		return a.then(long).in(v1.PhaseAborted).serving(Split{"v1": 100}).sized(map[string]int32{"v2": 0})
	}
	analysed := func(template string) Option {
		return Releasing(v1.Step{Weight: Percent(50), Analysis: using(template)})
	}
	watched := func(set *v1.StackSet) {
		Releasing(v1.Step{Weight: Percent(20), Wait: For(30 * time.Second)}, v1.Step{Weight: Percent(50), Approve: true})(set)
		set.Spec.Release.Analysis = using("always")
	}
	halfway := ship.then(time.Minute).serving(Split{"v1": 50, "v2": 50}).judged(verdicts{background: v1.VerdictRunning})
	paused := append(r.staged(unclear, analysed("twice")),
		ship.then(time.Minute).in(v1.PhasePaused).judged(verdicts{run: v1.VerdictInconclusive}))

	arms := &v1.StepExperiment{Duration: For(5 * time.Minute), Analysis: using("twice"), Arms: []v1.StepArm{
		{Arm: v1.Arm{Name: "baseline"}, From: v1.SideStable, Weight: 10},
		{Arm: v1.Arm{Name: "canary"}, From: v1.SideCandidate, Weight: 10},
	}}
	compared := Releasing(v1.Step{Experiment: arms})
	armsServe := ship.then(2 * time.Minute).serving(Split{"v1": 80, "v2-1-1-baseline": 10, "v2-1-1-canary": 10})
	// Most stories with arms stop short of the promotion, which others have been through.
	held := Releasing(v1.Step{Experiment: arms, Approve: true})
	armsGo := idle().then(long).in(v1.PhasePaused).serving(Split{"v1": 100})
	withArms := func(stage Scenario, end Act) story {
		return story{stage, Scenario{armsServe, end.judged(verdicts{run: v1.VerdictSuccessful})}}
	}

	// Both are another controller's.
	squatters := do(func(s *Simulation) {
		s.Put(&v1.StackExperiment{
			ObjectMeta: metav1.ObjectMeta{Name: run, Annotations: map[string]string{v1.AnnotationController: "other"}},
		})
		s.Put(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: rerun + "-canary"}})
	})

	return map[string]story{
		"a step analysis passes": {
			r.staged(good, analysed("twice")),
			Scenario{promoted(ship).judged(verdicts{run: v1.VerdictSuccessful})},
		},
		"a step analysis fails": {
			r.staged(bad, analysed("twice")),
			Scenario{aborted(ship).judged(verdicts{run: v1.VerdictFailed})},
		},
		"a background analysis fails in mid-step": {append(r.staged(good, watched), halfway), Scenario{
			aborted(errorRate(bad)).judged(verdicts{background: v1.VerdictFailed}),
		}},
		"a background analysis concludes": {r.staged(good, watched), Scenario{
			halfway, promoted(command(release.Approve, "v2")).judged(verdicts{background: v1.VerdictSuccessful}),
		}},
		"arms before a promotion":  withArms(r.staged(good, compared), promoted(idle())),
		"arms with a surge of two": withArms(append(r.staged(good, Replicas(10), held, MaxSurge("2")), within(12)), armsGo),
		// The candidate takes the one spare replica.
		"arms that a surge has no room for": {
			append(r.staged(good, Replicas(5), compared, MaxSurge("1")), within(6)),
			Scenario{
				aborted(ship).then(time.Hour).judged(verdicts{run: v1.VerdictFailed}),
			},
		},
		"an abort during an experiment": {append(r.staged(good, compared), armsServe), Scenario{
			aborted(command(release.Abort, "v2")).judged(verdicts{run: v1.VerdictCancelled}),
		}},
		"inconclusive, then resumed": {append(slices.Clone(paused), errorRate(good)), Scenario{
			promoted(command(release.Resume, "v2")).judged(verdicts{run: v1.VerdictInconclusive, rerun: v1.VerdictSuccessful}),
		}},
		"inconclusive, then approved": {paused[:3], Scenario{
			paused[3], promoted(command(release.Approve, "v2")).judged(verdicts{run: v1.VerdictInconclusive}),
		}},
		"throttled for too long": {
			append(r.staged(good, analysed("twice")), rateLimit(&RateLimit{RetryAfter: 2 * time.Minute})),
			Scenario{ship.then(long).in(v1.PhasePaused).judged(verdicts{run: v1.VerdictInconclusive})},
		},
		"Jobs complete": {
			r.staged(good, analysed("smoke")),
			Scenario{promoted(ship).judged(verdicts{run: v1.VerdictSuccessful})},
		},
		"a Job fails": {append(r.staged(good, analysed("smoke")), jobsEnd(batchv1.JobFailed)), Scenario{
			aborted(ship).judged(verdicts{run: v1.VerdictFailed}),
		}},
		"a promotion while a Job runs": {
			append(r.staged(good, analysed("smoke")), jobsEnd(""), ship.then(time.Minute)),
			Scenario{
				promoted(command(release.Promote, "v2")).judged(verdicts{run: v1.VerdictCancelled}),
			},
		},
		"a free-standing experiment": {r.staged(good), Scenario{
			do(freeStanding).then(long).serving(Split{"v1": 100}).judged(verdicts{"trial": v1.VerdictSuccessful}),
		}},
		"names are taken": {append(r.staged(good, held), squatters), Scenario{
			ship.then(2 * time.Minute).serving(Split{"v1": 80, "v2-1-1-r1-baseline": 10, "v2-1-1-r1-canary-1": 10}),
			armsGo.judged(verdicts{run: "", rerun: v1.VerdictSuccessful}).
				untouched(model.KindExperiment, run).untouched(model.KindService, rerun+"-canary"),
		}},
	}
}
