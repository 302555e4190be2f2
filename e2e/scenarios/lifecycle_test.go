package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestIdleStackIsScaledDownAndComesBack(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", scaleDownAfter(0), replicas(2), autoscaled(2, 4, utilization(zv1.MetricCPU, 60)))

	a.underLoad(func() {
		a.update(version("v2"), traffic(weights{"v2": 100}))
		a.awaitReplicas("v1", 0)
		s.eventually(func(t *assert.CollectT) {
			assert.Len(t, s.names(t, pods), 2)
			assert.Equal(t, []string{"app-v2"}, s.names(t, hpas))
			stack := s.stack(t, "app-v1")
			assert.NotNil(t, stack.Status.NoTrafficSince)
			assert.EqualValues(t, zv1.ReasonScaledDown,
				requireCondition(t, stack, stack.Status.Observation, zv1.ConditionReady).Reason)
		})
		assert.Equal(t, []string{"app-v1", "app-v2"}, s.names(t, services))

		a.switchTo(weights{"v1": 100})
		assert.EqualValues(t, 2, s.deployment(t, "app-v1").Status.ReadyReplicas)
		assert.Contains(t, s.names(t, hpas), "app-v1")
		a.assertServed(weights{"v1": 100})
	})
}

func TestStacksOverTheLimitAreRemovedLongestIdleFirst(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", scaleDownAfter(0), keepIdleStacks(1))

	a.underLoad(func() {
		a.update(version("v2"), traffic(weights{"v2": 100}))
		a.awaitReplicas("v1", 0)
		a.update(version("v3"), traffic(weights{"v3": 100}))
		a.awaitReplicas("v2", 0)

		s.eventually(func(t *assert.CollectT) {
			for _, resource := range []schema.GroupVersionResource{stacks, deployments, services} {
				assert.Equal(t, []string{"app-v2", "app-v3"}, s.names(t, resource), resource.Resource)
			}
			assert.Equal(t, []string{"app-v2", "app-v2-traffic-segment", "app-v3", "app-v3-traffic-segment"},
				s.names(t, ingresses))
		})
	})
	s.awaitEvent("app", "DeletedExcessStack", "app-v1")
}

func TestDeletingAStackSetRemovesEverything(t *testing.T) {
	s := newScenario(t)
	s.deploy("app", autoscaled(1, 2, utilization(zv1.MetricCPU, 60)))

	require.NoError(t,
		s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).Delete(t.Context(), "app", metav1.DeleteOptions{}))

	s.eventually(func(t *assert.CollectT) {
		for _, resource := range []schema.GroupVersionResource{stacks, deployments, services, ingresses, hpas, pods} {
			assert.Empty(t, s.names(t, resource), resource.Resource)
		}
	})
}
