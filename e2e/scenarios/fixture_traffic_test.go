package scenarios

import (
	"context"
	"maps"
	"math"
	"net/netip"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	requestsPerSecond = 100
	sampleSize        = 1000
)

// front is a router. Sync returns once it follows the routes as they were at the call.
type front interface {
	Address() netip.AddrPort
	Sync(ctx context.Context) error
}

func (s *scenario) target(host string) load.Target {
	return load.Target{Router: s.front.Address(), Host: host, GRPC: s.grpc}
}

// weights are percentages by version.
type weights map[string]zv1.Weight

func (w weights) withoutZeros() weights {
	w = maps.Clone(w)
	maps.DeleteFunc(w, func(_ string, weight zv1.Weight) bool { return weight == 0 })
	return w
}

// actualWeights returns those above zero in the StackSet's status.
func (a *app) actualWeights(t require.TestingT) weights {
	actual := weights{}
	for _, entry := range a.stackSet(t).Status.Traffic {
		actual[strings.TrimPrefix(entry.StackName, a.name+"-")] = entry.Weight
	}
	return actual.withoutZeros()
}

func (a *app) awaitWeights(wanted weights) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, wanted.withoutZeros(), a.actualWeights(t)) })
}

// switchTo asks for weights and waits until the status reports them.
func (a *app) switchTo(wanted weights) {
	a.t.Helper()
	a.update(traffic(wanted))
	a.awaitWeights(wanted)
}

// sample sends n requests for host, once the router has caught up with the cluster.
func (s *scenario) sample(t require.TestingT, host string, n int) load.Counts {
	ctx := patiently(s.t)
	require.NoError(t, s.front.Sync(ctx))
	counts, err := load.Sample(ctx, s.target(host), n)
	require.NoError(t, err)
	return counts
}

// awaitServing waits until the StackSet is ready and its host answers.
func (a *app) awaitServing() {
	a.t.Helper()
	a.await(zv1.ConditionReady)
	a.eventually(func(t *assert.CollectT) { assert.Empty(t, a.sample(t, a.host, 1).Failures) })
}

// assertServed checks, with no second try, that requests are shared as wanted
// and that none fails.
func (a *app) assertServed(wanted weights) {
	a.t.Helper()
	counts := a.sample(a.t, a.host, sampleSize)
	assert.Empty(a.t, counts.Failures)
	for version := range counts.Served {
		assert.Positive(a.t, wanted[version], "%s has no weight: %s", version, counts)
	}
	for version, weight := range wanted {
		// The router draws at random. Six standard deviations leave about one
		// false alarm in a million for the smallest share, and fewer for others.
		share := float64(weight) / 100
		tolerance := 6 * math.Sqrt(sampleSize*share*(1-share))
		assert.InDelta(a.t, sampleSize*share, counts.Served[version], tolerance,
			"%s has weight %v: %s", version, weight, counts)
	}
}

// underLoad runs body under steady load, and checks that no request fails.
func (a *app) underLoad(body func()) load.Counts {
	a.t.Helper()
	// What came before body may have failed requests on purpose, and must have reached the router too.
	require.NoError(a.t, a.front.Sync(patiently(a.t)))
	generator, err := load.Start(a.t.Context(), a.target(a.host), requestsPerSecond)
	require.NoError(a.t, err)
	defer generator.Stop()

	body()

	// What body did last must reach the router, and be tried, before the load ends.
	require.NoError(a.t, a.front.Sync(patiently(a.t)))
	sent := generator.Counts().Total()
	a.eventually(func(t *assert.CollectT) { assert.Greater(t, generator.Counts().Total(), sent+10) })
	counts := generator.Stop()
	assert.Empty(a.t, counts.Failures, "of %d requests", counts.Total())
	return counts
}
