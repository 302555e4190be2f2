package behaviour_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheStackSetsReplicasSizeEveryVersion(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, spec(`stackTemplate: {onChange: NewStack}`))
	wantEqual(t, "the selector without spec.replicas", f.set().Status.LabelSelector, "")
	wantEqual(t, "status.replicas without spec.replicas", f.set().Status.Replicas, 0)

	for _, size := range []int32{5, 1} {
		writes := f.sentDuring(func() { f.change(sim.Scaled(size)) })
		wantEqual(t, "the writes", writes, []string{"update Deployment app-v1", "update Deployment app-v2"})
		f.wantSizes(sizes{"v1": size, "v2": size})
		wantEqual(t, "status.replicas", f.set().Status.Replicas, 2*size)
		f.wantHealthy(f.set())
	}
	wantEqual(t, "the selector", f.set().Status.LabelSelector, "stack-version in (v1,v2),stackset=app")

	f.change(func(set *v1.StackSet) { set.Spec.Replicas = nil })
	f.wantSizes(sizes{"v1": 2, "v2": 2})
	wantEqual(t, "the selector without spec.replicas", f.set().Status.LabelSelector, "")
}

func TestTheScaleOfGroupsSelectsTheirLeaders(t *testing.T) {
	f := deploy(t, sim.InGroups(3), sim.Scaled(2))
	selector, err := labels.Parse(f.set().Status.LabelSelector)
	if err != nil {
		t.Fatal(err)
	}
	selected := slices.DeleteFunc(f.names(model.KindPod), func(name string) bool {
		return !selector.Matches(labels.Set(get[*corev1.Pod](f, name).Labels))
	})
	wantEqual(t, "the selected pods", selected, []string{"app-v1-0", "app-v1-1"})
	wantEqual(t, "status.replicas", f.set().Status.Replicas, 2)

	f.change(sim.Scaled(0))
	f.wait(time.Minute)
	f.wantAll(model.KindPod)
}

func TestReplicasAreRefusedBesideAnAutoscaler(t *testing.T) {
	f := deploy(t, sim.Autoscaled(3, 8))
	f.change(sim.Scaled(0), sim.Version("v2"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.replicas", "autoscaler")
	f.wantAll(model.KindStack, "app-v1")
	f.wantSizes(sizes{"v1": 3})
}

func TestWeightsAreWrittenBackAroundAScale(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.Scaled(2))
	f.Lag = map[model.Kind]time.Duration{model.KindStackSet: 2 * sim.Round}
	f.Change(sim.Traffic(sim.Split{"v1": 1, "v2": 3}))
	f.Step()
	f.Change(sim.Scaled(3))
	f.settle()
	f.wantSpecTraffic(sim.Split{"v1": 25, "v2": 75})
	wantEqual(t, "spec.replicas", *f.set().Spec.Replicas, 3)
}

func TestTheBaseFollowsTheScaleWithoutDisturbingTheStep(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, wait: 1h}], watch: {duration: 1h}`, sim.Scaled(8))
	f.change(sim.Version("v2"))
	routedAt, events := f.Release().StepRoutedAt, f.releaseEvents()
	for _, size := range []int32{16, 4} {
		f.change(sim.Scaled(size))
		f.wantSizesSoon(sizes{"v1": size, "v2": size / 4})
		wantEqual(t, "the base", f.Release().BaseReplicas, size)
	}
	wantEqual(t, "the start of the wait", f.Release().StepRoutedAt, routedAt)
	wantEqual(t, "the events", f.releaseEvents(), events)

	f.wait(time.Hour)
	f.change(sim.Scaled(2))
	f.wantPhase(v1.PhaseWatching, v1.ReasonWatching, 3)
	f.wantSizes(sizes{"v1": 2, "v2": 2})
}

func TestACountOfWorkersHoldsWhileTheBaseMoves(t *testing.T) {
	f := deployWorkers(t, `steps: [{replicas: 2, approve: true}]`, sim.Scaled(4))
	f.change(sim.Version("v2"))
	for _, c := range []struct{ scale, old, new int32 }{{10, 8, 2}, {3, 1, 2}, {1, 1, 1}} {
		f.change(sim.Scaled(c.scale))
		f.wantSizesSoon(sizes{"v1": c.old, "v2": c.new})
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	}
}

func TestAtZeroNoVersionHasAPod(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.Scaled(2), spec(`failover: true`))
	f.change(sim.Scaled(0))
	f.wantSizes(sizes{"v1": 0, "v2": 0})
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonScaledToZero, "no request")
	f.wait(time.Hour)
	f.change(sim.Scaled(3))
	f.wantSizes(sizes{"v1": 3, "v2": 3})
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.wantHealthy(f.set())
}

func TestWorkersAtZeroAreReady(t *testing.T) {
	f := deployWorkers(t, twoGates, sim.Scaled(0))
	for range 2 {
		f.wantSizes(sizes{"v1": 0})
		f.wantCondition(f.set(), v1.ConditionReady, v1.ReasonScaledDown)
		f.change(sim.Scaled(2))
		f.wantStable("v1")
		f.change(sim.Scaled(0))
	}
	wantEqual(t, "the warnings", f.warnings(), nil)
}

// eachWayToRelease runs a test on an application of four pods, as workers and behind each sort of router.
func eachWayToRelease(t *testing.T, plan string, test func(*testing.T, *fixture)) {
	t.Helper()
	for name, option := range map[string]sim.Option{
		"workers": sim.AsWorkers, "segments": sim.ViaIngress, "pod counts": sim.ViaPodCounts, "one name": sim.WithService,
	} {
		t.Run(name, func(t *testing.T) { test(t, deployWithPlan(t, plan, sim.Scaled(4), option).withTemplates()) })
	}
}

func TestAReleaseStandsStillAtZero(t *testing.T) {
	const plan = `analysis: [{template: always}], health: {lossLimit: 0}, ` +
		`steps: [{weight: 25, analysis: [{template: thrice}], wait: 5m}]`
	eachWayToRelease(t, plan, func(t *testing.T, f *fixture) {
		f.change(sim.Version("v2"))
		f.wait(time.Minute)
		f.change(sim.Scaled(0))
		f.measure(badRate)
		f.command(release.Promote, "v2")
		f.wait(2 * time.Hour)
		f.wantSizes(sizes{"v1": 0, "v2": 0})
		f.wantPhase(v1.PhaseProgressing, v1.ReasonScaledToZero, 1)
		f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonScaledToZero, "step 1 of 1", "spec.replicas")
		f.wantWarning("app", release.EventCommandRefused, "spec.replicas is 0")

		f.measure(goodRate)
		f.change(sim.Scaled(4))
		f.wait(6 * time.Minute)
		f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 1)
		f.wait(4 * time.Minute)
		f.wantStable("v2")
		wantEqual(t, "the number of warnings", len(f.warnings()), 1)
	})
}

func TestASlowStartAfterZeroIsNoFailure(t *testing.T) {
	eachWayToRelease(t, twoGates+", health: {lossLimit: 0}", func(_ *testing.T, f *fixture) {
		wakeSlowly := func() {
			f.change(sim.Scaled(0))
			f.wait(time.Hour)
			f.ReadyAtMost["app-v2"] = 0
			f.change(sim.Scaled(4))
			f.wait(5 * time.Minute)
			f.wantWeights(sim.Split{"v1": 100})
		}
		f.change(sim.Version("v2"))
		wakeSlowly()
		delete(f.ReadyAtMost, "app-v2")
		f.wait(time.Minute)
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)

		wakeSlowly()
		f.wait(6 * time.Minute)
		f.wantAborted(v1.ReasonUnhealthy)
	})
}

func TestAnAbortAndARollbackEndAtZero(t *testing.T) {
	eachWayToRelease(t, twoGates, func(t *testing.T, f *fixture) {
		f.change(sim.Version("v2"))
		f.command(release.Promote, "v2")
		f.change(sim.Version("v3"))
		f.change(sim.Scaled(0))
		f.command(release.Abort, "v3")
		f.wait(time.Minute)
		wantEqual(t, "the phase", f.Release().Phase, v1.PhaseAborted)
		f.wantWeights(sim.Split{"v2": 100})

		f.command(release.Rollback, "v1")
		f.wait(time.Hour)
		f.wantWeights(sim.Split{"v1": 100})
		wantEqual(t, "the stable Stack", f.Release().Stable, "app-v1")
		f.change(sim.Scaled(2))
		f.wantSizesSoon(sizes{"v1": 2, "v2": 0, "v3": 0})
	})
}

func TestArmsGoAtZero(t *testing.T) {
	eachWayToRelease(t, withAnArm, func(_ *testing.T, f *fixture) {
		f.change(sim.Version("v2"))
		f.wait(time.Minute)
		f.wantAll(model.KindStack, "app-v1", "app-v2", "app-v2-1-1-a")
		f.change(sim.Scaled(0))
		f.wait(time.Hour)
		f.wantAll(model.KindStack, "app-v1", "app-v2")
		f.change(sim.Scaled(4))
		f.wait(10 * time.Minute)
		f.wantStable("v2")
	})
}

func TestASplitServiceDividesTheScaleInARelease(t *testing.T) {
	f := deployWithPlan(t, `steps: [{replicas: 2, approve: true}, {weight: 30, approve: true}], watch: {duration: 1h}`,
		sim.ViaPodCounts, sim.Scaled(10))
	f.keepBetween(10, 20)
	f.change(sim.Version("v2"))
	f.wantSizesSoon(sizes{"v1": 10, "v2": 2})
	f.command(release.Approve, "v2")
	f.wantSizes(sizes{"v1": 10, "v2": 3})
	f.wantSizesSoon(sizes{"v1": 7, "v2": 3})
	wantEqual(t, "the pods behind the Service", f.Behind(sim.App), map[string]int{"v1": 7, "v2": 3})
	f.command(release.Approve, "v2")
	f.wantSizesSoon(sizes{"v1": 10, "v2": 10})
	f.wait(2 * time.Hour)
	f.wantSizes(sizes{"v1": 0, "v2": 10})
}

func TestASplitServiceDividesTheScaleByHand(t *testing.T) {
	f := deploy(t, sim.ViaPodCounts, sim.Scaled(10))
	f.keepBetween(10, 20)
	f.change(sim.Version("v2"))
	f.wantSizes(sizes{"v1": 10, "v2": 1})
	f.change(sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
	f.wantSizes(sizes{"v1": 10, "v2": 3})
	f.wantSizesSoon(sizes{"v1": 7, "v2": 3})
	f.change(sim.Scaled(20))
	f.wantSizes(sizes{"v1": 14, "v2": 6})

	f.Always = nil
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantSizesSoon(sizes{"v1": 14, "v2": 20})
	f.wait(5 * time.Minute)
	f.wantSizes(sizes{"v1": 0})
}
