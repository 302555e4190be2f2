package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestBarrierHoldsWhileAWatchLacksOurWrites(t *testing.T) {
	s := newScenarioWithInterval(t, noTick)
	a := s.deploy("app")
	a.ship("v2")
	routeWrites := s.requestsFromNow(apiproxy.Request.IsRouteWrite)

	a.underLoad(func() {
		resume := s.daemon.API.PauseWatches(concerning("ingresses"))
		a.switchTo(weights{"v1": 50, "v2": 50})

		// The cache still says 100/0, so a plan made from it would take these weights as done.
		waits := metric(t, s, barrierWaitsMetric, nil)
		a.update(traffic(weights{"v1": 100}))
		s.awaitMetric(barrierWaitsMetric, nil, waits+1)
		a.assertServed(weights{"v1": 50, "v2": 50})
		assert.Equal(t, weights{"v1": 50, "v2": 50}, a.actualWeights(t))
		assert.Len(t, routeWrites(), 2)

		resume()
		a.awaitWeights(weights{"v1": 100})
		assert.Equal(t, weights{"v1": 100, "v2": 0}, segmentWidths(a))
	})
	assert.Len(t, routeWrites(), 4)
	assert.Zero(t, metric(t, s, liveReadsMetric, nil))
}

func TestStackSetIsReadLiveWhileWatchesStayBehind(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	routeWrites := s.requestsFromNow(apiproxy.Request.IsRouteWrite)

	a.underLoad(func() {
		// A live read is counted as it begins, which may be before the edit that it brings.
		liveReads := metric(t, s, liveReadsMetric, nil)
		resumeIngresses := s.daemon.API.PauseWatches(concerning("ingresses"))
		a.switchTo(weights{"v1": 50, "v2": 50})

		// From here on only a live read can tell of an edit.
		resumeAll := s.daemon.API.PauseWatches(anyRequest)
		a.switchTo(weights{"v1": 10, "v2": 90})
		assert.Greater(t, metric(t, s, liveReadsMetric, nil), liveReads)
		a.assertServed(weights{"v1": 10, "v2": 90})

		resumeAll()
		resumeIngresses()
		s.assertRests()
	})
	assert.Len(t, routeWrites(), 4, "the replay of old events moves no route")

	liveReads := metric(t, s, liveReadsMetric, nil)
	s.awaitPasses(5)
	assert.InDelta(t, liveReads, metric(t, s, liveReadsMetric, nil), 0, "live reads once the watches have caught up")
}

func TestCacheOlderThanALiveReadIsNotPlannedFrom(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	routeWrites := s.requestsFromNow(apiproxy.Request.IsRouteWrite)
	resumeIngresses := s.daemon.API.PauseWatches(concerning("ingresses"))
	a.switchTo(weights{"v1": 50, "v2": 50})
	s.awaitPasses(2)

	// With the status refused, no write of ours marks the StackSet's version that the live read saw.
	s.daemon.API.PauseWatches(concerning("stacksets"))
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusTooManyRequests), writesTo("stacksets", "app"))
	a.update(traffic(weights{"v1": 10, "v2": 90}))
	s.awaitRequests(1, answered(http.StatusTooManyRequests))
	require.Equal(t, weights{"v1": 10, "v2": 90}, segmentWidths(a))

	resumeIngresses()
	s.awaitPasses(10)

	assert.Equal(t, weights{"v1": 10, "v2": 90}, segmentWidths(a))
	assert.Len(t, routeWrites(), 4)
}

func TestEditMadeWhileWatchesAreBrokenIsNotMissed(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]apiproxy.Fault{
		"expired by an event": apiproxy.Expire(),
		"expired by a status": apiproxy.Refuse(http.StatusGone),
		"cut":                 apiproxy.Hang(),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenarioWithInterval(t, noTick)
			a := s.deploy("app")
			a.ship("v2")

			a.underLoad(func() {
				watches, lists := s.requestsFromNow(verbs("watch")), s.requestsFromNow(verbs("list"))
				mend := s.daemon.API.Inject(fault, verbs("watch"))
				cut := s.daemon.API.CutWatches(anyRequest)
				require.Positive(t, cut)
				s.eventually(func(t *assert.CollectT) {
					assert.GreaterOrEqual(t, len(watches()), cut)
					assert.GreaterOrEqual(t, len(lists()), cut, "every kind is listed again")
				})
				a.update(traffic(weights{"v1": 40, "v2": 60}))

				mend()
				a.awaitWeights(weights{"v1": 40, "v2": 60})
				s.awaitProbe("/readyz", http.StatusOK)

				a.switchTo(weights{"v2": 100})
				assert.Equal(t, weights{"v1": 0, "v2": 100}, segmentWidths(a))
			})
		})
	}
}
