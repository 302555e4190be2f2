package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gatewayExamples holds the files in docs/examples that TestThroughTraefik runs. Each is serving v1 at the call.
var gatewayExamples = map[string]func(*testing.T, *app){
	"26-gateway-canary.yaml":    exampleGatewayCanary,
	"27-gateway-migration.yaml": exampleGatewayMigration,
}

func (s *scenario) deployGatewayExample(file string) *app {
	s.t.Helper()
	a := s.applyExample(s.cluster.Path("docs/examples/" + file))
	a.host = string(a.stackSet(s.t).Spec.HTTPRoute.Hostnames[0])
	a.awaitServing()
	return a
}

func exampleGatewayCanary(t *testing.T, deployed *app) {
	a, beta := releasedApp{deployed}, http.Header{"X-Beta": {"1"}}
	a.awaitStable("v1")

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertAnswers("v2", beta)
		a.assertAnswers("v1", http.Header{"X-Beta": {"11"}})
		a.assertAnswers("v1", nil)
		assert.Equal(t, map[string]int{"v2": 5}, a.sample(t, "basket-v2."+sandbox.ClusterDomain, 5).Served)

		a.give(release.Approve, "v2")
		a.awaitApprovalOf("v2", 2)
		a.assertServed(weights{"v1": 80, "v2": 20})
		assert.Len(t, a.httpRoute(t, a.name).Spec.Rules, 1, "the preview has ended")

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
	})
	a.assertRests()
}

func exampleGatewayMigration(t *testing.T, a *app) {
	skipper := a.throughSkipper()
	skipper.awaitServing()

	skipper.underLoad(func() {
		a.underLoad(func() {
			a.ship("v2")
			a.switchTo(weights{"v1": 70, "v2": 30})
			a.await(zv1.ConditionReady)
			skipper.assertServed(weights{"v1": 70, "v2": 30})
			a.assertServed(weights{"v1": 70, "v2": 30})
		})
	})

	a.underLoad(func() {
		a.update(dropIngress)
		a.awaitNames(ingresses)
		a.assertServed(weights{"v1": 70, "v2": 30})

		a.ship("v3")
		a.switchTo(weights{"v3": 100})
		a.assertServed(weights{"v3": 100})
	})
	assert.Empty(t, a.names(t, ingresses))
	a.assertRests()
}
