package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// replaceWorkload does as kubectl replace, which drops the hold together with the marks of the loan.
func (f *fixture) replaceWorkload(tag string) {
	f.StopAudit()
	f.Ship(tag)
	f.Amend(model.KindOf(f.Workload()), func(obj model.Object) {
		delete(obj.GetLabels(), v1.LabelBorrowedBy)
		obj.SetAnnotations(nil)
		switch workload := obj.(type) {
		case *appsv1.Deployment:
			workload.Spec.Paused = false
		case *cloneset.CloneSet:
			workload.Spec.Replicas = new(int32(4))
			setStrategy("partition", 0)(workload)
			setStrategy("paused", false)(workload)
		}
	})
}

func TestTheRoutesFollowAReplacedWorkloadThroughItsRollout(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).refer()
		stable := f.Release().Stable
		f.Troubles[sim.Image("v2")] = sim.Unready
		f.replaceWorkload("v2")
		f.drain()
		wantEqual(t, "the selector of "+stable, get[*corev1.Service](f, stable).Spec.Selector, sim.NewService().Spec.Selector)
		f.wantSilence()
		clear(f.Troubles)
		f.drain()
		f.wantPods(sim.Tally{"v2": 4})
		f.wantEndpoints(f.Release().Stable, sim.Tally{"v2": 4})
	})
}

func TestAWorkloadThatIsReplacedInMidReleaseIsHeldAgain(t *testing.T) {
	for _, tag := range []string{"v1", "v2", "v3"} {
		t.Run(tag, func(t *testing.T) {
			forEachReferable(t, func(t *testing.T, kind v1.Workload) {
				f := withTeamsCanary(t, kind)
				f.replaceWorkload(tag)
				f.drain()
				f.drain()
				wantEqual(t, "the borrower", model.Borrower(f.Workload()), sim.App)
				f.wantPods(sim.Tally{tag: 4})
				f.wantEndpoints(f.Release().Stable, sim.Tally{tag: 4})
				f.wantEndpoints(sim.Shop, sim.Tally{tag: 4})
			})
		})
	}
}

func TestArmsStayOutOfAServiceThatSelectsByOtherLabelsThanTheWorkload(t *testing.T) {
	const team = "example.org/team"
	f := installed(t, v1.WorkloadDeployment).withTemplates()
	amend(f, func(service *corev1.Service) { service.Spec.Selector = map[string]string{team: sim.Shop} })
	f.refer(releasePlan(`steps: [{weight: 20, approve: true, ` + twoArms + `}]`))
	f.StopAudit()
	f.ship("v2")
	arm := f.stack(f.Revision("v2") + "-1-1-new")
	wantEqual(t, "the arm's value of the label that the Service selects by", arm.Spec.PodTemplate.Labels[team], "")
}
