package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWeightsBelowOnePercentReachSkipper(t *testing.T) {
	t.Parallel()
	for name, routing := range map[string][]edit{
		"segments":           nil,
		"central Ingress":    {centralMode},
		"central RouteGroup": {centralMode, swapToRouteGroup},
	} {
		t.Run(name, func(t *testing.T) {
			a := newScenario(t, routeGroupsFlag).deploy("app",
				append(routing, func(set *zv1.StackSet) { set.Spec.TrafficPrecision = 2 })...)
			a.ship("v2")

			// In whole percents, v2 would get nothing.
			a.switchTo(weights{"v1": 99.51, "v2": 0.49})

			// About 15 are expected. By chance, none or over 45 come less than once in a million runs.
			counts := a.sample(t, a.host, 3000)
			assert.Empty(t, counts.Failures)
			assert.Positive(t, counts.Served["v2"])
			assert.LessOrEqual(t, counts.Served["v2"], 45)
		})
	}
}
