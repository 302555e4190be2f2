package behaviour_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller"
	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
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

func TestWhatADeletedNamesakeHasLeftIsWaitedFor(t *testing.T) {
	f := deploy(t)
	f.Delete(model.KindStackSet, sim.App)
	f.Put(sim.NewApp())
	// The simulation's garbage collector would come first, so the daemon is asked by itself.
	for _, gone := range []model.Kind{model.KindStackSet, model.KindStack} {
		c := f.Container(f.set())
		result := controller.Pass(t.Context(), c, committer{f.Cluster}, func() time.Time { return f.Now })
		wantEqual(t, "a failed write once the "+string(gone)+" is gone", result.Failed, false)
		subject := f.All().Get(gone, map[model.Kind]string{model.KindStackSet: sim.App, model.KindStack: "app-v1"}[gone])
		f.wantCondition(subject, v1.ConditionReconciling, v1.ReasonObjectsPending, "has yet to be deleted")
		f.Delete(model.KindStack, "app-v1")
	}
	f.Delete(model.KindStackSet, sim.App)
}

// committer stores each write as it is planned.
type committer struct{ *sim.Cluster }

func (c committer) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	outcomes := make([]change.Outcome, len(writes))
	for i := range writes {
		outcomes[i] = change.Outcome{Result: change.Applied, Object: c.Commit(&writes[i])}
	}
	return outcomes
}
