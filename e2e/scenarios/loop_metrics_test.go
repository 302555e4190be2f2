package scenarios

import (
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestLoopMetricsFollowASwitch(t *testing.T) {
	s := newScenario(t, "--reconcile-workers=1")
	other := s.create("other")
	a := s.deploy("app")
	a.ship("v2")
	s.awaitLastWrite()
	const switches, latency = "stackset_switch_latency_seconds_count", "stackset_switch_latency_seconds_sum"
	const passes, passTime = "stackset_pass_duration_seconds_count", "stackset_pass_duration_seconds_sum"
	before, err := s.daemon.Metrics(t.Context())
	require.NoError(t, err)
	rise := func(t require.TestingT, name string, labels model.LabelSet) float64 {
		was, _ := before.Sum(name, labels)
		return metric(t, s, name, labels) - was
	}

	// The growth is refused once, and the shrinking then keeps the only worker for a known time.
	shrinking := writesTo("ingresses", "app-v1-traffic-segment")
	shrinks, release := s.requestsFromNow(shrinking), make(chan struct{})
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), onlyFirst(apiproxy.Request.IsRouteWrite))
	s.daemon.API.Inject(apiproxy.HoldUntil(release), shrinking)
	asked := time.Now()
	a.update(traffic(weights{"v1": 50, "v2": 50}))
	s.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, shrinks()) })
	other.update(annotatedWith("edit", "first"))
	s.eventually(func(t *assert.CollectT) { assert.Positive(t, metric(t, s, "stackset_queue_depth", nil)) })
	other.update(annotatedWith("edit", "second"))
	s.awaitPasses(2)
	assert.InDelta(t, 1, metric(t, s, "stackset_queue_depth", nil), 0, "the other StackSet waits, once")
	assert.Zero(t, rise(t, switches, nil))
	held := time.Since(shrinks()[0].At).Seconds()
	close(release)
	a.awaitWeights(weights{"v1": 50, "v2": 50})

	s.eventually(func(t *assert.CollectT) {
		assert.InDelta(t, 1, rise(t, switches, nil), 0)
		assert.GreaterOrEqual(t, rise(t, latency, nil), held)
		assert.Less(t, rise(t, latency, nil), time.Since(asked).Seconds())
		assert.GreaterOrEqual(t, rise(t, passes, nil), 2.0)
		assert.GreaterOrEqual(t, rise(t, passTime, nil), held)
		assert.Zero(t, metric(t, s, "stackset_queue_depth", nil))
		assert.InDelta(t, 2, rise(t, writesMetric, model.LabelSet{"kind": "Ingress", "result": "applied"}), 0)
		assert.InDelta(t, 1, rise(t, writesMetric, model.LabelSet{"kind": "Ingress", "result": "refused"}), 0)

		// The proxy counts for itself.
		for kind, resource := range map[model.LabelValue]string{
			"StackSet": "stacksets", "Stack": "stacks", "Deployment": "deployments",
			"Service": "services", "Ingress": "ingresses",
		} {
			sent := s.daemon.API.Requests(func(r apiproxy.Request) bool { return r.IsWrite() && r.Resource == resource })
			assert.InDelta(t, len(sent), metric(t, s, writesMetric, model.LabelSet{"kind": kind}), 0, kind)
		}
	})
}
