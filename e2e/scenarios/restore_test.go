package scenarios

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const restorePlan = `steps: [{weight: 60, approve: true}]`

// backUp returns the app's objects as a restore creates them, with their old owners.
func (a releasedApp) backUp() (backup []unstructured.Unstructured) {
	a.t.Helper()
	// The record follows the status, so it is current once the daemon has nothing left to write.
	a.awaitLastWrite()
	for _, resource := range []schema.GroupVersionResource{ingresses, services, deployments, stacks, stackSetResource} {
		list, err := a.cluster.Dynamic.Resource(resource).Namespace(a.namespace).List(a.t.Context(), metav1.ListOptions{})
		require.NoError(a.t, err)
		backup = append(backup, list.Items...)
	}
	for _, object := range backup {
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
		delete(object.Object, "status")
	}
	return backup
}

// deleteStackSet waits until the StackSet is gone.
func (a releasedApp) deleteStackSet(policy metav1.DeletionPropagation) {
	a.t.Helper()
	sets := a.cluster.Zalando.ZalandoV1().StackSets(a.namespace)
	require.NoError(a.t, sets.Delete(a.t.Context(), a.name, metav1.DeleteOptions{PropagationPolicy: &policy}))
	a.awaitNames(stackSetResource)
}

// loseEverything deletes the StackSet with all that it has.
func (a releasedApp) loseEverything() {
	a.t.Helper()
	a.deleteStackSet(metav1.DeletePropagationBackground)
	for _, resource := range []schema.GroupVersionResource{stacks, ingresses, services, deployments} {
		a.awaitNames(resource)
	}
}

// restore leaves out an object whose name is taken, as backup tools do.
func (a releasedApp) restore(backup []unstructured.Unstructured) {
	a.t.Helper()
	for i := range backup {
		_, err := a.clientFor(&backup[i]).Create(a.t.Context(), &backup[i], metav1.CreateOptions{})
		if !apierrors.IsAlreadyExists(err) {
			require.NoError(a.t, err)
		}
	}
}

func (a releasedApp) awaitRestoredPause() {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		paused := requireCondition(t, set, set.Status.Observation, zv1.ConditionPaused)
		assert.EqualValues(t, zv1.ReasonRestored, paused.Reason)
	})
	a.awaitStack("v1", zv1.ConditionReady)
	a.awaitStack("v2", zv1.ConditionReady)
}

func TestAReleaseSurvivesOrphaningAndARestore(t *testing.T) {
	a := newScenario(t).deployReleased(restorePlan, replicas(2))
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	backup, canary := a.backUp(), weights{"v1": 40, "v2": 60}

	running := a.names(t, pods)
	a.underLoad(func() {
		a.deleteStackSet(metav1.DeletePropagationOrphan)
		a.createReleased(a.name, restorePlan, replicas(2), version("v2"))
		a.awaitRestoredPause()
	})
	a.assertServed(canary)
	assert.Equal(t, running, a.names(t, pods))

	a.loseEverything()
	for i := range backup {
		backup[i].SetOwnerReferences(nil)
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	a.restore(backup)
	a.awaitRestoredPause()
	a.awaitWeights(canary)
	a.eventually(func(t *assert.CollectT) { assert.Empty(t, a.sample(t, a.host, 50).Failures) })
	a.assertServed(canary)
	a.underLoad(func() {
		a.give(release.Abort, "v2")
		a.awaitPhase(zv1.PhaseAborted, "v1")
	})
	a.assertAnswers("v1", nil)
}

func TestAnAbortedVersionDoesNotReturnWithARestore(t *testing.T) {
	a := newScenario(t).deployReleased(restorePlan)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	a.give(release.Abort, "v2")
	a.awaitPhase(zv1.PhaseAborted, "v1")
	a.awaitLastWrite()

	// A tool that syncs from Git takes all its fields by force, and the record is none of them.
	manifest := &zv1.StackSet{Spec: a.stackSet(t).Spec}
	manifest.APIVersion, manifest.Kind, manifest.Name = zv1.APIVersion, "StackSet", a.name
	body, err := json.Marshal(manifest)
	require.NoError(t, err)
	applied, err := a.cluster.Zalando.ZalandoV1().StackSets(a.namespace).Patch(t.Context(), a.name, types.ApplyPatchType,
		body, metav1.PatchOptions{FieldManager: "git", Force: new(true)})
	require.NoError(t, err)
	assert.Contains(t, applied.Annotations[zv1.AnnotationReleaseRecord], `"failed":[{"stack":"app-v2"`)

	// The objects still name their old owners, so all but the StackSet are collected.
	backup := a.backUp()
	a.loseEverything()
	a.restore(backup)
	assert.EqualValues(t, zv1.ReasonRestoring, a.await(zv1.ConditionStalled).Reason)
	for _, resource := range []schema.GroupVersionResource{stacks, ingresses, services, deployments} {
		a.awaitNames(resource)
	}

	for i := range backup {
		backup[i].SetOwnerReferences(nil)
	}
	a.restore(backup)
	a.awaitPhase(zv1.PhaseAborted, "v1")
	a.awaitStack("v1", zv1.ConditionReady)
	a.eventually(func(t *assert.CollectT) { assert.Empty(t, a.sample(t, a.host, 1).Failures) })
	a.assertAnswers("v1", nil)
}
