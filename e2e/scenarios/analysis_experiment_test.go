package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestExperimentsEndAndRemoveTheirArms(t *testing.T) {
	s, _ := newJudgedScenario(t)
	s.deploy("app")
	s.applyExperiment("timed", `arms: [{name: copy, stackName: app-v1}], duration: 1s`)
	s.applyExperiment("late", armWith(nodes.FaultAnnotation+": "+nodes.NeverStart)+`, duration: 1s, progressDeadline: 2s`)
	s.applyExperiment("terminated", armWith("")+`, analysis: [{template: verdict}]`)
	s.applyExperiment("deleted", armWith("")+`, analysis: [{template: verdict}]`)

	s.awaitMeasurements("terminated", 1)
	s.patchObject(experiments, "terminated", `{"spec": {"terminate": true}}`)
	deleted := s.awaitMeasurements("deleted", 1)
	require.NoError(t,
		s.cluster.Zalando.ZalandoV1().StackExperiments(s.namespace).Delete(t.Context(), "deleted", metav1.DeleteOptions{}))

	terminated, late := s.awaitExperiment("terminated", zv1.VerdictCancelled), s.awaitExperiment("late", zv1.VerdictFailed)
	assert.Equal(t, zv1.VerdictCancelled, terminated.Status.Metrics[0].Phase)
	assert.Equal(t, zv1.ReasonDeadlineExceeded, late.Status.Reason)
	for _, e := range []*zv1.StackExperiment{
		terminated, late, deleted, s.awaitExperiment("timed", zv1.VerdictSuccessful),
	} {
		s.awaitArmsGone(e)
	}
	s.assertEachPodHadOnlyItsOwnService()
	s.assertRests()
}

func TestJobsDecideAndNoneIsLeftRunning(t *testing.T) {
	s := newScenario(t)
	for name, fault := range map[string]string{"passes": "", "fails": nodes.Crash, "hangs": nodes.NeverFinish} {
		s.applyTemplate(name, fmt.Sprintf(`metrics: [{name: job, job: {backoffLimit: 0,
  template: {metadata: {annotations: {%s: %q}},
  spec: {restartPolicy: Never, containers: [{name: job, image: %s}]}}}}]`, nodes.FaultAnnotation, fault, name))
	}
	s.applyExperiment("terminated", `analysis: [{template: hangs}]`)
	s.eventually(func(t *assert.CollectT) { assert.Len(t, s.runningPods(t), 1) })
	s.daemon.Kill()
	s.start(s.daemon)
	s.applyExperiment("passes", `analysis: [{template: passes}]`)
	s.applyExperiment("fails", `analysis: [{template: fails}, {template: hangs}]`)

	s.awaitExperiment("passes", zv1.VerdictSuccessful)
	failed := s.awaitExperiment("fails", zv1.VerdictFailed).Status.Metrics
	assert.Equal(t, []zv1.Verdict{zv1.VerdictFailed, zv1.VerdictCancelled},
		[]zv1.Verdict{failed[0].Phase, failed[1].Phase})
	s.awaitExperiment("terminated", zv1.VerdictRunning)
	s.patchObject(experiments, "terminated", `{"spec": {"terminate": true}}`)
	s.awaitExperiment("terminated", zv1.VerdictCancelled)

	s.eventually(func(t *assert.CollectT) { assert.Empty(t, s.runningPods(t)) })
	s.assertRests()
	assert.Len(t, created[*batchv1.Job](s), 4, "one for each metric, in spite of the restart")
	require.NoError(t, s.cluster.Zalando.ZalandoV1().StackExperiments(s.namespace).
		DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	s.awaitNames(jobs)
	s.awaitNames(pods)
}

func TestAJobThatTimesOutOrCrashesFailsAtItsFirstTry(t *testing.T) {
	s := newScenario(t)
	// The pod outlasts the test, so the Job never gets beyond FailureTarget.
	s.applyTemplate("hang", `metrics: [{name: m, job: {activeDeadlineSeconds: 5, template: {
  metadata: {annotations: {sandbox.stackshift.io/fault: never-finish, sandbox.stackshift.io/stop-delay: 100s}},
  spec: {terminationGracePeriodSeconds: 120, containers: [{name: c, image: hang}]}}}}]`)
	s.applyTemplate("retry", `metrics: [{name: m, job: {template: {
  metadata: {annotations: {sandbox.stackshift.io/fault: crash}}, spec: {containers: [{name: c, image: retry}]}}}}]`)
	s.applyExperiment("hang", `analysis: [{template: hang}]`)
	s.applyExperiment("retry", `analysis: [{template: retry}]`)

	s.awaitExperiment("hang", zv1.VerdictFailed)
	s.awaitExperiment("retry", zv1.VerdictFailed)
	assert.Len(t, created[*batchv1.Job](s), 2)
	assert.Len(t, created[*corev1.Pod](s), 2)
}

func (s *scenario) runningPods(t require.TestingT) []corev1.Pod {
	list, err := s.cluster.Kube.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{
		FieldSelector: "status.phase=Running",
	})
	require.NoError(t, err)
	return list.Items
}

func TestRunKeepsItsCopyOfAClusterTemplate(t *testing.T) {
	t.Parallel()
	j := new(judge)
	j.rule(undecided)
	flag := endpointsFlag(t, endpoint{Name: "judge", URL: serve(t, j)})
	s := newNamespace(t, shared)
	everywhere, err := shared.NewIdentity(patiently(t), "", fullRole(t))
	require.NoError(t, err)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Identity: everywhere, Args: []string{flag}}))
	s.applyObject("ClusterStackAnalysisTemplate", s.namespace, `metrics: [{count: 1, `+askJudge+`}]`)
	s.applyExperiment("run", `analysis: [{clusterScope: true, template: `+s.namespace+`}]`)
	s.awaitMeasurements("run", 1)

	require.NoError(t, s.cluster.Zalando.ZalandoV1().ClusterStackAnalysisTemplates().
		Delete(t.Context(), s.namespace, metav1.DeleteOptions{}))
	s.awaitPasses(2)
	j.rule(good)

	s.awaitExperiment("run", zv1.VerdictSuccessful)
}

func TestBadTemplatesStartNothing(t *testing.T) {
	s, judge := newJudgedScenario(t, endpoint{
		Name:       "theirs",
		URL:        serve(t, http.NotFoundHandler()),
		Namespaces: []string{"other"},
	})
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	query := func(endpoint, query, rest string) string {
		return fmt.Sprintf(`prometheus: {endpoint: %s, query: %q}, %s`, endpoint, query, rest)
	}
	costly := "result > 0.0"
	for name := range strings.SplitSeq("abcdefgh", "") {
		costly = ten + ".all(" + name + ", " + costly + ")"
	}
	cases := map[string]struct{ metric, named string }{
		"no-template":    {"", "no-template"},
		"no-endpoint":    {query("nowhere", "up", "successCondition: result > 0.0"), "nowhere"},
		"their-endpoint": {query("theirs", "up", "successCondition: result > 0.0"), "theirs"},
		"placeholder": {
			query("judge", `up{a="{{candidate.colour}}"}`, "successCondition: result > 0.0"), "candidate.colour",
		},
		"syntax": {query("judge", "up", "successCondition: result >"), "successCondition"},
		"costly": {query("judge", "up", fmt.Sprintf("successCondition: %q", costly)), "successCondition"},
		"tolerant": {
			query("judge", "up", "successCondition: result > 0.0, interval: 1s, count: 2, failureLimit: 2"), "failureLimit",
		},
		"unconditional": {query("judge", "up", "count: 1"), "Condition"},
		"climbing":      {`web: {endpoint: judge, path: /a/../../admin}`, "path"},
	}
	for name, c := range cases {
		if c.metric != "" {
			s.applyTemplate(name, `metrics: [{name: metric, `+c.metric+`}]`)
		}
		s.applyExperiment(name, armWith("")+`, analysis: [{template: `+name+`}]`)
	}
	endless := s.createReleased("endless", `steps: [{analysis: [{template: watch}]}]`)
	a := s.deployReleased(`steps: [{weight: 50}, ` +
		`{experiment: {arms: [{name: canary, from: Candidate}], analysis: [{template: syntax}]}}]`)
	a.update(version("v2"))
	endless.awaitStable("v1")
	endless.update(version("v2"))

	endless.awaitPhase(zv1.PhasePending, "v1")
	assert.Contains(t, endless.await(zv1.ConditionStalled).Message, "nothing can end it")
	a.awaitPhase(zv1.PhasePending, "v1")
	assert.Contains(t, a.await(zv1.ConditionStalled).Message, "successCondition")
	for name, c := range cases {
		var stalled metav1.Condition
		s.eventually(func(t *assert.CollectT) {
			e := s.experiment(t, name)
			stalled = requireCondition(t, e, e.Status.Observation, zv1.ConditionStalled)
		})
		assert.Contains(t, stalled.Message, c.named, name)
		assert.Equal(t, zv1.VerdictPending, s.experiment(t, name).Status.Phase, name)
	}
	s.assertRests()
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
	for _, stack := range created[*zv1.Stack](s) {
		assert.Contains(t, []string{"app-v1", "app-v2", "endless-v1", "endless-v2"}, stack.Name)
	}

	s.patchObject(experiments, "no-template", `{"spec": {"progressDeadline": "1s"}}`)
	s.awaitExperiment("no-template", zv1.VerdictError)
	judge.rule(good)
	s.applyTemplate("syntax", `metrics: [{count: 1, `+askJudge+`}]`)
	s.awaitExperiment("syntax", zv1.VerdictSuccessful)
	a.awaitEnd("v2", zv1.ReasonPromoted)
}
