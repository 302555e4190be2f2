package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReleaseInHeldBatchesOnACloneSet(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`{autoscaling: Hold, keepPrevious: 1s, `+
		`steps: [{replicas: 1, approve: true}, {replicas: 100%, weight: 50, approve: true}]}`,
		replicas(3), autoscaled(2, 6, utilization(zv1.MetricCPU, 60)), func(set *zv1.StackSet) {
			set.Spec.StackTemplate.Spec.Workload = zv1.WorkloadCloneSet
			set.Spec.StackTemplate.Spec.CloneSet = &zv1.CloneSet{
				UpdateStrategy: &runtime.RawExtension{Raw: []byte(`{"type":"InPlaceIfPossible"}`)},
			}
		})
	cloneSet := func(t require.TestingT, name string) map[string]any {
		object, err := s.cluster.Dynamic.Resource(kruise.Resource).Namespace(s.namespace).Get(s.t.Context(), name,
			metav1.GetOptions{})
		require.NoError(t, err)
		return object.Object
	}
	awaitSize := func(name string, ready int64, minimum, maximum int32) {
		t.Helper()
		s.eventually(func(t *assert.CollectT) {
			have, _, _ := unstructured.NestedInt64(cloneSet(t, name), "status", "updatedReadyReplicas")
			assert.Equal(t, ready, have)
			hpa := s.hpa(t, name).Spec
			assert.Equal(t,
				autoscalingv2.CrossVersionObjectReference{APIVersion: "apps.kruise.io/v1alpha1", Kind: "CloneSet", Name: name},
				hpa.ScaleTargetRef)
			assert.Equal(t, []int32{minimum, maximum}, []int32{*hpa.MinReplicas, hpa.MaxReplicas})
		})
	}
	awaitSize("app-v1", 3, 2, 6)

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		awaitSize("app-v1", 3, 3, 3)
		awaitSize("app-v2", 1, 1, 1)
		a.assertAnswers("v1", nil)

		a.give(release.Approve, "v2")
		a.awaitApprovalOf("v2", 2)
		awaitSize("app-v1", 3, 3, 3)
		awaitSize("app-v2", 3, 3, 3)
		a.assertServed(weights{"v1": 50, "v2": 50})

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		awaitSize("app-v2", 3, 2, 6)
		a.assertAnswers("v2", nil)
		s.eventually(func(t *assert.CollectT) { assert.Len(t, s.names(t, pods), 3) })
	})

	// The user's strategy is repaired, and the defaults beside it are no reason to write.
	s.patchObject(kruise.Resource, "app-v2", `{"spec": {"updateStrategy": {"type": "ReCreate"}}}`)
	s.eventually(func(t *assert.CollectT) {
		strategy, _, _ := unstructured.NestedMap(cloneSet(t, "app-v2"), "spec", "updateStrategy")
		assert.Subset(t, strategy, map[string]any{"type": "InPlaceIfPossible", "maxUnavailable": "20%"})
		assert.Zero(t, s.stack(t, "app-v1").Status.Replicas)
	})
	a.await(zv1.ConditionReady)
	s.assertRests()
	assert.Empty(t, s.names(t, deployments))
}
