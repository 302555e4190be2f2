package behaviour_test

import (
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// editOwned changes every object that has an owner, as another controller would.
func (f *fixture) editOwned(deed func(model.Object)) {
	for _, obj := range f.All() {
		if obj, _ = obj.DeepCopyObject().(model.Object); len(obj.GetOwnerReferences()) > 0 {
			deed(obj)
			f.Put(obj)
		}
	}
}

func TestForeignLabelsAndAnnotationsAreKept(t *testing.T) {
	for name, mode := range map[string]sim.Option{"segments": inSegmentMode, "central": inCentralMode} {
		t.Run(name, func(t *testing.T) {
			const key = "example.org/foreign"
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaBoth, mode, sim.Autoscaled(2, 5))
			f.editOwned(func(obj model.Object) {
				if model.KindOf(obj) != model.KindStack {
					obj.GetLabels()[key], obj.GetAnnotations()[key] = "label", "annotation"
				}
			})
			wantEqual(t, "writes", f.sentDuring(f.settle), nil)

			edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 1 })
			f.change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
			for _, obj := range f.All() {
				if kind := model.KindOf(obj); kind != model.KindStack && kind != model.KindStackSet {
					wantEqual(t, model.KeyOf(obj).String(), obj.GetLabels()[key]+" "+obj.GetAnnotations()[key], "label annotation")
				}
			}
		})
	}
}

func tamper[T model.Object](name string, deed func(T)) func(*fixture) {
	return func(f *fixture) { sim.Edit(f.Cluster, name, deed) }
}

func TestDriftIsRepaired(t *testing.T) {
	otherBackend := func(ingress *networkingv1.Ingress) {
		ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "other"
	}
	otherService := func(group *rgv1.RouteGroup) { group.Spec.Backends[0].ServiceName = "other" }
	for object, drift := range map[string]func(*fixture){
		"Service app-v1": tamper("app-v1", func(service *corev1.Service) {
			service.Spec.Selector["stack-version"] = "other"
		}),
		"HorizontalPodAutoscaler app-v1": tamper(
			"app-v1", func(hpa *autoscalingv2.HorizontalPodAutoscaler) { hpa.Spec.MaxReplicas = 50 },
		),
		"Ingress app-v1":                    tamper("app-v1", otherBackend),
		"Ingress app-v1-traffic-segment":    tamper("app-v1-traffic-segment", otherBackend),
		"RouteGroup app-v1":                 tamper("app-v1", otherService),
		"RouteGroup app-v1-traffic-segment": tamper("app-v1-traffic-segment", otherService),
	} {
		t.Run(object, func(t *testing.T) {
			f := deploy(t, sim.ViaBoth, sim.Autoscaled(2, 5))
			before := f.State()
			drift(f)
			wantEqual(t, "writes", f.sentDuring(f.settle), []string{"update " + object})
			wantEqual(t, "the cluster", f.State(), before)
		})
	}
}

func TestPodTemplatesFollowTheGeneration(t *testing.T) {
	f := deploy(t)
	image := func() string { return get[*appsv1.Deployment](f, "app-v1").Spec.Template.Spec.Containers[0].Image }
	sim.Edit(f.Cluster, "app-v1", func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "mirror/app" })
	sim.Edit(f.Cluster, "app-v1", func(stack *v1.Stack) { stack.Labels["application"] = "relabelled" })
	wantEqual(t, "writes", f.sentDuring(f.settle), nil)

	edit(f, "app-v1", func(d *appsv1.Deployment) { d.Spec.Replicas = ptr.To[int32](7) })
	wantEqual(t, "the image after a change of size", image(), "mirror/app")
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 1 })
	wantEqual(t, "the image after a new generation", image(), "app")
}

func TestAWebhookIsNotFought(t *testing.T) {
	f := newFixture(t)
	f.Admit = func(obj model.Object) error {
		if hpa, is := obj.(*autoscalingv2.HorizontalPodAutoscaler); is {
			hpa.Spec.MaxReplicas = 4
		}
		return nil
	}
	f.create(sim.Autoscaled(2, 5))
	f.wantSilence()
	f.Restart()
	wantEqual(t, "a new process's writes", f.sentDuring(f.settle), []string{"update HorizontalPodAutoscaler app-v1"})
	f.wantSilence()

	f.Admit = nil
	f.Restart()
}
