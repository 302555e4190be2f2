package behaviour_test

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) load(size int32) {
	f.t.Helper()
	f.Load[sim.Shop] = size
	f.drain()
}

func TestATeamsAutoscalerIsHeldOnlyDuringARelease(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		keda := &loan.ScaledObject{ObjectMeta: metav1.ObjectMeta{Name: sim.Shop}}
		keda.Spec.ScaleTargetRef = sim.NewHPA(kind, 1, 1).Spec.ScaleTargetRef
		for name, autoscaler := range map[string]model.Object{"HPA": sim.NewHPA(kind, 2, 7), "KEDA": keda} {
			t.Run(name, func(t *testing.T) {
				f := installed(t, kind, autoscaler).refer(sim.Holding)
				f.load(6)
				f.wantAlone("v1", 6)
				f.ship("v2")
				f.load(2)
				f.order(release.Approve, "v2")
				f.wantPods(sim.Tally{"v1": 6, "v2": 6})
				f.order(release.Approve, "v2")
				f.wantAlone("v2", 2)
				f.optOut()
			})
		}
	})
}

func TestADeploymentsHPAGoesOnScalingUnlessItIsHeld(t *testing.T) {
	f := installed(t, v1.WorkloadDeployment, sim.NewHPA(v1.WorkloadDeployment, 2, 10)).refer()
	f.ship("v2")
	f.load(8)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantPods(sim.Tally{"v1": 8, "v2": 4})
	wantEqual(t, "the HPA's borrower", model.Borrower(f.All().Get(model.KindHPA, sim.Shop)), "")
	f.order(release.Promote, "v2")
	f.wantAlone("v2", 8)
}

func TestAnHPAKeepsTheBehaviourThatItHad(t *testing.T) {
	hpa := sim.NewHPA(v1.WorkloadCloneSet, 2, 10)
	rules := &autoscalingv2.HPAScalingRules{SelectPolicy: new(autoscalingv2.MinChangePolicySelect)}
	hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules, ScaleDown: rules.DeepCopy()}
	f := installed(t, v1.WorkloadCloneSet, hpa).refer()
	f.ship("v2")
	f.load(9)
	f.wantPods(sim.Tally{"v1": 4, "v2": 2})
	f.ship("v1")
	f.wantAlone("v1", 9)
	f.optOut()
}

func TestAnAppliedMaximumMustLeaveRoomForBothRevisions(t *testing.T) {
	f := installed(t, v1.WorkloadCloneSet, sim.NewHPA(v1.WorkloadCloneSet, 2, 5))
	f.Amend(model.KindHPA, appliedBy("helm", `{"f:spec":{"f:maxReplicas":{}}}`))
	f.refer().wantAlone("v1", 4)
	f.ship("v2")
	f.wantPods(sim.Tally{"v1": 4})
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.maxReplicas", "8 pods", "raise it")
	amend(f, func(hpa *autoscalingv2.HorizontalPodAutoscaler) { hpa.Spec.MaxReplicas = 8 })
	f.drain()
	f.wantPods(sim.Tally{"v1": 4, "v2": 2})
}
