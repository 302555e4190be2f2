package scenarios

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReleaseAsCanary(t *testing.T) {
	a := newScenario(t).deployReleased(`{keepPrevious: 1s, steps: [{weight: 25, approve: true}, {weight: 60, wait: 1s}]}`,
		replicas(3))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 75, "v2": 25})
		assert.Equal(t, new(int32(1)), a.deployment(t, "app-v2").Spec.Replicas)
		assert.Equal(t, new(int32(3)), a.deployment(t, "app-v1").Spec.Replicas)
		assert.EqualValues(t, zv1.ReasonAwaitingApproval, a.await(zv1.ConditionPaused).Reason)
		assert.Equal(t, []string{"Paused", "1"}, a.printed("Phase", "Step"))
		a.assertRests()

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		a.awaitReplicas("v1", 0)
	})

	a.awaitReplicas("v2", 3)
	a.awaitOutcome("v2", zv1.OutcomeStable, zv1.ReasonPromoted)
	a.awaitEvent("app", string(release.EventStep), "step 2 of 2: 2 replicas, 60")
	a.await(zv1.ConditionReady)
	assert.Equal(t, []string{"Stable"}, a.printed("Phase"))
	assert.EqualValues(t, 2, a.stackSet(t).Generation, "only the user has written the spec")
}

func TestReleaseAsBlueGreen(t *testing.T) {
	// A Stack's own host comes from its name, and all scenarios share one router.
	s := newScenario(t)
	a := releasedApp{s.deploy(s.namespace, replicas(2), s.releasePlan(`steps: [{replicas: 100%, approve: true}]`))}
	blue, green := a.name+"-v1", a.name+"-v2"

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		assert.EqualValues(t, 2, a.deployment(t, green).Status.ReadyReplicas)
		a.assertAnswers("v1", nil)
		assert.Zero(t, a.cluster.Received(a.namespace, "v2", "/"))
		assert.Equal(t, map[string]int{"v2": 5}, a.sample(t, green+"."+sandbox.ClusterDomain, 5).Served)

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
	})

	assert.Equal(t, new(int32(2)), a.deployment(t, blue).Spec.Replicas, "the way back stays warm")
}

func TestReleaseIsRolledBackByGitAndByCommand(t *testing.T) {
	// A rollback that went through this step would wait for ever.
	a := newScenario(t).deployReleased(`{keepPrevious: 1s, steps: [{weight: 50, approve: true}]}`)
	promote := func(name string) {
		a.update(version(name))
		a.awaitApprovalOf(name, 1)
		a.give(release.Promote, name)
		a.awaitStable(name)
	}

	a.underLoad(func() {
		promote("v2")
		a.awaitReplicas("v1", 0)
		a.update(version("v1"))
		a.awaitStable("v1")
		a.assertAnswers("v1", nil)
		a.awaitOutcome("v1", zv1.OutcomeStable, zv1.ReasonRolledBack)

		promote("v3")
		a.give(release.Rollback, "v1")
		a.awaitPhase(zv1.PhaseRolledBack, "v1")
		a.assertAnswers("v1", nil)
		a.awaitOutcome("v3", zv1.OutcomeRolledBack, zv1.ReasonRolledBack)
		a.awaitReplicas("v3", 0)
	})

	assert.EqualValues(t, zv1.ReasonRolledBack, a.await(zv1.ConditionStalled).Reason)
	assert.Equal(t, "v3", a.stackSet(t).Spec.StackTemplate.Spec.Version)
}

// printed returns the StackSet's cells in the table that kubectl get shows.
func (a releasedApp) printed(columns ...string) (cells []string) {
	a.t.Helper()
	body, err := a.cluster.Kube.Discovery().RESTClient().Get().
		AbsPath("/apis/zalando.org/v1/namespaces", a.namespace, "stacksets", a.name).
		SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(a.t.Context())
	require.NoError(a.t, err)
	var table metav1.Table
	require.NoError(a.t, json.Unmarshal(body, &table))
	require.Len(a.t, table.Rows, 1)
	for i, column := range table.ColumnDefinitions {
		if column.Priority == 0 && slices.Contains(columns, column.Name) {
			cells = append(cells, fmt.Sprint(table.Rows[0].Cells[i]))
		}
	}
	return cells
}
