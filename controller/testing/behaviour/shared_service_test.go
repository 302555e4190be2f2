package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) shared() *corev1.Service { return get[*corev1.Service](f, sim.App) }

func (f *fixture) wantSelected(version string) {
	f.t.Helper()
	wantEqual(f.t, "the selected version", f.shared().Spec.Selector[v1.LabelStackVersion], version)
}

func (f *fixture) wantTargets(targets ...string) {
	f.t.Helper()
	var got []string
	for _, port := range f.shared().Spec.Ports {
		got = append(got, fmt.Sprintf("%d:%s", port.Port, &port.TargetPort))
	}
	wantEqual(f.t, "the Service's ports", got, targets)
}

func TestTheSharedServiceReachesTheStableStackUntilThePromotion(t *testing.T) {
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `keepPrevious: 1s, steps: [{weight: 100, replicas: 1, approve: true}]`,
				append(options, sim.WithService)...)
			address := f.shared().UID

			f.change(sim.Version("v2"))
			f.wait(time.Hour)
			f.wantWeights(sim.Split{"v2": 100})
			f.wantSelected("v1")

			f.ReadyAtMost["app-v2"] = 3
			f.command(release.Approve, "v2")
			f.wantSelected("v1")

			f.heal("v2")
			f.wantSelected("v2")
			f.wait(time.Minute)
			f.wantSizes(sizes{"v1": 0})
			wantEqual(t, "the Service", f.shared().UID, address)
			f.wantSilence()
		})
	}
}

func TestTheSharedServiceComesBackFromAFailedWatch(t *testing.T) {
	f := deployWithPlan(t, `watch: {duration: 1h}`, sim.WithService)
	f.change(sim.Version("v2"))
	f.wantSelected("v2")

	f.ReadyAtMost["app-v1"] = 2
	f.leaveReady("v2", 0)

	f.wantSelected("v1")
}

func TestWithoutAReleaseTheSharedServiceFollowsTheMostWeight(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 60, "v2": 40}, sim.WithService)
	f.wantSelected("v1")
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantSelected("v1")
	f.change(sim.Traffic(sim.Split{"v1": 40, "v2": 60}))
	f.wantSelected("v2")
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantSelected("v2")
	f.wantHealthy(f.set())

	f.Delete(model.KindStack, "app-v2")
	f.settle()

	f.wantSelected("v1")
}

func TestWeightsThatNoRouterCarriesAreAWarning(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 30, "v2": 70}, sim.ViaService)

	f.wantSelected("v2")
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonWeightsUnused, "app-v2", "spec.service.split")
	wantEqual(t, "the true shares", f.set().Status.Shares, []v1.PodShare{{StackName: "app-v2", Pods: 2, Share: 100}})
}

func TestAReleaseMayNotShrinkTheStackThatHasAllCallers(t *testing.T) {
	f := deployWithPlan(t, `maxSurge: 1, steps: [{weight: 50}]`, sim.WithService)

	f.change(sim.Version("v2"))

	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release.steps[0]", "spec.service.split")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestTheSharedServiceIsAsItsSpecSays(t *testing.T) {
	f := deploy(t, spec(`service: {type: NodePort, metadata: {labels: {tier: front}, annotations: {a: b}},
		ports: [{name: web, port: 8080, targetPort: http}]}`))
	f.wantTargets("8080:http")
	edit(f, sim.App, func(s *corev1.Service) { s.Spec.Ports[0].NodePort, s.Labels["theirs"] = 30080, "stays" })
	f.wantSilence()

	edit(f, sim.App, func(s *corev1.Service) { s.Spec.Selector = map[string]string{"some": "drift"} })
	f.change(func(set *v1.StackSet) { set.Spec.Service.Metadata = v1.RouteMetadata{} })

	f.wantSelected("v1")
	live := f.shared()
	wantEqual(t, "what is left", []string{string(live.Spec.Type), live.Labels["theirs"], live.Labels["tier"],
		live.Annotations["a"]}, []string{"NodePort", "stays", "", ""})
}

func TestBadSettingsOfTheSharedServiceAreRefusedAndHoldUpNoSwitch(t *testing.T) {
	for settings, words := range map[string]string{
		`ports: [{port: 80}, {port: 81}]`:                                       "spec.service.ports[0].name",
		`ports: [{port: 80, nodePort: 30080}]`:                                  "spec.service.ports[0].nodePort",
		`ports: [{port: 80, targetPort: web}]`:                                  `port named "web"`,
		`metadata: {labels: {a: "no spaces"}}`:                                  "spec.service.metadata.labels",
		`metadata: {annotations: {stackset-controller.zalando.org/weights: x}}`: "spec.service.metadata.annotations",
	} {
		t.Run(settings, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.WithService)

			f.change(spec("service: {"+settings+"}"), sim.Traffic(sim.Split{"v2": 100}))

			f.wantStalled(f.set(), v1.ReasonInvalidSpec, words)
			f.wantSelected("v2")
			f.wantTargets("80:80")
		})
	}
}

func TestTheSharedServiceKeepsItsPortsAcrossVersions(t *testing.T) {
	f := deploy(t, sim.ViaService)

	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}),
		template(`service: {ports: [{name: a, port: 80, targetPort: 9090}, {name: b, port: 81}]}`))
	f.wantSelected("v2")
	f.wantTargets("80:9090")

	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v3": 100}), func(set *v1.StackSet) {
		set.Spec.StackTemplate.Spec.Service.Ports = []corev1.ServicePort{{Port: 81}}
	})
	f.wantSelected("v2")
	f.wantStalled(f.stack("v3"), v1.ReasonNotRoutable, "port 80", "spec.service.ports")
}

func usersService(annotations map[string]string) *corev1.Service {
	service := &corev1.Service{}
	service.Name, service.Labels, service.Annotations = sim.App, map[string]string{"application": "theirs"}, annotations
	service.Spec.Type, service.Spec.Selector = corev1.ServiceTypeLoadBalancer, map[string]string{"app": "earlier"}
	service.Spec.Ports = []corev1.ServicePort{
		{Port: 443, TargetPort: intstr.FromString("http"), Protocol: corev1.ProtocolTCP, NodePort: 30443},
	}
	return service
}

func TestAServiceIsTakenOverOnceAStackIsReadyAndIsGivenBack(t *testing.T) {
	f := newFixture(t)
	f.Put(usersService(map[string]string{v1.AnnotationAdoptBy: sim.App, "balancer": "theirs"}))
	before := f.shared()
	f.ReadyAtMost["app-v1"] = 1
	f.create(sim.ViaService, spec(`service: {metadata: {annotations: {balancer: ours, added: ours}}}`))
	wantEqual(t, "the Service", f.shared(), before)

	f.heal("v1")

	f.wantSelected("v1")
	f.wantHealthy(f.set())
	wantEqual(t, "its ports", f.shared().Spec.Ports, before.Spec.Ports)
	wantEqual(t, "its type", f.shared().Spec.Type, before.Spec.Type)
	wantEqual(t, "an annotation", f.shared().Annotations["balancer"], "ours")

	f.change(sim.Unrouted)

	after := f.shared().DeepCopy()
	after.ResourceVersion, after.Generation = before.ResourceVersion, before.Generation
	wantEqual(t, "the Service", after, before)
}

func TestAServiceIsNotTakenOverWithoutConsent(t *testing.T) {
	offer := map[string]string{v1.AnnotationAdoptBy: sim.App}
	owned, alias := usersService(offer), usersService(offer)
	alias.Spec.Type = corev1.ServiceTypeExternalName
	for words, service := range map[string]*corev1.Service{
		v1.AnnotationAdoptBy + "=app": usersService(nil),
		"does not belong":             usersService(map[string]string{v1.AnnotationAdoptBy: "another"}),
		"another owner":               owned,
		"ExternalName":                alias,
	} {
		t.Run(words, func(t *testing.T) {
			f := deploy(t)
			if service == owned {
				service.OwnerReferences = append(service.OwnerReferences, model.Reference(f.stack("v1")))
			}
			f.Put(service)
			before := f.shared()

			f.change(sim.WithService)

			f.wantStalled(f.set(), v1.ReasonNameTaken, words)
			wantEqual(t, "the Service", f.shared(), before)
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}
