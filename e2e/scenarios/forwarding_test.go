package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The sandbox has no second cluster to forward to, so this looks at the routes and sends them nothing.
func TestForwardingVersionTakesTrafficWithoutPods(t *testing.T) {
	s := newScenario(t, routeGroupsFlag, "--enable-forward-support")
	a := s.deploy("app", addRouteGroup, annotatedWith(zv1.AnnotationPrescale, "yes"),
		autoscaled(1, 4, utilization(zv1.MetricCPU, 60)))

	a.ship("v2", annotatedWith(zv1.AnnotationForward, "next-cluster"))
	a.switchTo(weights{"v2": 100})

	assert.Equal(t, []string{"app-v1"}, s.names(t, deployments))
	assert.Equal(t, []string{"app-v1"}, s.names(t, hpas))
	assert.Equal(t, []string{"app-v1", "app-v2"}, s.names(t, services))
	assert.Subset(t, s.ingress(t, "app-v2-traffic-segment").Annotations,
		map[string]string{
			"zalando.org/skipper-backend":   "forward",
			"zalando.org/skipper-predicate": "TrafficSegment(0.00, 1.00)",
		})
	assert.Equal(t, []rgv1.RouteGroupBackend{{Name: "fwd", Type: rgv1.ForwardRouteGroupBackend}},
		s.routeGroup(t, "app-v2-traffic-segment").Spec.Backends)

	// The older Stack does not forward, so it is the way back.
	a.switchTo(weights{"v1": 100})
	a.assertServed(weights{"v1": 100})
}
