package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// One arm asks for the label by which the stable Stack's Service selects.
const weightedArms = `
steps:
- weight: 10
  experiment:
    arms:
    - {name: baseline, from: Stable, weight: 20}
    - {name: canary, from: Candidate, weight: 30, labels: {stack-version: v1}}
    analysis: [{template: verdict}]
- {approve: true}`

func TestWeightedArmsGetTheirShareAcrossARestart(t *testing.T) {
	s, judge := newJudgedScenario(t)
	a := s.deployReleased(weightedArms)

	a.underLoad(func() {
		a.update(version("v2"))
		run := a.awaitStepRun()
		byStack, byVersion := weights{"v1": 40, "v2": 10}, weights{"v1": 40, "v2": 10}
		for i, weight := range []zv1.Weight{20, 30} {
			arm := a.stack(t, run.Status.Arms[i].Stack)
			byStack[strings.TrimPrefix(arm.Name, a.name+"-")], byVersion[arm.Labels[zv1.LabelStackVersion]] = weight, weight
		}
		a.awaitWeights(byStack)
		a.assertServed(byVersion)

		before := a.awaitMeasurements(run.Name, 2)
		s.daemon.Kill()
		s.start(s.daemon)
		after := a.awaitMeasurements(run.Name, before.Status.Metrics[0].Taken+3)
		assert.Equal(t, before.Status.StartedAt, after.Status.StartedAt)
		a.assertServed(byVersion)

		judge.rule(good)

		a.awaitExperiment(run.Name, zv1.VerdictSuccessful)
		a.awaitApprovalOf("v2", 2)
		a.awaitArmsGone(run)
		a.assertServed(weights{"v1": 90, "v2": 10})
	})

	assert.Len(t, created[*zv1.StackExperiment](s), 1)
	assert.Len(t, created[*zv1.Stack](s), 4)
	s.assertEachPodHadOnlyItsOwnService()
	s.assertRests()
}

func (s *scenario) assertEachPodHadOnlyItsOwnService() {
	s.t.Helper()
	all := created[*corev1.Service](s)
	for _, pod := range created[*corev1.Pod](s) {
		var selecting []string
		for _, service := range all {
			if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				selecting = append(selecting, service.Name)
			}
		}
		require.Len(s.t, selecting, 1, pod.Name)
		assert.True(s.t, strings.HasPrefix(pod.GenerateName, selecting[0]+"-"), "%s is behind %s", pod.Name, selecting[0])
	}
}

func TestAbortCancelsTheRunsOfARelease(t *testing.T) {
	s, _ := newJudgedScenario(t)
	a := s.deployReleased("analysis: [{template: watch}]" + weightedArms)

	a.underLoad(func() {
		a.update(version("v2"))
		run := a.awaitStepRun()
		background := a.stackSet(t).Status.Release.BackgroundRun
		require.NotNil(t, background)

		a.give(release.Abort, "v2")

		a.awaitExperiment(run.Name, zv1.VerdictCancelled)
		a.awaitExperiment(background.Experiment, zv1.VerdictCancelled)
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.awaitArmsGone(run)
		a.assertAnswers("v1", nil)
	})

	a.awaitEnd("v2", zv1.ReasonAbortedByCommand)
	s.assertRests()
}

func TestInconclusiveAnalysisWaitsForAPerson(t *testing.T) {
	s, judge := newJudgedScenario(t)
	a := s.deployReleased(`steps: [{weight: 50, analysis: [{template: verdict}]}]`)
	awaitPause := func(reason zv1.Reason) {
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			assert.Equal(t, zv1.PhasePaused, status.Phase)
			assert.Equal(t, reason, status.Reason)
		})
		a.await(zv1.ConditionPaused)
		assert.Equal(t, weights{"v1": 50, "v2": 50}, a.actualWeights(t))
	}

	a.underLoad(func() {
		judge.rule(unclear)
		a.update(version("v2"))
		awaitPause(zv1.ReasonAnalysisInconclusive)

		judge.rule(undecided)
		a.give(release.Resume, "v2")
		s.patchObject(experiments, a.awaitStepRun().Name, `{"spec": {"terminate": true}}`)
		awaitPause(zv1.ReasonExperimentCancelled)

		a.give(release.Resume, "v2")
		a.awaitStepRun()
		judge.rule(unclear)
		awaitPause(zv1.ReasonAnalysisInconclusive)

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
	})

	var phases []zv1.Verdict
	for _, e := range s.experiments(t) {
		phases = append(phases, e.Status.Phase)
	}
	assert.ElementsMatch(t, []zv1.Verdict{zv1.VerdictInconclusive, zv1.VerdictCancelled, zv1.VerdictInconclusive}, phases)
}

func TestBackgroundAnalysisAbortsAStepThatAwaitsApproval(t *testing.T) {
	s, judge := newJudgedScenario(t)
	judge.rule(good)
	a := s.deployReleased(`{analysis: [{template: watch}], steps: [{weight: 50, approve: true}]}`)

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)

		judge.rule(bad)

		a.awaitEnd("v2", zv1.ReasonAnalysisFailed)
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.assertAnswers("v1", nil)
	})
}

func TestArmThatNeverStartsAbortsTheRelease(t *testing.T) {
	s, _ := newJudgedScenario(t)
	a := s.deployReleased(`
steps:
- experiment:
    arms: [{name: canary, from: Candidate, weight: 50, annotations: {sandbox.stackshift.io/fault: never-start}}]
    duration: 1s
    progressDeadline: 2s`)

	counts := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitEnd("v2", zv1.ReasonDeadlineExceeded)
		s.awaitArmsGone(&s.experiments(t)[0])
	})

	assert.Equal(t, counts.Total(), counts.Served["v1"])
}

func TestOnlyTheNewestExperimentsAreKept(t *testing.T) {
	const kept, runs = 5, 7
	s, judge := newJudgedScenario(t)
	judge.rule(good)
	step := `{analysis: [{template: verdict}]}, `
	a := s.deployReleased(fmt.Sprintf(`steps: [%s {approve: true}, %s]`, strings.Repeat(step, runs), step))

	a.update(version("v2"))
	a.awaitApprovalOf("v2", runs+1)
	judge.rule(unclear)
	a.give(release.Approve, "v2")
	for run := range runs {
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			assert.Equal(t, zv1.ReasonAnalysisInconclusive, status.Reason)
		})
		if run < runs-1 {
			a.give(release.Resume, "v2")
		}
	}
	a.give(release.Approve, "v2")
	a.awaitStable("v2")

	var all []string
	for _, e := range created[*zv1.StackExperiment](s) {
		all = append(all, e.Name)
	}
	require.Len(t, all, 2*runs)
	s.eventually(func(t *assert.CollectT) {
		assert.ElementsMatch(t, slices.Concat(all[runs-kept:runs], all[2*runs-kept:]), s.names(t, experiments))
	})
}

// Names are deterministic, so a run in one namespace tells which ones to take in another.
func TestTakenNamesAreLeftAlone(t *testing.T) {
	const plan = `steps: [{experiment: {arms: [{name: canary, from: Candidate}], duration: 1h}}]`
	start := func(s *scenario) *zv1.StackExperiment {
		a := s.deployReleased(plan)
		a.update(version("v2"))
		return a.awaitStepRun()
	}
	s := newScenario(t)
	rehearsal := newNamespace(t, shared)
	rehearsal.start(rehearsal.newDaemon(sandbox.DaemonOptions{Namespace: rehearsal.namespace}))
	rehearsal.applyExperiment("alone", armWith("")+", duration: 1h")
	runName := start(rehearsal).Name
	armName := rehearsal.awaitExperiment("alone", zv1.VerdictRunning).Status.Arms[0].Stack

	s.applyExperiment(runName, armWith("")+", duration: 1h")
	s.awaitExperiment(runName, zv1.VerdictRunning)
	s.awaitLastWrite()
	foreignRun := s.experiment(t, runName)
	foreignService, err := s.cluster.Kube.CoreV1().Services(s.namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: armName}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 1}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	assert.NotEqual(t, runName, start(s).Name)
	s.applyExperiment("alone", armWith("")+", duration: 1h")
	arm := s.awaitExperiment("alone", zv1.VerdictRunning).Status.Arms[0]

	assert.NotEqual(t, armName, arm.Stack)
	assert.EqualValues(t, 1, arm.Collisions)
	assert.Equal(t, foreignRun, s.experiment(t, runName))
	assert.Equal(t, foreignService, s.service(t, armName))
}
