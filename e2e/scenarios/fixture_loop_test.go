package scenarios

import (
	"os/exec"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

// noTick is an interval that outlasts any scenario.
const noTick = time.Hour

const (
	ticksMetric        = "stackset_passes_total"
	barrierWaitsMetric = "stackset_barrier_waits_total"
	liveReadsMetric    = "stackset_live_reads_total"
	writesMetric       = "stackset_writes_total"
)

// newScenarioWithInterval is newScenario for a daemon that watches, and ticks at another pace.
func newScenarioWithInterval(t *testing.T, interval time.Duration, flags ...string) *scenario {
	t.Helper()
	t.Parallel()
	s := newNamespace(t, shared)
	s.start(s.newDaemon(sandbox.DaemonOptions{
		Namespace: s.namespace,
		Interval:  interval,
		Args:      append(flags, "--source=watch"),
	}))
	return s
}

func anyRequest(apiproxy.Request) bool { return true }

func concerning(resource string) apiproxy.Match {
	return func(r apiproxy.Request) bool { return r.Resource == resource }
}

// nthOnward leaves the first n-1 matching requests alone. reached is closed when it has matched the next.
func nthOnward(n int, match apiproxy.Match) (_ apiproxy.Match, reached <-chan struct{}) {
	signal := make(chan struct{})
	return func(r apiproxy.Request) bool {
		if !match(r) {
			return false
		}
		if n--; n == 0 {
			close(signal)
		}
		return n <= 0
	}, signal
}

func onlyFirst(match apiproxy.Match) apiproxy.Match {
	var used bool
	return func(r apiproxy.Request) bool {
		first := !used && match(r)
		used = used || first
		return first
	}
}

// requestsFromNow returns a function that lists the matching requests made after this call.
func (s *scenario) requestsFromNow(match apiproxy.Match) func() []apiproxy.Request {
	before := len(s.daemon.API.Requests(match))
	return func() []apiproxy.Request { return s.daemon.API.Requests(match)[before:] }
}

// awaitMetric waits until a metric has reached a value.
func (s *scenario) awaitMetric(name string, labels model.LabelSet, least float64) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, metric(t, s, name, labels), least, name) })
}

// awaitProbe waits until one of the daemon's probes answers with a status.
func (s *scenario) awaitProbe(path string, status int) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.Equal(t, status, probe(t, s, path), path) })
}

// requireFailure waits for the daemon to end by itself with status 1.
func requireFailure(t *testing.T, d *daemon.Daemon) {
	t.Helper()
	var exit *exec.ExitError
	require.ErrorAs(t, d.Wait(patiently(t)), &exit)
	require.Equal(t, 1, exit.ExitCode())
}
