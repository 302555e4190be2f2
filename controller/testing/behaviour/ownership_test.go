package behaviour_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhichControllerManagesAStackSet(t *testing.T) {
	for _, test := range []struct {
		id, annotation string
		managed        bool
	}{{"", "", true}, {"a", "a", true}, {"a", "", false}, {"", "a", false}, {"a", "A", false}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			f := newFixture(t)
			f.Options.ControllerID = test.id
			f.Put(sim.NewApp())
			if test.annotation != "" {
				f.Change(sim.Annotated("stackset-controller.zalando.org/controller", test.annotation))
			}
			f.settle()
			wantEqual(t, "whether anything was written", len(f.Sent) > 0, test.managed)
		})
	}
}

func TestAForeignObjectIsNotAdopted(t *testing.T) {
	f := newFixture(t)
	f.Put(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}})
	before := get[*corev1.Service](f, "app-v1")
	f.create()
	wantEqual(t, "the Service", get[*corev1.Service](f, "app-v1"), before)
	f.wantStalled(f.stack("v1"), v1.ReasonNameTaken, "Service app-v1")
}

func TestASecondOwnerChangesNothing(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaBoth, sim.Autoscaled(2, 5))
	second := metav1.OwnerReference{APIVersion: "example.org/v1", Kind: "Backup", Name: "nightly", UID: "backup"}
	f.editOwned(func(obj model.Object) { obj.SetOwnerReferences(slices.Insert(obj.GetOwnerReferences(), 0, second)) })
	wantEqual(t, "writes", f.sentDuring(f.settle), nil)

	f.change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
	f.wantSegments("0.00, 0.20", "0.20, 1.00")
	wantEqual(t, "owners", get[*networkingv1.Ingress](f, "app-v1-traffic-segment").OwnerReferences,
		[]metav1.OwnerReference{second, model.Reference(f.stack("v1"))})
}
