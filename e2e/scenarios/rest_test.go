package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestSettledClusterSeesNoWrite(t *testing.T) {
	s := newScenario(t)
	split := s.deploy("split", replicas(2), autoscaled(2, 4, utilization(zv1.MetricCPU, 60)))
	split.ship("v2")
	split.switchTo(weights{"v1": 29, "v2": 71})
	retired := s.deploy("retired", scaleDownAfter(0))
	retired.update(version("v2"), traffic(weights{"v2": 100}))
	retired.awaitReplicas("v1", 0)
	unrouted := s.create("unrouted", func(set *zv1.StackSet) { set.Spec.Ingress = nil })
	for _, a := range []*app{split, retired, unrouted} {
		a.await(zv1.ConditionReady)
	}

	s.assertRests()

	before := len(s.daemon.API.Writes())
	require.NoError(t, s.daemon.Restart(patiently(t)))
	s.awaitPasses(10)
	assert.Empty(t, last(40, s.daemon.API.Writes()[before:]), "writes of a fresh process")
}

func TestForeignMetadataCausesNoWrite(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	s.awaitPasses(3)
	before := len(s.daemon.API.Requests(apiproxy.Request.IsRouteWrite))

	_, err := s.cluster.Kube.NetworkingV1().Ingresses(s.namespace).Patch(t.Context(), "app-v1-traffic-segment",
		types.MergePatchType, []byte(`{"metadata":{"annotations":{"example.org/seen":"yes"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	s.awaitPasses(5)
	assert.Len(t, s.daemon.API.Requests(apiproxy.Request.IsRouteWrite), before)

	a.switchTo(weights{"v2": 100})
	assert.Equal(t, "yes", s.ingress(t, "app-v1-traffic-segment").Annotations["example.org/seen"])
}
