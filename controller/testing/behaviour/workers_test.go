package behaviour_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const withAnArm = `steps: [{weight: 25, experiment: {duration: 5m, arms: [{name: a, from: Stable, weight: 25}]}}]`

// deployWorkers returns a cluster in which four workers of v1 are stable. They have no port.
func deployWorkers(t *testing.T, plan string, options ...sim.Option) *fixture {
	t.Helper()
	return deployWithPlan(t, plan, append([]sim.Option{sim.AsWorkers, withoutPorts}, options...)...)
}

func withoutPorts(set *v1.StackSet) {
	set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Ports = nil
}

// workersInMidRelease returns a cluster in which v2 has a quarter of the work, and waits for approval.
func workersInMidRelease(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWorkers(t, twoGates, options...)
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	return f
}

// wantSizesSoon lets the drain time pass first.
func (f *fixture) wantSizesSoon(want sizes) {
	f.t.Helper()
	f.wait(15 * time.Second)
	f.wantSizes(want)
}

// keepBetween fails the test if the versions together ever have fewer ready pods, or a larger size, than some.
func (f *fixture) keepBetween(least, most int32) {
	f.Always = func(c *sim.Cluster) error {
		var ready, size int32
		for _, obj := range c.All() {
			if d, is := obj.(*appsv1.Deployment); is {
				ready, size = ready+min(d.Status.ReadyReplicas, *d.Spec.Replicas), size+*d.Spec.Replicas
			}
		}
		if ready < least || size > most {
			return fmt.Errorf("%d of %d pods are ready, want at least %d of at most %d", ready, size, least, most)
		}
		return nil
	}
}

func TestWorkersShrinkAsTheNewVersionGrows(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"Deployments": sim.Replicas(4), "CloneSets": sim.OnCloneSet, "groups": sim.InGroups(2),
		"spec.replicas": sim.Scaled(4), "autoscalers": sim.Autoscaled(4, 9),
	} {
		t.Run(name, func(t *testing.T) {
			f := workersInMidRelease(t, option)
			f.wantSizesSoon(sizes{"v1": 3, "v2": 1})
			wantEqual(t, "status.shares", f.set().Status.Shares,
				[]v1.PodShare{{StackName: "app-v1", Pods: 3, Share: 75}, {StackName: "app-v2", Pods: 1, Share: 25}})
			f.command(release.Approve, "v2")
			f.wantSizesSoon(sizes{"v1": 2, "v2": 2})
			f.command(release.Approve, "v2")
			f.wantSizesSoon(sizes{"v1": 0, "v2": 4})
			f.wantStable("v2")

			f.command(release.Rollback, "v1")
			f.wantSizesSoon(sizes{"v1": 4, "v2": 0})
			f.wantPhase(v1.PhaseRolledBack, v1.ReasonRolledBack, 0)
			wantEqual(t, "the warnings", f.warnings(), nil)
		})
	}
}

func TestWorkersKeepTheirCapacity(t *testing.T) {
	const steps = `steps: [{weight: 40}, {replicas: 3}, {weight: 10}]`
	for plan, most := range map[string]int32{steps: 7, steps + ", maxSurge: 1": 5} {
		t.Run(plan, func(t *testing.T) {
			f := deployWorkers(t, plan)
			f.wantAll(model.KindService)
			f.keepBetween(4, most)
			f.change(sim.Version("v2"))
			f.wait(time.Minute)
			f.wantStable("v2")
			f.wantSizes(sizes{"v1": 0, "v2": 4})
		})
	}
}

func TestAnOldWorkerShrinksOnlyForReadyPods(t *testing.T) {
	f := deployWorkers(t, twoGates)
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.wantSizesSoon(sizes{"v1": 4, "v2": 1})
	f.wait(10 * time.Minute)
	f.wantAborted(v1.ReasonDeadlineExceeded)
	f.wantSizes(sizes{"v1": 4})
}

func TestWorkersDrainOnlyIfAsked(t *testing.T) {
	f := workersInMidRelease(t)
	f.wait(2 * time.Second)
	f.wantSizes(sizes{"v1": 3})

	f = workersInMidRelease(t, spec(`stackLifecycle: {drainSeconds: 60}`))
	f.wait(50 * time.Second)
	f.wantSizes(sizes{"v1": 4})
	f.wantSizesSoon(sizes{"v1": 3})
}

func TestWorkersDrainAfterWeightsByHandOutsideAnAttempt(t *testing.T) {
	f := deployWorkers(t, `steps: []`, spec(`stackLifecycle: {drainSeconds: 60}`))
	f.change(sim.Version("v2"))
	f.wait(2 * time.Minute)
	f.wantSizes(sizes{"v1": 0, "v2": 4})
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wait(50 * time.Second)
	f.wantSizes(sizes{"v1": 2, "v2": 4})
	f.wantSizesSoon(sizes{"v1": 2, "v2": 2})
}

func TestAnUnhealthyWorkerGivesItsShareBack(t *testing.T) {
	f := workersInMidRelease(t)
	f.wantSizesSoon(sizes{"v1": 3})
	f.ReadyAtMost["app-v2"] = 0
	f.wantSizesSoon(sizes{"v1": 4, "v2": 1})
	f.wantWeights(sim.Split{"v1": 100})

	delete(f.ReadyAtMost, "app-v2")
	f.wantSizesSoon(sizes{"v1": 3, "v2": 1})
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

// Four ready pods are most of the stable Stack's next part, but less than half of the base.
func TestARefugeIsHealthyByTheBaseAndNotByItsPart(t *testing.T) {
	f := deployWorkers(t, `split: Replicas, steps: [{weight: 40}, {weight: 60, approve: true}]`, sim.Scaled(10))
	f.change(sim.Version("v2"))
	f.wantSizesSoon(sizes{"v1": 4, "v2": 6})

	f.ReadyAtMost["app-v1"], f.ReadyAtMost["app-v3"] = 4, 0
	f.change(sim.Version("v3"))
	f.wantWeights(sim.Split{"v1": 40, "v2": 60})

	f.heal("v1")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestAFailedAnalysisStopsTheNewWorkers(t *testing.T) {
	f := deployWorkers(t, `steps: [{weight: 50, analysis: [{template: thrice}]}]`).withTemplates()
	f.change(sim.Version("v2"))
	f.wantSizesSoon(sizes{"v1": 2, "v2": 2})
	f.measure(badRate)
	f.wait(2 * time.Minute)
	f.wantAborted(v1.ReasonAnalysisFailed)
	f.wantSizes(sizes{"v1": 4})
}

func TestWorkersHaveArms(t *testing.T) {
	f := deployWorkers(t, withAnArm).withTemplates()
	f.change(sim.Version("v2"), sim.Scaled(4))
	f.wantSizesSoon(sizes{"v1": 2, "v2": 1, "v2-1-1-a": 1})
	wantEqual(t, "status.replicas", f.set().Status.Replicas, 3)
	wantEqual(t, "the selector", f.set().Status.LabelSelector, "stack-version in (v1,v2),stackset=app")
	f.wait(6 * time.Minute)
	f.wantStable("v2")
}

func TestTheOldWorkersStopUnderAWatch(t *testing.T) {
	f := deployWorkers(t, `watch: {duration: 1h}`)
	f.change(sim.Version("v2"))
	f.wantSizesSoon(sizes{"v1": 0, "v2": 4})
	f.wantPhase(v1.PhaseWatching, v1.ReasonWatching, 2)

	f.ReadyAtMost["app-v2"] = 1
	f.wantSizesSoon(sizes{"v1": 4, "v2": 0})
	wantEqual(t, "the phase", f.Release().Phase, v1.PhaseRolledBack)
}

func TestWeightsByHandDivideTheWorkers(t *testing.T) {
	f := workersInMidRelease(t)
	f.change(sim.Traffic(sim.Split{"v1": 25, "v2": 75}))
	f.wantSizesSoon(sizes{"v1": 1, "v2": 3})
	f.change(sim.Traffic(sim.Split{"v1": 100}))
	f.wantSizesSoon(sizes{"v1": 4, "v2": 0})
	f.command(release.Resume, "v2")
	f.wantSizesSoon(sizes{"v1": 3, "v2": 1})
	wantEqual(t, "whether it was unhealthy", slices.Contains(f.releaseEvents(), "Unhealthy"), false)

	f.command(release.Promote, "v2")
	f.wantSizesSoon(sizes{"v1": 0, "v2": 4})
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantSizesSoon(sizes{"v1": 2, "v2": 2})
}

func TestAPlanThatWorkersCannotFollowIsRefused(t *testing.T) {
	for plan, words := range map[string]string{
		`steps: [{weight: 5, mirror: 10}]`:                                "mirror need",
		`steps: [{weight: 5, match: [{headers: [{name: a, value: b}]}]}]`: "match",
		`steps: [{weight: 5}], sticky: {}`:                                "sticky",
		`keepPrevious: 1m`:                                                "keepPrevious",
	} {
		t.Run(plan, func(t *testing.T) {
			f := deployWorkers(t, plan)
			f.change(sim.Version("v2"))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release", words)
			f.wantSizesSoon(sizes{"v1": 4, "v2": 0})
		})
	}
}

func TestWorkersThatAlsoTakeRequestsDrain(t *testing.T) {
	f := workersInMidRelease(t, template(`podTemplate: {spec: {containers: [{name: app, image: app, `+
		`ports: [{containerPort: 80}]}]}}`), sim.ViaIngress)
	f.wantSegments("0.00, 0.75", "0.75, 1.00")
	f.wantSizes(sizes{"v1": 4, "v2": 1})
	f.wantSizesSoon(sizes{"v1": 3, "v2": 1})
}

// threeRunningVersions returns a StackSet that has neither a router nor a release.
func threeRunningVersions(t *testing.T) *fixture {
	t.Helper()
	f := deploy(t, sim.Unrouted, sim.Replicas(4))
	f.wantHealthy(f.set())
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"))
	return f
}

func TestOldVersionsThatKeepRunningAreAWarning(t *testing.T) {
	f := threeRunningVersions(t)
	f.wait(time.Hour)
	f.wantSizes(sizes{"v1": 4, "v2": 4, "v3": 4})
	f.wantCondition(f.set(), v1.ConditionReady, v1.ReasonReady)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonOldVersionsRun, "app-v1 and 1 more", "split: Replicas")
	f.deleteVersion("v1")
	f.deleteVersion("v2")
	f.wantHealthy(f.set())
}

func TestTheWarningOfOldVersionsRestsUnderOlderCRDs(t *testing.T) {
	f := newFixture(t)
	f.Admit = func(obj model.Object) error {
		if set, is := obj.(*v1.StackSet); is {
			set.Status.Observation = v1.Observation{}
		}
		return nil
	}
	f.create(sim.Unrouted)
	f.change(sim.Version("v2"))
	f.wantSilence()
	wantEqual(t, "the warnings", f.warnings(), nil)
	f.relent()
	f.Restart()
}

func TestAddingTheSplitStopsAllButTheNewestReadyVersion(t *testing.T) {
	plan := releasePlan(twoGates + ", split: Replicas")
	t.Run("all are ready", func(t *testing.T) {
		f := threeRunningVersions(t)
		f.change(plan)
		f.wantSizesSoon(sizes{"v1": 0, "v2": 0, "v3": 4})
		f.wantStable("v3")
	})
	t.Run("the newest is not", func(t *testing.T) {
		f := threeRunningVersions(t)
		f.ReadyAtMost["app-v3"] = 0
		f.settle()
		f.change(plan)
		f.wantSizesSoon(sizes{"v1": 0, "v2": 4, "v3": 1})
		f.wantWeights(sim.Split{"v2": 100})
	})
	t.Run("with a new version and a larger size", func(t *testing.T) {
		f := threeRunningVersions(t)
		f.change(plan, sim.Version("v4"), sim.Scaled(8))
		f.wantSizesSoon(sizes{"v1": 0, "v2": 0, "v3": 6, "v4": 2})
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	})
}

func TestStoppedWorkersStayStoppedWithoutTheSplit(t *testing.T) {
	for name, removal := range map[string]sim.Option{"the split": releasePlan(""), "the release": withoutRelease} {
		t.Run(name, func(t *testing.T) {
			f := deployWorkers(t, "")
			f.change(sim.Version("v2"))
			f.wantSizesSoon(sizes{"v1": 0, "v2": 4})
			f.change(removal)
			f.wantSizesSoon(sizes{"v1": 0, "v2": 4})

			f.change(sim.Version("v1"))
			f.wantSizes(sizes{"v1": 4, "v2": 4})
		})
	}
}

func TestWorkersAreRestoredInMidRelease(t *testing.T) {
	for name, lose := range map[string]func(model.Object){
		"with the record":    func(model.Object) {},
		"without the record": func(obj model.Object) { delete(obj.GetAnnotations(), keyRecord) },
	} {
		t.Run(name, func(t *testing.T) {
			before := workersInMidRelease(t)
			before.wantSizesSoon(sizes{"v1": 3, "v2": 1})
			f, backup := before.elsewhere(), before.Backup()
			for _, obj := range backup {
				lose(obj)
			}
			f.restore(backup)
			f.wait(time.Minute)
			f.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
			wantEqual(t, "the disturbances", f.disturbances(0), nil)
			wantEqual(t, "the base", f.Release().BaseReplicas, 4)
		})
	}
}
