package scenarios

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestConversionLosesNoRequest(t *testing.T) {
	t.Parallel()
	for _, kind := range []struct {
		metric zv1.MetricType
		routes schema.GroupVersionResource
		edits  []edit
	}{
		{zv1.MetricIngress, ingresses, nil},
		{zv1.MetricRouteGroup, routeGroupResource, []edit{swapToRouteGroup}},
	} {
		t.Run(string(kind.metric), func(t *testing.T) {
			byRequests := autoscaled(1, 4, zv1.Metric{Type: kind.metric, Average: new(resource.MustParse("100"))})
			a := newScenario(t, routeGroupsFlag, switchTTLFlag).deploy("app", append(kind.edits, centralMode, byRequests)...)
			a.ship("v2")
			a.switchTo(weights{"v1": 70, "v2": 30})
			// Each lists the route of v1, then that of v2.
			central, segments := []string{"app", "app"}, []string{"app-v1-traffic-segment", "app-v2-traffic-segment"}

			a.underLoad(func() {
				convert(a, segmentMode, kind.routes, central, segments, weights{"v2": 100}, weights{"v1": 40, "v2": 60})
				convert(a, centralMode, kind.routes, segments, central, weights{"v1": 100}, weights{"v1": 29, "v2": 71})
			})
			a.assertRests()
		})
	}
}

// convert changes the mode, and asks for each of the weights while both sets of routes exist.
func convert(a *app, mode edit, routes schema.GroupVersionResource, from, to []string, sole, split weights) {
	t := a.t
	// The old routes must stay for as long as an autoscaler measures them.
	allow := a.daemon.API.Inject(apiproxy.Refuse(http.StatusServiceUnavailable), func(r apiproxy.Request) bool {
		return r.IsWrite() && r.Resource == hpas.Resource
	})
	a.update(mode)
	a.eventually(func(t *assert.CollectT) { assert.Subset(t, a.names(t, routes), to) })
	a.switchTo(sole)
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, sole, a.centralWeights(t, routes)) })
	a.assertServed(sole)

	// Sixteen ticks outlast the TTL and the rounding of its start.
	a.awaitPasses(16)
	a.switchTo(split)
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, split, a.centralWeights(t, routes)) })
	assert.Subset(t, a.names(t, routes), from)
	allow()

	a.awaitNames(routes, slices.Concat([]string{"app-v1", "app-v2"}, slices.Compact(slices.Clone(to)))...)
	for i, stack := range []string{"app-v1", "app-v2"} {
		repointed := a.lastChange(hpas, stack, func(history.Change) bool { return true })
		assert.Equal(t, to[i], a.hpa(t, stack).Spec.Metrics[0].Object.DescribedObject.Name)
		assert.Less(t, repointed.Revision, a.lastChange(routes, from[i], isDeletion).Revision,
			"the HPA of %s goes first", stack)
	}
	a.assertServed(split)
}
