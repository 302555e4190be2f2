package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMovingToTheGatewayAndBack(t *testing.T) {
	for kind, skipper := range map[model.Kind]sim.Option{
		skipper.KindIngress:    sim.ViaIngress,
		skipper.KindRouteGroup: sim.ViaRouteGroup,
	} {
		for carrier, mode := range map[string]sim.Option{"app-v1-traffic-segment": inSegmentMode, "app": inCentralMode} {
			for _, sideBySide := range []bool{false, true} {
				t.Run(fmt.Sprint(kind, " ", carrier, " side by side ", sideBySide), func(t *testing.T) {
					f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, skipper, mode)
					f.Gateway.Rejects = gwv1.RouteReasonNoMatchingParent
					if sideBySide {
						f.change(sim.AlsoViaGateway)
					}
					f.change(sim.ViaGateway, sim.Traffic(sim.Split{"v1": 40, "v2": 60}))
					f.wait(time.Hour)
					f.wantRules("app", "/ > app-v1:80*40 app-v2:80*60")
					if carrier == "app" {
						f.wantCentral(kind, 40, 60)
					} else {
						f.wantSegments("0.00, 0.40", "0.40, 1.00")
					}

					f.Gateway = sim.Gateway{}
					f.wait(25 * time.Second)
					f.wantExists(kind, carrier, true)
					f.wait(10 * time.Second)
					f.wantAll(kind)
					f.wantHealthy(f.set())

					if sideBySide {
						f.change(skipper, sim.AlsoViaGateway)
					}
					f.change(skipper, sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
					f.wait(20 * time.Second)
					f.wantRules("app", "/ > app-v1:80*20 app-v2:80*80")
					f.wantExists(gateway.KindHTTPRoute, "app-v1", true)
					f.wait(15 * time.Second)
					f.wantAll(gateway.KindHTTPRoute)
					f.wantExists(kind, carrier, true)
					f.wantWeights(sim.Split{"v1": 20, "v2": 80})
					f.wantHealthy(f.set())
				})
			}
		}
	}
}

func TestSegmentsKeepTheirStackUpWhileTheyCannotFollowTheGateway(t *testing.T) {
	f := deploy(t, sim.Lifecycle(0, 5))
	f.refuse(skipper.KindIngress, "app-v2-traffic-segment")
	f.Change(sim.ViaGateway, sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	for range 3 {
		f.struggle()
	}
	f.wantRules("app", "/ > app-v2:80*100")
	f.wantSegments("0.00, 1.00")
	f.wantSizes(sizes{"v1": 2})

	f.relent()
	f.wantWeights(sim.Split{"v2": 100})
	f.wait(time.Minute)
	f.wantAll(skipper.KindIngress)
	f.wantSizes(sizes{"v1": 0})
}

func TestTheHTTPRouteOutlivesTheLastStackThatOnlyItReaches(t *testing.T) {
	f := deploy(t, sim.ViaGateway, sim.Lifecycle(7200, 5))
	f.change(sim.ViaIngress)
	f.wait(time.Hour)
	f.wantIgnored("spec.ingress", "app-v1", "only the HTTPRoute")
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	f.wait(20 * time.Second)
	f.wantRules("app", "/ > app-v2:80*100")
	f.wait(15 * time.Second)
	f.wantAll(gateway.KindHTTPRoute)
}

func TestARouteOnItsWayOutCatchesUpThroughTheGate(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, inCentralMode)
	f.change(sim.ViaGateway)
	f.refuse(skipper.KindIngress, "app")
	f.Change(sim.Traffic(sim.Split{"v1": 40, "v2": 60}))
	f.struggle()
	f.ReadyAtMost["app-v2"] = 0
	f.relent()
	f.wantCentral(skipper.KindIngress, 70, 30)
	delete(f.ReadyAtMost, "app-v2")
	f.settle()
	f.wantCentral(skipper.KindIngress, 40, 60)
}

func TestAForwardingStackGainsNothingBesideAnHTTPRoute(t *testing.T) {
	f := deploy(t, sim.AlsoViaGateway)
	f.change(forwarding, sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	f.wantStalled(f.stack("v2"), v1.ReasonNotRoutable, "no httpRoute")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestSkipperStaysForAStackThatForwards(t *testing.T) {
	f := deploy(t, forwarding)
	f.change(sim.ViaGateway)
	f.wait(time.Hour)
	f.wantStalled(f.stack("v1"), v1.ReasonNotRoutable)
	f.wantExists(skipper.KindIngress, "app-v1-traffic-segment", true)
}

func TestAMetricOfADroppedRouteIsAWarning(t *testing.T) {
	f := deploy(t, sim.AlsoViaGateway, template(`{autoscaler: {maxReplicas: 4, metrics: [{type: Ingress, average: 30}]}}`))
	f.wantHealthy(f.stack("v1"))
	f.change(sim.ViaGateway)
	f.wantCondition(f.stack("v1"), v1.ConditionWarning, v1.ReasonConfigurationIgnored, "metrics[0]", "HTTPRoute")
}

func TestAStackKeepsItsPodsWhenOnlyOneRouterCanTakeItsWeight(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	f.wait(time.Minute)
	size := f.replicas("v2")

	// The HTTPRoute waits for the Service, and the segment does not.
	f.Delete(model.KindStack, "app-v1")
	f.Delete(model.KindService, "app-v2")
	sim.Edit(f.Cluster, "app-v2", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32) })
	f.change(sim.AlsoViaGateway, sim.Traffic(sim.Split{"v2": 100}))
	f.wantWeights(sim.Split{"v2": 100})
	wantEqual(t, "replicas of v2", f.replicas("v2"), size)
}
