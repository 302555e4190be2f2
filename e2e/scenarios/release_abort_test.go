package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReleaseIsAbortedAtEachStep(t *testing.T) {
	a := newScenario(t).deployReleased(`
steps:
- {approve: true, match: [{headers: [{name: x-beta, value: "1"}]}]}
- {approve: true, mirror: 50}
- {approve: true, weight: 50}
- {approve: true, weight: 100}`, replicas(2))
	beta := http.Header{"X-Beta": {"1"}}

	a.underLoad(func() {
		a.update(version("v2"))
		for abortAt := int32(1); abortAt <= 4; abortAt++ {
			if abortAt > 1 {
				a.give(release.Retry, "v2")
			}
			a.awaitApprovalOf("v2", 1)
			a.assertAnswers("v2", beta)
			for step := int32(2); step <= abortAt; step++ {
				a.give(release.Approve, "v2")
				a.awaitApprovalOf("v2", step)
			}

			a.give(release.Abort, "v2")

			a.awaitPhase(zv1.PhaseAborted, "v1")
			a.assertAnswers("v1", beta)
			a.assertNoTrial()
			a.awaitReplicas("v2", 0)
		}
	})

	a.awaitOutcome("v2", zv1.OutcomeAborted, zv1.ReasonAbortedByCommand)
	assert.EqualValues(t, zv1.ReasonAbortedByCommand, a.await(zv1.ConditionStalled).Reason)
	a.assertRests()
}

func TestReleaseOfAVersionThatNeverStarts(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`steps: [{weight: 50, deadline: 2s}]`)

	counts := a.underLoad(func() {
		a.update(version("v2"), podFault(nodes.NeverStart))
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.awaitOutcome("v2", zv1.OutcomeAborted, zv1.ReasonDeadlineExceeded)
		assert.Contains(t, a.await(zv1.ConditionStalled).Message, "step 1 of 1 was not reached within 2s")
		a.awaitReplicas("v2", 0)

		// With no steps, it is the promotion that cannot end.
		a.update(version("v3"), s.releasePlan(`{}`))
		a.awaitPhase(zv1.PhasePromoting, "v1")
		a.give(release.Abort, "v3")
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.awaitReplicas("v3", 0)
	})

	assert.Equal(t, counts.Total(), counts.Served["v1"])
}

func TestReleaseGivesWayToAThirdVersion(t *testing.T) {
	a := newScenario(t).deployReleased(`steps: [{weight: 40, approve: true}]`, replicas(2))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)

		a.update(version("v3"))

		a.awaitApprovalOf("v3", 1)
		a.assertServed(weights{"v1": 60, "v3": 40})
		a.awaitOutcome("v2", zv1.OutcomeAborted, zv1.ReasonSuperseded)
		a.awaitReplicas("v2", 0)
		a.give(release.Approve, "v3")
		a.awaitStable("v3")
		a.assertAnswers("v3", nil)
	})
}

func TestReleaseIsAbortedWithinMaxSurge(t *testing.T) {
	a := newScenario(t).deployReleased(`{maxSurge: 1, steps: [{weight: 100, approve: true}]}`, replicas(3),
		outliveEndpoints)

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertAnswers("v2", nil)
		a.awaitReplicas("v1", 1)

		a.give(release.Abort, "v2")

		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.assertAnswers("v1", nil)
		a.awaitReplicas("v1", 3)
		a.awaitReplicas("v2", 0)
	})

	assert.Equal(t, map[string]int32{"deployments": 4, "pods": 4}, a.peakReplicas())
}

// outliveEndpoints is what any pod needs that is removed while its Stack has traffic: the
// router hears of it only through the endpoints, so no drain time can cover it.
func outliveEndpoints(set *zv1.StackSet) {
	set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 3}},
	}
}

// peakReplicas returns the most that Deployments ever asked for together, and the most pods
// that there were, leaving out those that were being deleted.
func (a releasedApp) peakReplicas() map[string]int32 {
	changes, err := a.history.Changes(patiently(a.t))
	require.NoError(a.t, err)
	size := func(object runtime.Object) int32 {
		switch object := object.(type) {
		case *appsv1.Deployment:
			return *object.Spec.Replicas
		case *corev1.Pod:
			if object.DeletionTimestamp == nil {
				return 1
			}
		}
		return 0
	}
	now, peak := map[string]int32{}, map[string]int32{}
	for _, change := range changes {
		if now[change.Resource] += size(change.New) - size(change.Old); now[change.Resource] > peak[change.Resource] {
			peak[change.Resource] = now[change.Resource]
		}
	}
	return peak
}
