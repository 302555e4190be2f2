package behaviour_test

import (
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const tenThenFifty = `steps: [{weight: 10, approve: true}, {weight: 50, approve: true}]`

func TestEachStepIsSizedFromWhatServesNow(t *testing.T) {
	f := releaseWith(t, tenThenFifty, sim.Replicas(2), sim.Autoscaled(2, 30))
	f.Load["app-v1"] = 10
	f.leaveReady("v2", 4)
	f.command(release.Approve, "v2")
	f.wantSizes(sizes{"v1": 10, "v2": 5})
	f.wantWeights(sim.Split{"v1": 90, "v2": 10})
	f.heal("v2")
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})

	// The load that the candidate has taken on counts too.
	f.Load["app-v2"] = 8
	f.settle()
	f.command(release.Approve, "v2")
	f.wantWeights(sim.Split{"v2": 100})
	wantEqual(t, "the size at the promotion", slices.ContainsFunc(f.Sent, func(sent sim.Sent) bool {
		hpa, is := sent.Want.(*autoscalingv2.HorizontalPodAutoscaler)
		return is && hpa.Name == "app-v2" && *hpa.Spec.MinReplicas == 13
	}), true)
}

func TestAStepIsSizedAnewAfterARecovery(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 50, approve: true}]`, sim.Autoscaled(4, 30))
	f.Load["app-v1"] = 12
	f.leaveReady("v2", 0)
	f.heal("v2")
	f.wantSizes(sizes{"v2": 6})
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
}

func TestStepsDoNotInflateTheBase(t *testing.T) {
	f := releaseWith(t, `steps: [{replicas: 100%, weight: 10}, {replicas: 1}, {weight: 50}, {approve: true}]`,
		sim.Autoscaled(4, 30))
	wantEqual(t, "the step and the base", [2]int32{f.Release().Step, f.Release().BaseReplicas}, [2]int32{4, 4})
}

func TestMoreReplicasReachTheServingStacks(t *testing.T) {
	for _, onChange := range []string{"Ignore", "NewStack"} {
		for _, plan := range []string{twoGates, twoGates + ", autoscaling: Hold", twoGates + ", maxSurge: 50%"} {
			t.Run(onChange+" "+plan, func(t *testing.T) {
				f := releaseWith(t, plan, spec(`stackTemplate: {onChange: `+onChange+`}`))
				f.change(sim.Replicas(8))
				f.wantSizes(sizes{"v1": 8, "v2": 2})
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)

				f.command(release.Abort, "v2")
				f.wait(time.Minute)
				f.change(sim.Replicas(12))
				f.wantSizes(sizes{"v1": 12, "v2": 0})
				wantEqual(t, "a warning", meta.IsStatusConditionTrue(f.set().Status.Conditions, v1.ConditionWarning), false)
			})
		}
	}
}

func TestHigherBoundsReachTheServingStacks(t *testing.T) {
	f := midRelease(t, sim.Autoscaled(4, 6))
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Autoscaler.MaxReplicas = 50 })
	f.change(sim.Autoscaled(8, 20))
	f.wantBounds("v1", 8, 50)
	f.wantBounds("v2", 2, 20)
}

func TestNoOtherEditReachesTheStableStack(t *testing.T) {
	for name, change := range map[string][]sim.Option{
		"fewer replicas":        {sim.Replicas(2)},
		"more, and other pods":  {sim.Replicas(8), template(`minReadySeconds: 3`)},
		"more in a new version": {sim.Replicas(8), sim.Version("v3")},
	} {
		f := midRelease(t)
		f.change(change...)
		wantEqual(t, name, *f.stack("v1").Spec.Replicas, 4)
	}

	f := deploy(t)
	f.change(sim.Replicas(8))
	f.wantSizes(sizes{"v1": 2})
}

func TestARaiseOutlastsARefusedWrite(t *testing.T) {
	f := midRelease(t)
	f.refuse(model.KindStack, "app-v1")
	f.Change(sim.Replicas(8))
	f.struggle()
	f.relent()
	f.wantSizes(sizes{"v1": 8})
}

func TestASlowPromotionIsSizedForTheLoadAtItsEnd(t *testing.T) {
	f := deployWithPlan(t, ``, sim.Autoscaled(4, 30))
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.Load["app-v1"] = 10
	f.settle()
	f.leaveReady("v2", 9)
	f.wantWeights(sim.Split{"v1": 100})
	f.heal("v2")
	f.wantStable("v2")
}

func TestMoreReplicasReachAStackThatCannotSettle(t *testing.T) {
	f := afterRelease(t)
	f.leaveReady("v1", 3)
	f.command(release.Rollback, "v1")
	f.wantPhase(v1.PhaseSettling, v1.ReasonSettling, 1)
	f.change(sim.Replicas(8))
	f.wantSizes(sizes{"v1": 8})
}
