package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRouteGroupSwitchLosesNoRequest(t *testing.T) {
	a := newScenario(t, routeGroupsFlag).deploy("app", swapToRouteGroup)

	a.underLoad(func() {
		a.ship("v2")
		for _, wanted := range []weights{{"v1": 71, "v2": 29}, {"v2": 100}} {
			a.switchTo(wanted)
			a.assertServed(wanted)
		}
	})

	assert.Empty(t, a.names(t, ingresses))
}

func TestIngressAndRouteGroupMoveTogether(t *testing.T) {
	// On a shared host the RouteGroup wins, so the Ingress gets a second to itself.
	a := newScenario(t, routeGroupsFlag).deploy("app", addRouteGroup, func(set *zv1.StackSet) {
		set.Spec.Ingress.Hosts = []string{set.Spec.Ingress.Hosts[0], "ingress." + set.Spec.Ingress.Hosts[0]}
	})
	byIngress := &app{scenario: a.scenario, name: a.name, host: "ingress." + a.host}

	a.underLoad(func() {
		byIngress.underLoad(func() {
			a.ship("v2")
			for _, wanted := range []weights{{"v1": 30, "v2": 70}, {"v2": 100}} {
				a.switchTo(wanted)
				a.assertServed(wanted)
				byIngress.assertServed(wanted)
			}
		})
	})
}
