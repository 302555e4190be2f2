package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestNewWeightsAfterACrashBetweenTwoSegmentWrites(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	shrinking := writesTo("ingresses", "app-v1-traffic-segment")
	before := len(s.daemon.API.Requests(shrinking))
	release := s.daemon.API.Inject(apiproxy.Hang(), shrinking)

	a.underLoad(func() {
		a.update(traffic(weights{"v1": 50, "v2": 50}))
		s.awaitRequests(before+1, shrinking)
		s.daemon.Kill()
		release()
		require.Equal(t, weights{"v1": 100, "v2": 50}, segmentWidths(a), "the segments overlap")

		a.update(traffic(weights{"v1": 60, "v2": 40}))
		s.start(s.daemon)
		a.awaitWeights(weights{"v1": 60, "v2": 40})
		a.assertServed(weights{"v1": 60, "v2": 40})
	})
}

func TestSwitchCompletesThoughEveryReplyIsLost(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	s.daemon.API.Inject(apiproxy.LoseReply(), apiproxy.Request.IsRouteWrite)

	a.underLoad(func() {
		a.switchTo(weights{"v1": 50, "v2": 50})
		a.assertServed(weights{"v1": 50, "v2": 50})
	})
}
