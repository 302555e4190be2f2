package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestStatusesDescribeTheSplit(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", replicas(2))
	a.ship("v2")
	a.ship("v3", replicas(1))
	a.switchTo(weights{"v1": 70, "v2": 30})
	a.await(zv1.ConditionReady)

	entry := func(stack string, weight zv1.Weight) zv1.ActualTraffic {
		return zv1.ActualTraffic{StackName: stack, ServiceName: stack, ServicePort: intstr.FromInt32(appPort), Weight: weight}
	}
	set := a.stackSet(t).Status
	assert.Equal(t, zv1.StackSetStatus{
		Stacks: 3, ReadyStacks: 3, StacksWithTraffic: 2, ObservedStackVersion: "v3",
		Traffic:     []zv1.ActualTraffic{entry("app-v1", 70), entry("app-v2", 30), entry("app-v3", 0)},
		Observation: set.Observation,
	}, set)
	assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(set.Observation))

	s.eventually(func(t *assert.CollectT) {
		stack := s.stack(t, "app-v2").Status
		assert.Equal(t, zv1.StackStatus{
			ActualTrafficWeight: 30, DesiredTrafficWeight: 30,
			Replicas: 2, ReadyReplicas: 2, UpdatedReplicas: 2, DesiredReplicas: 2,
			LabelSelector: "stack-version=v2,stackset=app",
			Observation:   stack.Observation,
		}, stack)
		assert.NotNil(t, s.stack(t, "app-v3").Status.NoTrafficSince)
	})
}

func TestStackIsReconcilingUntilItsPodsAreReady(t *testing.T) {
	s := newScenario(t)
	a := s.create("app", podFault(nodes.NeverStart))

	s.eventually(func(t *assert.CollectT) {
		stack := s.stack(t, "app-v1")
		assert.EqualValues(t, zv1.ReasonPodsNotReady,
			requireCondition(t, stack, stack.Status.Observation, zv1.ConditionReconciling).Reason)
		assert.Equal(t, []string{zv1.ConditionReconciling}, trueConditions(a.stackSet(t).Status.Observation))
		require.Len(t, s.names(t, pods), 1)
	})

	_, err := s.cluster.Kube.CoreV1().Pods(s.namespace).Patch(t.Context(), s.names(t, pods)[0], types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, nodes.FaultAnnotation), metav1.PatchOptions{})
	require.NoError(t, err)

	a.awaitStack("v1", zv1.ConditionReady)
	assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(s.stack(t, "app-v1").Status.Observation))
	a.await(zv1.ConditionReady)
}

func TestEditedTemplateWithoutANewVersionIsReported(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")

	a.update(replicas(3))

	assert.EqualValues(t, zv1.ReasonTemplateIgnored, a.await(zv1.ConditionWarning).Reason)
	assert.Equal(t, new(int32(1)), s.deployment(t, "app-v1").Spec.Replicas)
}
