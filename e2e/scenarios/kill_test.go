package scenarios

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTwentyKillsBetweenRouteWritesLoseNoRequest(t *testing.T) {
	const kills = 20
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	a.ship("v3")

	source, wanted := rand.New(rand.NewPCG(3, 3)), weights{"v1": 100, "v2": 0, "v3": 0}
	askForOthers := func() {
		for before := wanted; maps.Equal(before, wanted); {
			wanted = randomWeights(source)
		}
		a.update(traffic(wanted))
	}

	counts := a.underLoad(func() {
		for round := range kills {
			// Any change of weights takes two writes or more.
			second, reached := nthOnward(2, apiproxy.Request.IsRouteWrite)
			release := s.daemon.API.Inject(apiproxy.Hang(), second)
			askForOthers()
			select {
			case <-reached:
			case <-patiently(t).Done():
				require.FailNow(t, "no second route write", "round %d", round)
			}
			s.daemon.Kill()
			release()

			require.NotEqual(t, wanted, segmentWidths(a), "round %d: the switch is half done", round)
			assert.Empty(t, a.sample(t, a.host, 100).Failures, "round %d", round)
			if round%2 == 1 {
				askForOthers()
			}

			s.start(s.daemon)
			a.await(zv1.ConditionReady)
			require.Equal(t, wanted, segmentWidths(a), "round %d", round)
		}
		a.assertServed(wanted)
	})
	t.Logf("%d of %d steady requests failed", counts.Failed(), counts.Total())
}
