package scenarios

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestListedSourceSwitchesThroughRefusalsAndRests(t *testing.T) {
	s := newScenario(t, "--source=list")
	a := s.deploy("app")
	a.ship("v2")
	a.ship("v3")
	var routeWrites int
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), func(r apiproxy.Request) bool {
		if r.IsRouteWrite() {
			routeWrites++
		}
		return r.IsRouteWrite() && routeWrites%2 == 0
	})

	a.underLoad(func() {
		for _, wanted := range []weights{{"v1": 50, "v2": 30, "v3": 20}, {"v1": 0, "v2": 10, "v3": 90}} {
			a.switchTo(wanted)
			assert.Equal(t, wanted, segmentWidths(a))
		}
		a.assertServed(weights{"v2": 10, "v3": 90})
	})

	s.assertRests()
	assert.GreaterOrEqual(t, len(s.daemon.API.Requests(isForbiddenWrite)), 5)
	assert.Empty(t, s.daemon.API.Requests(verbs("watch")))
}

func TestWatchedSourceNeedsTheRightToWatch(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	rules, err := shared.ShippedRules()
	require.NoError(t, err)
	for i := range rules {
		if slices.Contains(rules[i].Resources, "deployments") {
			rules[i].Verbs = slices.DeleteFunc(rules[i].Verbs, func(verb string) bool { return verb == "watch" })
		}
	}
	d := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Rules: rules, Args: []string{"--source=watch"}})
	s.create("app")

	require.NoError(t, d.Launch())

	requireFailure(t, d)
	assert.Regexp(t, "level=fatal.*watching deployments.*grant the role watch, or use --source=auto", d.Log())
	assert.Empty(t, d.API.Writes())
}

func TestEditsAndDeadlinesNeedNoTick(t *testing.T) {
	s := newScenarioWithInterval(t, noTick)
	a := s.deploy("app")
	ticks := metric(t, s, ticksMetric, nil)
	a.ship("v2")

	a.underLoad(func() {
		a.update(traffic(weights{"v2": 100}), scaleDownAfter(drainSeconds+1))
		a.awaitWeights(weights{"v2": 100})
		// Nothing changes in the cluster from here on: only the plan's deadline can bring a pass.
		a.awaitReplicas("v1", 0)
	})

	assert.InDelta(t, ticks, metric(t, s, ticksMetric, nil), 0)
}

func TestSettledDaemonOnlyWatches(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", autoscaled(1, 2, utilization(zv1.MetricCPU, 60)))
	a.ship("v2")
	a.switchTo(weights{"v1": 50, "v2": 50})
	s.awaitLastWrite()

	// An optional kind that is not to be had is asked for again every ten seconds, which a slow run reaches.
	absent := map[string]bool{}
	for _, r := range s.daemon.API.Requests(anyRequest) {
		if r.Verb == "list" && (r.Status == http.StatusNotFound || r.Status == http.StatusForbidden) {
			absent[r.Resource] = true
		}
	}
	requests := s.requestsFromNow(func(r apiproxy.Request) bool { return !absent[r.Resource] })
	s.awaitPasses(10)

	assert.Empty(t, last(40, requests()), "requests beside the watches that are open")
}
