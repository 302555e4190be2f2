package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestExternalIngressGetsItsWeightsThroughTheStatus(t *testing.T) {
	s := newScenario(t)
	port := intstr.FromInt32(appPort)
	a := s.create("app", scaleDownAfter(0), func(set *zv1.StackSet) {
		set.Spec.Routing = zv1.Routing{ExternalIngress: &zv1.ExternalIngress{BackendPort: port}}
	})
	a.await(zv1.ConditionReady)

	a.update(version("v2"), podFault(nodes.NeverStart), traffic(weights{"v2": 100}))
	s.awaitEvent("app", "TrafficNotSwitched", "app-v2")
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))

	a.update(version("v3"), podFault(""), traffic(weights{"v3": 100}))
	a.awaitReplicas("v1", 0)
	assert.Equal(t, []zv1.ActualTraffic{
		{StackName: "app-v1", ServiceName: "app-v1", ServicePort: port},
		{StackName: "app-v2", ServiceName: "app-v2", ServicePort: port},
		{StackName: "app-v3", ServiceName: "app-v3", ServicePort: port, Weight: 100},
	}, a.stackSet(t).Status.Traffic)
	assert.Empty(t, s.names(t, ingresses))
}
