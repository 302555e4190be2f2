package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCrashingCandidateLosesItsRequestsUntilItRecovers(t *testing.T) {
	a := newScenario(t).deployReleased(`
health: {lossLimit: 1}
steps: [{weight: 50, mirror: 100, match: [{headers: [{name: x-beta, value: "1"}]}], approve: true}]`, replicas(2))
	beta := http.Header{"X-Beta": {"1"}}
	assertWithdrawn := func() {
		a.awaitWeights(weights{"v1": 100})
		a.awaitLastWrite()
		a.assertNoTrial()
		a.assertAnswers("v1", nil)
		a.assertAnswers("v1", beta)
	}
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	routes := a.names(t, ingresses)

	a.faultVersion("v2", nodes.Crash)

	a.awaitLosses(1)
	assertWithdrawn()
	assert.Contains(t, a.awaitWarningOf(zv1.ReasonUnhealthy), "app-v2")
	a.awaitEvent("app", string(release.EventUnhealthy), "app-v2")
	a.assertRests()

	a.underLoad(func() {
		a.faultVersion("v2", "")

		a.awaitApprovalOf("v2", 1)
		assert.ElementsMatch(t, routes, a.names(t, ingresses))
		a.assertAnswers("v2", beta)
		a.assertServed(weights{"v1": 50, "v2": 50})
	})

	a.faultVersion("v2", nodes.Crash)

	a.awaitOutcome("v2", zv1.OutcomeAborted, zv1.ReasonUnhealthy)
	a.awaitPhase(zv1.PhaseAborted, "v1")
	assertWithdrawn()
	assert.Contains(t, a.await(zv1.ConditionStalled).Message, "lossLimit")
}

func TestWatchThatPassesMakesTheVersionStable(t *testing.T) {
	s, judge := newJudgedScenario(t)
	a := s.deployReleased(`{keepPrevious: 1s, watch: {duration: 1s, analysis: [{template: verdict}]}}`, replicas(2))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitWatchOf("v2")
		a.assertAnswers("v2", nil)
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			assert.Equal(t, zv1.ReasonAnalysing, status.Reason, "the duration is over, and the verdict is not in")
		})
		a.awaitReplicas("v1", 2)

		judge.rule(good)

		a.awaitEnd("v2", zv1.ReasonPromoted)
		a.awaitStable("v2")
		a.awaitReplicas("v1", 0)
	})
}

func TestWatchRollsBackByAnalysisAndByHealth(t *testing.T) {
	s, judge := newJudgedScenario(t)
	a := s.deployReleased(`watch: {duration: 1h, analysis: [{template: watch}]}`, replicas(2))
	assertRolledBack := func(version string, reason zv1.Reason) {
		a.awaitOutcome(version, zv1.OutcomeRolledBack, reason)
		a.awaitPhase(zv1.PhaseRolledBack, "v1")
		a.assertAnswers("v1", nil)
	}
	judge.rule(good)

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitWatchOf("v2")

		judge.rule(bad)

		assertRolledBack("v2", zv1.ReasonAnalysisFailed)
		judge.rule(good)
		a.update(version("v3"))
		a.awaitWatchOf("v3")
		a.assertAnswers("v3", nil)
	})

	a.faultVersion("v3", nodes.Crash)

	assertRolledBack("v3", zv1.ReasonUnhealthy)
	a.awaitReplicas("v3", 0)
	a.assertRests()
}

func TestFixOfABrokenFirstVersionSkipsItsSteps(t *testing.T) {
	a := newScenario(t).createReleased("app", `steps: [{weight: 20, approve: true}, {weight: 50, approve: true}]`,
		replicas(3), podFault(nodes.NeverStart))
	a.eventually(func(t *assert.CollectT) { assert.Len(t, a.names(t, pods), 3) })
	a.awaitLastWrite()
	assert.Empty(t, a.actualWeights(t))
	assert.NotContains(t, trueConditions(a.stackSet(t).Status.Observation), zv1.ConditionReady)

	a.update(version("v2"), podFault(""))

	a.awaitStable("v2")
	a.awaitReplicas("v2", 3)
	a.assertAnswers("v2", nil)
	a.assertRests()
}

func TestFirstVersionWithoutPodsIsNotReady(t *testing.T) {
	s := newScenario(t)
	apps := []*app{s.create("by-hand", replicas(0)), s.createReleased("released", `{}`, replicas(0)).app}
	for _, a := range apps {
		a.eventually(func(t *assert.CollectT) { assert.Positive(t, a.deployment(t, a.name+"-v1").Status.ObservedGeneration) })
	}

	s.assertRests()

	for _, a := range apps {
		set := a.stackSet(t)
		assert.Equal(t, set.Generation, set.Status.ObservedGeneration, a.name)
		assert.NotContains(t, trueConditions(set.Status.Observation), zv1.ConditionReady, a.name)
	}
}

func TestStepsAreSizedForThePresentLoad(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`steps: [{weight: 10, approve: true}, {weight: 50, approve: true}]`,
		replicas(2), autoscaled(2, 20, utilization(zv1.MetricCPU, 70)))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		scale(s, "app-v1", 10)
		a.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 10, a.stack(t, "app-v1").Status.ReadyReplicas) })

		a.give(release.Approve, "v2")
		a.awaitApprovalOf("v2", 2)
		assert.EqualValues(t, 5, a.deployment(t, "app-v2").Status.ReadyReplicas)

		a.give(release.Approve, "v2")
		a.awaitWeights(weights{"v2": 100})
		assert.EqualValues(t, 10, a.deployment(t, "app-v2").Status.ReadyReplicas)
	})
}

func TestMoreReplicasReachTheServingStackWhilePausedOrAborted(t *testing.T) {
	a := newScenario(t).deployReleased(`steps: [{weight: 10, approve: true}]`,
		replicas(2), onTemplateChange(zv1.OnChangeNewStack))
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)

	a.underLoad(func() {
		a.update(replicas(4))
		a.awaitReplicas("v1", 4)
		a.awaitApprovalOf("v2", 1)

		a.give(release.Abort, "v2")
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.update(replicas(6))
		a.awaitReplicas("v1", 6)
		a.awaitReplicas("v2", 0)
	})

	a.awaitPhase(zv1.PhaseAborted, "v1")
	a.awaitNames(stacks, "app-v1", "app-v2")
}

func TestFailoverLendsTheShareOfADeadStack(t *testing.T) {
	a := newScenario(t).deploy("app", func(set *zv1.StackSet) { set.Spec.Failover = true })
	a.ship("v2")
	asked := weights{"v1": 60, "v2": 40}
	a.switchTo(asked)
	written := a.stackSet(t).Spec.Traffic

	a.faultVersion("v2", nodes.Crash)

	a.awaitWeights(weights{"v1": 100})
	a.assertServed(weights{"v1": 100})
	assert.Contains(t, a.awaitWarningOf(zv1.ReasonFailedOver), "app-v2")
	a.awaitStack("v2", zv1.ConditionPodTrouble) // The pods' reason is written a little later.
	a.assertRests()
	assert.Equal(t, written, a.stackSet(t).Spec.Traffic)

	a.underLoad(func() {
		a.faultVersion("v2", "")

		a.awaitWeights(asked)
		a.assertServed(asked)
	})
}

// assertOlderAttemptOnlyWarns crashes the candidate of a recorded app whose attempt has no record of health.
func (s *scenario) assertOlderAttemptOnlyWarns(name string) {
	s.t.Helper()
	a := releasedApp{&app{scenario: s, name: name}}
	before, routes := s.standing(), s.names(s.t, ingresses)
	require.Nil(s.t, before.releases[name].Health)

	a.faultVersion("v2", nodes.Crash)

	assert.Contains(s.t, a.awaitWarningOf(zv1.ReasonUnhealthy), "began under an earlier controller")
	s.awaitOnlyMeasurements()
	assert.Equal(s.t, before, s.standing())
	assert.Equal(s.t, routes, s.names(s.t, ingresses), "the route of its match stays")
	a.faultVersion("v2", "")
}

// The replacement of a crashing pod is healthy, so deleting that pod is a recovery.
func crashingContainersLoseTheirTraffic(t *testing.T, s *scenario) {
	a := s.deployContainers(`steps: [{weight: 50, approve: true}]`)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	pod := &a.podsOfVersion("v2")[0]

	require.NoError(t, s.cluster.Node.Break(patiently(t), pod, realnode.CrashLoop))

	a.awaitLosses(1)
	a.awaitWeights(weights{"v1": 100})
	a.assertAnswers("v1", nil) // Requests fail until the router has followed, so the load begins after that.
	a.underLoad(func() {
		s.deletePod(pod.Name)

		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 50, "v2": 50})
	})
}
