package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func ingressAnnotation(key, value string) edit {
	return func(set *zv1.StackSet) { set.Spec.Ingress.Metadata.Annotations = map[string]string{key: value} }
}

// The application web has a whole host, but for /api, which another application serves.
func TestMatchAndMirrorLeaveANeighbourItsRequests(t *testing.T) {
	const plan = `steps: [{match: [{headers: [{name: X-Beta, value: "1"}]}], approve: true}, {mirror: 50, approve: true}]`
	onPath := func(set *zv1.StackSet) { set.Spec.Ingress.Path = "/api" }
	onSubtree := func(set *zv1.StackSet) {
		swapToRouteGroup(set)
		set.Spec.RouteGroup.Routes[0].PathSubtree = "/api"
	}
	onPattern := func(set *zv1.StackSet) {
		swapToRouteGroup(set)
		set.Spec.RouteGroup.Routes[0].PathRegexp = "^/api"
	}
	withWeight := func(set *zv1.StackSet) { set.Spec.RouteGroup.Routes[0].Predicates = []string{"Weight(100)"} }
	inPrefixMode := ingressAnnotation("zalando.org/skipper-ingress-path-mode", "path-prefix")

	beta := http.Header{"X-Beta": {"1"}}

	t.Parallel()
	for name, c := range map[string]struct {
		web []edit
		api edit
		// refusedFor is the kind of the neighbour that the release is refused for, until remedy is applied to it.
		refusedFor string
		remedy     edit
	}{
		"Ingresses":             {nil, onPath, "Ingress", inPrefixMode},
		"one subtree":           {[]edit{swapToRouteGroup}, onPattern, "RouteGroup", withWeight},
		"subtrees of their own": {[]edit{swapToRouteGroup}, onSubtree, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, routeGroupsFlag)
			web := s.deployReleased(plan, c.web...)
			onHost := func(set *zv1.StackSet) { set.Spec.Ingress.Hosts = []string{web.host} }
			api := s.create("api", onHost, version("api1"), c.api)
			api.awaitStack("api1", zv1.ConditionReady)
			api.awaitWeights(weights{"api1": 100})
			assertNeighbourServes := func(version string) {
				t.Helper()
				target := web.target(web.host)
				target.Path, target.Header = "/api/x", beta
				web.eventually(func(t *assert.CollectT) { assert.Contains(t, web.send(target, 1).Served, version) })
				assert.Equal(t, map[string]int{version: 50}, web.send(target, 50).Served)
			}

			web.update(version("v2"))
			serving := "api1"
			if c.remedy != nil {
				web.assertRefused("spec.release.steps[0]", c.refusedFor+" "+s.namespace+"/api-api1-traffic-segment")
				assertNeighbourServes(serving)
				serving = "api2"
				api.ship(serving, c.remedy)
				api.switchTo(weights{serving: 100})
			}
			web.awaitApprovalOf("v2", 1)
			web.assertAnswers("v2", beta)
			assertNeighbourServes(serving)

			web.give(release.Approve, "v2")
			web.awaitApprovalOf("v2", 2)
			assertNeighbourServes(serving)
			before := s.cluster.Received(s.namespace, "v2", "/")
			web.eventually(func(t *assert.CollectT) {
				web.assertAnswers("v1", beta)
				assert.Greater(t, s.cluster.Received(s.namespace, "v2", "/"), before, "the mirrored requests")
			})
			assert.Zero(t, s.cluster.Received(s.namespace, "v2", "/api/x"))
		})
	}
}
