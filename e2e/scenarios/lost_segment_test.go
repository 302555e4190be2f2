package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestALostSegmentIsCoveredWhileAQuotaRefusesIt(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`steps: [{weight: 60, approve: true}]`)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)

	// Each Stack has two Ingresses, so the quota is full even once one is gone.
	quotas := s.cluster.Kube.CoreV1().ResourceQuotas(s.namespace)
	full := corev1.ResourceList{"count/ingresses.networking.k8s.io": resource.MustParse("3")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "full"}, Spec: corev1.ResourceQuotaSpec{Hard: full}}
	quota, err := quotas.Create(t.Context(), quota, metav1.CreateOptions{})
	require.NoError(t, err)
	routes := s.cluster.Kube.NetworkingV1().Ingresses(s.namespace)
	s.eventually(func(t *assert.CollectT) {
		probe := get(s.t.Context(), t, routes, "app-v1")
		probe.ObjectMeta = metav1.ObjectMeta{Name: "probe"}
		_, err := routes.Create(s.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(t, err, "exceeded quota")
	})

	require.NoError(t, routes.Delete(t.Context(), "app-v2-traffic-segment", metav1.DeleteOptions{}))
	a.awaitWeights(weights{"v1": 100})
	assert.Contains(t, a.await(zv1.ConditionStalled).Message, "exceeded quota")
	assert.Equal(t, map[string]int{"v1": 50}, a.sample(t, a.host, 50).Served)

	a.underLoad(func() {
		require.NoError(t, quotas.Delete(t.Context(), quota.Name, metav1.DeleteOptions{}))
		a.awaitWeights(weights{"v1": 40, "v2": 60})
	})
	a.awaitApprovalOf("v2", 1)
	a.give(release.Approve, "v2")
	a.awaitStable("v2")
}
