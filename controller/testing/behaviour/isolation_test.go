package behaviour_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestABadStackHarmsOnlyItself(t *testing.T) {
	for name, test := range map[string]struct {
		fault string
		words []string
	}{
		"PodJSON without endpoint": {
			`autoscaler: {maxReplicas: 3, metrics: [{type: PodJSON, average: 1}]}`,
			[]string{"spec.autoscaler.metrics[0]", "endpoint"},
		},
		"a port mismatch": {`routegroup: {backendPort: 81}`, []string{"ingress.backendPort", "routegroup.backendPort"}},
		"a backend that is the Stack": {
			`routegroup: {additionalBackends: [{name: other, type: service, serviceName: app-v2}]}`,
			[]string{"additionalBackends[0]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaBoth)
			edit(f, "app-v2", func(stack *v1.Stack) { mustOverlay(test.fault, &stack.Spec) })
			f.wantStalled(f.stack("v2"), v1.ReasonInvalidSpec, test.words...)
			f.wantSegments("0.00, 0.50", "0.50, 1.00")

			f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v1": 20, "v3": 80}))
			f.wantWeights(sim.Split{"v1": 20, "v3": 80})
			f.wantHealthy(f.stack("v1"))
			f.wantHealthy(f.set())
		})
	}
}

func TestAnImpossibleStackNameCreatesNothing(t *testing.T) {
	for version, word := range map[string]string{strings.Repeat("v", 60): "63", "v1..2": "dots"} {
		t.Run(word, func(t *testing.T) {
			f := deploy(t)
			wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Version(version)) }), nil)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, word, "spec.stackTemplate.spec.version")
			f.wantWarning(sim.App, "FailedCreateStack", word)
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
	t.Run("63 characters are possible", func(t *testing.T) {
		version := strings.Repeat("v", 59)
		deploy(t, sim.Version(version)).wantWeights(sim.Split{version: 100})
	})
}

func TestTwoStackSetsYieldOneStackName(t *testing.T) {
	f := deploy(t, sim.Version("eu-v1"))
	writes := f.sentDuring(func() { f.create(func(set *v1.StackSet) { set.Name = "app-eu" }) })
	wantEqual(t, "writes", writes, nil)
	f.wantStalled(get[*v1.StackSet](f, "app-eu"), v1.ReasonNameTaken, "app-eu-v1", "spec.stackTemplate.spec.version")
	f.wantHealthy(f.set())
}

func TestAVersionNamedTrafficSegment(t *testing.T) {
	f := deploy(t, sim.ViaBoth, sim.Version("traffic-segment"))
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"traffic-segment": 60, "v2": 40}))
	f.wantWeights(sim.Split{"traffic-segment": 60, "v2": 40})
	wantEqual(t, "the segment",
		get[*networkingv1.Ingress](f, "app-traffic-segment-traffic-segment").Annotations[keyPredicate],
		"TrafficSegment(0.00, 0.60)",
	)
	own := get[*networkingv1.Ingress](f, "app-traffic-segment")
	wantEqual(t, "the Stack's own predicate", own.Annotations[keyPredicate], "")
	wantEqual(t, "the Stack's own host", own.Spec.Rules[0].Host, "app-traffic-segment.example.org")
}

func TestARefusedIngressHoldsBackNoOtherObject(t *testing.T) {
	f := newFixture(t)
	f.refuse(skipper.KindIngress, "app-v1")
	f.Put(sim.NewApp(sim.ViaBoth, sim.Autoscaled(2, 5)))
	f.struggle()
	f.wantAll(skipper.KindIngress, "app-v1-traffic-segment")
	f.wantAll(skipper.KindRouteGroup, "app-v1", "app-v1-traffic-segment")
	for _, kind := range []model.Kind{deployment.KindDeployment, model.KindService, model.KindHPA} {
		f.wantAll(kind, "app-v1")
	}
	f.wantStalled(f.stack("v1"), v1.ReasonWriteRefused, "Ingress app-v1", "denied by policy")
	wantEqual(t, "WeightsRefused for a route without weights", weightsRefused(f.stack("v1")), false)
	f.relent()
	f.wantHealthy(f.stack("v1"))
}

func TestMissingConfigurationHoldsBackOnlyThePodTemplate(t *testing.T) {
	f := deploy(t, template(`configurationResources: [{configMapRef: {name: app-v1-config}}]`))
	f.wantStalled(f.stack("v1"), v1.ReasonConfigurationMissing, "app-v1-config")
	f.wantAll(deployment.KindDeployment)
	f.wantAll(model.KindService, "app-v1")
	f.wantAll(skipper.KindIngress, "app-v1", "app-v1-traffic-segment")

	f.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app-v1-config"}})
	f.settle()
	f.wantHealthy(f.stack("v1"))

	f.Delete(model.KindConfigMap, "app-v1-config")
	edit(f, "app-v1", func(stack *v1.Stack) {
		stack.Spec.Replicas, stack.Spec.PodTemplate.Spec.Containers[0].Image = ptr.To[int32](5), "next"
	})
	wantEqual(t, "replicas", f.replicas("v1"), 5)
	wantEqual(t, "image", get[*appsv1.Deployment](f, "app-v1").Spec.Template.Spec.Containers[0].Image, "app")
}

func TestRouteGroupsWhileTheirSupportIsOff(t *testing.T) {
	f := newFixture(t)
	f.Options.Flags.Turn(skipper.FlagRouteGroups, false)
	f.create(sim.ViaRouteGroup)
	f.wantStalled(f.set(), v1.ReasonFeatureOff, "--enable-routegroup-support")
	f.wantStalled(f.stack("v1"), v1.ReasonFeatureOff, "--enable-routegroup-support")
	f.wantAll(skipper.KindRouteGroup)
	wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 0)
}

func TestTheSelectorLabelsWin(t *testing.T) {
	f := deploy(t, template(`podTemplate: {metadata: {labels: {stack-version: x}}}`), func(set *v1.StackSet) {
		set.Labels["stackset"] = "other"
	})
	selector := map[string]string{"stackset": "app", "stack-version": "v1"}
	labels := map[string]string{"stackset": "app", "stack-version": "v1", "application": "app"}
	deployment := get[*appsv1.Deployment](f, "app-v1")
	wantEqual(t, "the Stack's labels", f.stack("v1").Labels, labels)
	wantEqual(t, "the pods' labels", deployment.Spec.Template.Labels, labels)
	wantEqual(t, "the Deployment's selector", deployment.Spec.Selector.MatchLabels, selector)
	wantEqual(t, "the Service's selector", get[*corev1.Service](f, "app-v1").Spec.Selector, selector)
}

func TestAnUnroutedStackNeedsReadyPods(t *testing.T) {
	f := newFixture(t)
	f.ReadyAtMost["app-v1"] = 0
	f.create(sim.Unrouted)
	wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 0)
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonStackNotReady, "app-v1")

	clear(f.ReadyAtMost)
	f.settle()
	wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 1)
}

func weightsRefused(obj model.Object) bool {
	return meta.IsStatusConditionTrue(model.Conditions(obj), v1.ConditionWeightsRefused)
}

func TestARefusedChangeOfWeightsHasAConditionOfItsOwn(t *testing.T) {
	receiver := func(f *fixture) model.Object { return f.stack("v2") }
	stackSet := func(f *fixture) model.Object { return f.set() }
	for name, test := range map[string]struct {
		router sim.Option
		kind   model.Kind
		route  string
		owner  func(*fixture) model.Object
	}{
		"segments": {sim.ViaIngress, skipper.KindIngress, "app-v2-traffic-segment", receiver},
		"central":  {sim.Annotated(v1.AnnotationTrafficSegments, "central"), skipper.KindIngress, sim.App, stackSet},
		"gateway":  {sim.ViaGateway, gateway.KindHTTPRoute, sim.App, stackSet},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 80, "v2": 20}, test.router)
			f.refuse(test.kind, test.route)
			f.Change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
			f.struggle()
			f.wantCondition(test.owner(f), v1.ConditionWeightsRefused, v1.ReasonWriteRefused, test.route, "denied by policy")
			wantEqual(t, "WeightsRefused on another Stack", weightsRefused(f.stack("v1")), false)
			f.relent()
			wantEqual(t, "WeightsRefused after the switch", weightsRefused(test.owner(f)), false)
		})
	}
}
