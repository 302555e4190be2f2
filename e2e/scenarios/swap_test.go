package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCentralSwapLosesNoRequest(t *testing.T) {
	a := newScenario(t, routeGroupsFlag, switchTTLFlag).deploy("app", centralMode)
	a.ship("v2")

	swap := func(swapped edit, from, to schema.GroupVersionResource, wanted weights) {
		// However slow this test is, the weights change while both objects exist.
		allow := a.daemon.API.Inject(apiproxy.Refuse(http.StatusServiceUnavailable), verbs("delete"))
		a.update(swapped)
		a.eventually(func(t *assert.CollectT) { assert.Contains(t, a.names(t, to), "app") })
		a.switchTo(wanted)
		a.eventually(func(t *assert.CollectT) {
			assert.Equal(t, wanted, a.centralWeights(t, from))
			assert.Equal(t, wanted, a.centralWeights(t, to))
		})
		allow()

		a.eventually(func(t *assert.CollectT) { assert.NotContains(t, a.names(t, from), "app") })
		overlap := a.lastChange(from, "app", isDeletion).At.Sub(a.lastChange(to, "app", isCreation).At)
		assert.GreaterOrEqual(t, overlap, switchTTL)
		a.assertServed(wanted)
	}
	a.underLoad(func() {
		swap(swapToRouteGroup, ingresses, routeGroupResource, weights{"v1": 29, "v2": 71})
		swap(swapToIngress, routeGroupResource, ingresses, weights{"v1": 80, "v2": 20})
	})
}

func TestSwitchBetweenAnIngressVersionAndARouteGroupVersion(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"with a path": "/", "without a path": ""} {
		t.Run(name, func(t *testing.T) {
			a := newScenario(t, routeGroupsFlag).deploy("app", func(set *zv1.StackSet) { set.Spec.Ingress.Path = path })

			a.underLoad(func() {
				a.ship("v2", swapToRouteGroup)
				for _, wanted := range []weights{{"v1": 50, "v2": 50}, {"v2": 100}, {"v1": 100}} {
					a.switchTo(wanted)
					a.assertServed(wanted)
				}
			})

			assert.Equal(t, []string{"app-v1", "app-v1-traffic-segment"}, a.names(t, ingresses))
			assert.Equal(t, []string{"app-v2", "app-v2-traffic-segment"}, a.names(t, routeGroupResource))
		})
	}
}
