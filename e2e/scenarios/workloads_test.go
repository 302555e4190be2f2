package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// kubectl apply --prune lists by the label of its ApplySet, and deletes all that is not in the manifests.
func TestAnApplySetFindsNothingToPrune(t *testing.T) {
	const partOf = "applyset.kubernetes.io/part-of"
	s := newScenario(t)
	s.deploy("app", func(set *zv1.StackSet) { set.Labels[partOf] = "applyset-shop-v1" })
	wantNone := func(c *assert.CollectT) {
		for _, resource := range []schema.GroupVersionResource{stacks, deployments, services, ingresses, pods} {
			list, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).
				List(t.Context(), metav1.ListOptions{LabelSelector: partOf})
			require.NoError(c, err)
			assert.Empty(c, list.Items)
		}
	}
	s.eventually(wantNone)

	running := s.names(t, pods)
	for _, resource := range []schema.GroupVersionResource{stacks, deployments, services} {
		s.patchObject(resource, "app-v1", `{"metadata": {"labels": {"`+partOf+`": "applyset-shop-v1"}}}`)
	}
	s.eventually(wantNone)
	s.assertRests()
	assert.Equal(t, running, s.names(t, pods))
}

func TestAnOldPodDoesNotMakeAnEditedStackReady(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")

	s.patchObject(stacks, "app-v1",
		`{"spec": {"podTemplate": {"metadata": {"annotations": {"sandbox.stackshift.io/start-delay": "1h"}}}}}`)

	s.eventually(func(c *assert.CollectT) {
		status := s.stack(c, "app-v1").Status
		assert.Equal(c, []int32{2, 1, 1}, []int32{status.Replicas, status.UpdatedReplicas, status.ReadyReplicas})
	})
	assert.EqualValues(t, zv1.ReasonPodsNotReady, a.awaitStack("v1", zv1.ConditionReconciling).Reason)
}

func TestACloneSetWithPodsToDeleteAndAPartition(t *testing.T) {
	s := newScenario(t)
	onCloneSet := func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Workload = zv1.WorkloadCloneSet }
	a := s.deploy("app", replicas(2), onCloneSet)
	cloneSet := func(c require.TestingT) map[string]any {
		object, err := s.cluster.Dynamic.Resource(kruise.Resource).Namespace(s.namespace).
			Get(t.Context(), "app-v1", metav1.GetOptions{})
		require.NoError(c, err)
		return object.Object
	}
	doomed := s.names(t, pods)[0]

	s.patchObject(stacks, "app-v1", `{"spec": {"cloneSet": {"scaleStrategy": {"podsToDelete": ["`+doomed+`"]}}}}`)
	s.eventually(func(c *assert.CollectT) { assert.NotContains(c, s.names(c, pods), doomed) })
	a.awaitStack("v1", zv1.ConditionReady)

	s.patchObject(stacks, "app-v1", `{"spec": {"cloneSet": {"updateStrategy": {"partition": 1}}, `+
		`"podTemplate": {"metadata": {"annotations": {"edited": "yes"}}}}}`)
	a.awaitStack("v1", zv1.ConditionReady)
	s.assertRests()
	updated, _, _ := unstructured.NestedInt64(cloneSet(t), "status", "updatedReplicas")
	assert.EqualValues(t, 1, updated)
	names, _, _ := unstructured.NestedStringSlice(cloneSet(t), "spec", "scaleStrategy", "podsToDelete")
	assert.Empty(t, names)
}
