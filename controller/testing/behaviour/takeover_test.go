package behaviour_test

import (
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTakeoverRewritesNothing(t *testing.T) {
	for name, mode := range map[string]sim.Option{"segments": inSegmentMode, "central": inCentralMode} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30, "v3": 0}, sim.ViaBoth, mode, sim.Autoscaled(2, 5))
			f.Change(unannotated(keyMode))
			f.inherit()
			wantEqual(t, "writes", f.sentDuring(f.settle), nil)
			f.wantHealthy(f.set())
		})
	}
}

func TestTakeoverMendsAWeightThatWasCutShort(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 29, "v2": 71}, sim.ViaRouteGroup, inCentralMode)
	f.inherit()
	f.Change(func(set *v1.StackSet) { set.Status.Traffic[0].Weight = 28.999999999999996 })
	sim.Edit(f.Cluster, sim.App, func(group *rgv1.RouteGroup) { group.Spec.DefaultBackends[0].Weight = 28 })

	wantEqual(t, "writes", f.sentDuring(f.settle), []string{"update RouteGroup app"})
	f.wantCentral(skipper.KindRouteGroup, 29, 71)
	f.wantWeights(sim.Split{"v1": 29, "v2": 71})
}

// A restore drops the status, and the CRD's default then stands in for it.
func TestAnUnseenStatusIsNoEditOfAnInheritedRoute(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, inCentralMode)
	sim.Edit(f.Cluster, sim.App, func(ingress *networkingv1.Ingress) { ingress.Spec.IngressClassName = new("theirs") })
	set := f.set().DeepCopy()
	set.Status.Observation = v1.Observation{ObservedGeneration: -1}
	f.Put(set)
	f.inherit()

	wantEqual(t, "writes", f.sentDuring(f.settle), nil)
	wantEqual(t, "observedGeneration", f.set().Status.ObservedGeneration, f.set().Generation)
}

func TestStricterChecksSpareInheritedStacks(t *testing.T) {
	t.Run("a host that matched inside a label", func(t *testing.T) {
		f := deploy(t)
		notExample := func(routing *v1.Routing) { routing.Ingress.Hosts = []string{"app.notexample.org"} }
		f.Change(func(set *v1.StackSet) { notExample(&set.Spec.Routing) })
		edit(f, "app-v1", func(stack *v1.Stack) { notExample(&stack.Spec.Routing) })
		f.inherit()
		wantEqual(t, "writes", f.sentDuring(f.settle), nil)
		wantEqual(t, "host", get[*networkingv1.Ingress](f, "app-v1").Spec.Rules[0].Host, "app-v1.example.org")
	})
	t.Run("configuration with a longer version in its name", func(t *testing.T) {
		f := deploy(t)
		f.Put(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{
				Name:            "app-v10-config",
				OwnerReferences: []metav1.OwnerReference{model.Reference(f.stack("v1"))},
			},
		})
		edit(f, "app-v1", func(stack *v1.Stack) {
			mustOverlay(`configurationResources: [{configMapRef: {name: app-v10-config}}]`, &stack.Spec)
		})
		f.inherit()
		wantEqual(t, "writes", f.sentDuring(f.settle), nil)
		f.wantHealthy(f.stack("v1"))
	})
}

func TestInheritedDriftWaitsForTheNextGeneration(t *testing.T) {
	f := deploy(t, sim.Autoscaled(2, 5))
	f.inherit()
	sim.Edit(f.Cluster, "app-v1", func(hpa *autoscalingv2.HorizontalPodAutoscaler) { hpa.Spec.MaxReplicas = 50 })
	wantEqual(t, "writes", f.sentDuring(f.settle), nil)
	f.wantCondition(f.stack("v1"), v1.ConditionWarning, v1.ReasonDrifted, "HorizontalPodAutoscaler app-v1")

	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 1 })
	wantEqual(t, "maxReplicas", f.hpa("v1").Spec.MaxReplicas, 5)
	f.wantHealthy(f.stack("v1"))
}

func TestTakeoverPassesOverATimeStampThatLeakedIntoTheBlock(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaBoth, inCentralMode)
	f.Change(func(set *v1.StackSet) {
		leaked := map[string]string{"stackset-controller.zalando.org/updated-timestamp": "2025-01-01T00:00:00Z"}
		set.Spec.Ingress.Metadata.Annotations, set.Spec.RouteGroup.Metadata.Annotations = leaked, leaked
	})
	f.Change(func(set *v1.StackSet) { set.Status.Observation = v1.Observation{} })
	f.inherit()
	wantEqual(t, "writes", f.sentDuring(f.settle), nil)
	f.wantHealthy(f.set())
}

func TestRoutingAddedWithANewVersionLeadsToThatVersion(t *testing.T) {
	f := deploy(t, sim.Unrouted)
	f.change(sim.ViaIngress, sim.Version("v2"))
	f.wantWeights(sim.Split{"v2": 100})
	f.wantSegments("", "0.00, 1.00")
	f.wantExists(skipper.KindIngress, "app-v1-traffic-segment", false)
}
