package scenarios

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWriteThatKeepsConflictingBacksOff(t *testing.T) {
	s := newScenario(t, "--reconcile-workers=1")
	stuck, good := s.create("stuck"), s.deploy("good")
	stuck.awaitServing()
	stuck.ship("v2")
	good.ship("v2")
	growth := writesTo("ingresses", "stuck-v2-traffic-segment")
	tries := s.requestsFromNow(growth)
	allow := s.daemon.API.Inject(apiproxy.Refuse(http.StatusConflict), growth)

	stuck.underLoad(func() {
		stuck.update(traffic(weights{"v2": 100}))
		s.awaitRequests(1, answered(http.StatusConflict))
		good.switchTo(weights{"v2": 100})

		// The wait doubles from 50 ms, and ticks do not cut it short. A slow machine only lengthens it.
		s.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(tries()), 7) })
		assert.GreaterOrEqual(t, tries()[6].At.Sub(tries()[5].At), 1600*time.Millisecond)
		assert.Equal(t, weights{"v1": 100}, stuck.actualWeights(t))

		allow()
		stuck.awaitWeights(weights{"v2": 100})
	})
}

func TestWritesThatKeepHangingAreGivenUpAndLeaveAWorkerFree(t *testing.T) {
	s := newScenario(t, "--reconcile-workers=2")
	good, stuck := s.create("good"), []*app{s.create("stuck-a"), s.create("stuck-b")}
	for _, a := range append(stuck, good) {
		a.await(zv1.ConditionReady)
		a.ship("v2")
	}
	hanging := func(r apiproxy.Request) bool { return r.IsRouteWrite() && strings.HasPrefix(r.Name, "stuck-") }
	release := s.daemon.API.Inject(apiproxy.Hang(), hanging)
	givenUp := model.LabelSet{"kind": "Ingress", "result": "unknown"}

	for _, a := range stuck {
		a.update(traffic(weights{"v2": 100}))
	}
	s.awaitMetric(writesMetric, givenUp, 2)
	s.awaitRequests(1, isFence)

	// Both are due again, and would take both workers.
	s.awaitPasses(3)
	good.underLoad(func() { good.switchTo(weights{"v2": 100}) })
	assert.InDelta(t, 2, metric(t, s, writesMetric, givenUp), 0, "the switch did not wait for another write to time out")
	assert.Equal(t, http.StatusOK, probe(t, s, "/healthz"))

	release()
	for _, a := range stuck {
		a.awaitWeights(weights{"v2": 100})
	}
}
