package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAnEditOfRoutesReachesAllStacksUnderLoad(t *testing.T) {
	split := weights{"v1": 70, "v2": 30}
	a := newScenario(t).deploy("app", func(set *zv1.StackSet) { set.Spec.RouteEdits = zv1.RouteEditsAllStacks })
	added := "new." + a.host
	a.ship("v2")
	a.underLoad(func() {
		a.update(traffic(split), func(set *zv1.StackSet) {
			block := set.Spec.Ingress
			block.Hosts, block.ClassName = []string{a.host, added}, "skipper"
			block.TLS = []networkingv1.IngressTLS{{Hosts: block.Hosts, SecretName: "certificate"}}
			block.Paths = []zv1.IngressPath{
				{Path: "/", PathType: networkingv1.PathTypeExact},
				{Path: "/api", PathType: networkingv1.PathTypePrefix},
				{Path: "/old"},
			}
		})
		a.awaitWeights(split)
		a.await(zv1.ConditionReady)
		a.assertServed(split)
	})

	const requests = 50
	for path, failures := range map[string]int{"/": 0, "/api/a": 0, "/older": 0, "/apis": requests, "/a": requests} {
		target := a.target(added)
		target.Path = path
		counts, err := load.Sample(patiently(t), target, requests)
		require.NoError(t, err)
		assert.Equal(t, failures, counts.Failed(), path)
	}
	assert.EqualValues(t, 1, a.deployment(t, "app-v1").Generation)
}

func TestSkipperServesEveryShareWhileAnotherRouterTakesOver(t *testing.T) {
	split := weights{"v1": 60, "v2": 40}
	a := newScenario(t).deploy("app")
	a.underLoad(func() {
		a.ship("v2", func(set *zv1.StackSet) {
			set.Spec.Routing = zv1.Routing{ExternalIngress: &zv1.ExternalIngress{BackendPort: intstr.FromInt32(appPort)}}
		})
		a.switchTo(split)
		a.assertServed(split)
	})
}
