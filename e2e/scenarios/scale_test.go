package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// scale sends what kubectl scale does.
func (a *app) scale(replicas int32) error {
	_, err := a.cluster.Dynamic.Resource(zv1.SchemeGroupVersion.WithResource("stacksets")).Namespace(a.namespace).Patch(
		a.t.Context(), a.name, types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas),
		metav1.PatchOptions{}, "scale")
	return err
}

func TestAStackSetIsScaledByItsSubresource(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")

	require.NoError(t, a.scale(0), "a StackSet without spec.replicas")
	a.awaitReplicas("v1", 0)
	s.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		waiting := requireCondition(t, set, set.Status.Observation, zv1.ConditionReconciling)
		assert.EqualValues(t, zv1.ReasonScaledToZero, waiting.Reason)
	})
	require.NoError(t, a.scale(2))
	a.awaitReplicas("v1", 2)
	a.awaitServing()
	assert.Nil(t, s.stack(t, "app-v1").Spec.Replicas)

	a.update(func(set *zv1.StackSet) { set.Spec.Replicas = nil }, autoscaled(1, 3, utilization(zv1.MetricCPU, 50)))
	assert.ErrorContains(t, a.scale(2), "exclude each other")
	a.awaitReplicas("v1", 1)
}
