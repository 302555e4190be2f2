package scenarios

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRandomSwitchesLoseNoRequestWhileWritesAreRefused(t *testing.T) {
	const switches = 50
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	a.ship("v3")

	// Each user of randomness has its own source, so the weights are the same in every run.
	weightsSource, faultSource := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2))
	var routeWrites, refusedSlot int
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), func(r apiproxy.Request) bool {
		if !r.IsRouteWrite() {
			return false
		}
		// One write of every five, at a random place among them.
		slot := routeWrites % 5
		routeWrites++
		if slot == 0 {
			refusedSlot = faultSource.IntN(5)
		}
		return slot == refusedSlot
	})

	counts := a.underLoad(func() {
		for range switches {
			wanted := randomWeights(weightsSource)
			a.switchTo(wanted)
			assert.Equal(t, wanted, segmentWidths(a))
			a.assertServed(wanted)
		}
	})

	writes := s.daemon.API.Requests(apiproxy.Request.IsRouteWrite)
	refused := s.daemon.API.Requests(isForbiddenWrite)
	assert.GreaterOrEqual(t, len(refused), switches/5)
	t.Logf("%d of %d route writes refused; %d of %d steady requests failed", len(refused), len(writes), counts.Failed(),
		counts.Total())
}

// randomWeights cuts 100 in two places. Cuts often fall on an end, so that
// Stacks lose all their traffic and come back.
func randomWeights(source *rand.Rand) weights {
	cut := func() zv1.Weight { return zv1.Weight(min(100, max(0, source.IntN(141)-20))) }
	a, b := cut(), cut()
	low, high := min(a, b), max(a, b)
	parts := []zv1.Weight{low, high - low, 100 - high}
	order := source.Perm(len(parts))
	return weights{"v1": parts[order[0]], "v2": parts[order[1]], "v3": parts[order[2]]}
}

// segmentWidths reads the exact weights off the routes; samples only come close.
func segmentWidths(a *app) weights {
	a.t.Helper()
	widths := weights{}
	for _, stack := range a.names(a.t, stacks) {
		predicate := a.ingress(a.t, stack+"-traffic-segment").Annotations["zalando.org/skipper-predicate"]
		var low, high int
		_, err := fmt.Sscanf(strings.ReplaceAll(predicate, ".", ""), "TrafficSegment(%d, %d)", &low, &high)
		require.NoError(a.t, err, predicate)
		widths[strings.TrimPrefix(stack, a.name+"-")] = zv1.Weight(high - low)
	}
	return widths
}

func TestRefusedGrowthHoldsBackTheShrinking(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	allow := s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), writesTo("ingresses", "app-v2-traffic-segment"))

	a.underLoad(func() {
		a.update(traffic(weights{"v1": 50, "v2": 50}))
		s.awaitRequests(2, isForbiddenWrite)
		assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
		a.assertServed(weights{"v1": 100})

		allow()
		a.awaitWeights(weights{"v1": 50, "v2": 50})
		a.assertServed(weights{"v1": 50, "v2": 50})
	})
}

// Skipper gives an overlap to either Stack, so while one lasts the switch is not done.
func TestRefusedShrinkingIsNotReportedAsDone(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	a.switchTo(weights{"v1": 50, "v2": 50})
	allow := s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), writesTo("ingresses", "app-v2-traffic-segment"))

	wanted := weights{"v1": 80, "v2": 20}
	a.update(traffic(wanted))
	s.awaitRequests(3, isForbiddenWrite)

	require.Equal(t, weights{"v1": 80, "v2": 50}, segmentWidths(a), "the segments overlap")
	assert.NotContains(t, trueConditions(a.stackSet(t).Status.Observation), zv1.ConditionReady)
	assert.NotEqual(t, wanted, a.actualWeights(t), "status.traffic")

	allow()
	a.await(zv1.ConditionReady)
	a.assertServed(wanted)
}
