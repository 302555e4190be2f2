package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const meshExample = "34-mesh-canary.yaml"

// No mesh runs, so nothing writes a status or carries a request.
func exampleMeshCanary(t *testing.T, s *scenario, g *playedGateway) {
	g.silence("prices", "pay")
	a := releasedApp{s.applyExample(s.cluster.Path("docs/examples/" + meshExample))}
	a.awaitStable("v1")
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	assert.Equal(t, weights{"v1": 75, "v2": 25}, a.routedWeights(t))
	s.awaitNames(services, "prices", "prices-v1", "prices-v2")
	s.awaitNames(httpRoutes, "prices")

	// The API server fills in the Gateway API's own group.
	a.update(s.routed(`parentRefs: [{kind: Service, name: prices}]`))
	a.awaitStall("", zv1.ReasonInvalidSpec, `add group: ""`)
	a.update(s.routed(`parentRefs: [{group: "", kind: Service, name: pay, namespace: bank}]`))
	a.awaitStall("", zv1.ReasonInvalidSpec, "Service bank/pay")
	parents := a.httpRoute(t, "prices").Spec.ParentRefs
	assert.Equal(t, []gwv1.ParentReference{{
		Group: new(gwv1.Group), Kind: new(gwv1.Kind("Service")), Name: "prices", Port: new(gwv1.PortNumber(appPort)),
	}}, parents)
}
