package behaviour_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// everyWay holds a StackSet for each router and each workload.
func everyWay() map[string][]sim.Option {
	return map[string][]sim.Option{
		"Ingress": nil, "RouteGroup": {sim.ViaRouteGroup}, "external": {sim.ViaExternal}, "HTTPRoute": {sim.ViaGateway},
		"central": {inCentralMode}, "side by side": {sim.AlsoViaGateway},
		"pod counts": {sim.ViaPodCounts},
		"CloneSet":   {sim.OnCloneSet}, "groups": {sim.InGroups(2)}, "autoscaled": {sim.Autoscaled(4, 20)},
	}
}

// leaveReady lets only so many units of a version be ready.
func (f *fixture) leaveReady(version string, units int32) {
	f.t.Helper()
	f.ReadyAtMost["app-"+version] = units
	f.settle()
}

func (f *fixture) heal(version string) {
	f.t.Helper()
	delete(f.ReadyAtMost, "app-"+version)
	f.settle()
}

func (f *fixture) wantRefusal(words ...string) {
	f.t.Helper()
	f.wantWarning(sim.App, release.EventCommandRefused, words...)
}

func TestAnUnhealthyCandidateLosesItsWeightUntilItPassesTheGate(t *testing.T) {
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, `steps: [{replicas: 4, weight: 50, approve: true}]`, options...)
			f.leaveReady("v2", 2)
			f.wantWeights(sim.Split{"v1": 50, "v2": 50})

			f.leaveReady("v2", 1)
			f.wantWeights(sim.Split{"v1": 100})
			f.wantPhase(v1.PhaseProgressing, v1.ReasonUnhealthy, 1)
			f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnhealthy, "app-v2")
			f.wantWarning(sim.App, release.EventUnhealthy, "app-v2", "1 of its 4")

			f.leaveReady("v2", 3)
			f.wait(5 * time.Minute)
			f.wantWeights(sim.Split{"v1": 100})
			f.wantSizes(sizes{"v2": 4})

			f.heal("v2")
			f.wantWeights(sim.Split{"v1": 50, "v2": 50})
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
		})
	}
}

func TestWeightMatchAndMirrorGoInThePassThatSeesTheLoss(t *testing.T) {
	const plan = `steps: [{weight: 25, mirror: 10, match: [{headers: [{name: x-beta, value: "1"}]}], approve: true}]`
	f := releaseWith(t, plan)
	trials := func() int {
		return len(slices.DeleteFunc(f.names(skipper.KindIngress), func(name string) bool {
			return !strings.Contains(name, "-traffic-") || strings.HasSuffix(name, skipper.SegmentSuffix)
		}))
	}
	before := trials()
	f.ReadyAtMost["app-v2"] = 0
	f.Step()
	f.wantSegments("0.00, 1.00", "0.00, 0.00")
	wantEqual(t, "routes for match and mirror, before and after", [2]bool{before > 0, trials() > 0}, [2]bool{true, false})
	f.heal("v2")
	wantEqual(t, "routes for match and mirror after the recovery", trials(), before)
}

func TestNothingIsApprovedOrPromotedDuringALoss(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 25, wait: 1m}, {weight: 50, approve: true}]`)
	f.wait(50 * time.Second)
	f.leaveReady("v2", 0)
	f.command(release.Promote, "v2")
	f.wantRefusal("promote", "app-v2 is unhealthy")
	f.wait(5 * time.Minute)

	f.heal("v2")
	f.wait(50 * time.Second)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 1)
	f.wait(15 * time.Second)
	f.leaveReady("v2", 0)
	f.command(release.Approve, "v2")
	f.wantRefusal("approve", "app-v2 is unhealthy")
	f.heal("v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
}

func TestTheTimeToRecoverCountsFromTheLoss(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 25, approve: true, deadline: 2m}]`)
	f.wait(time.Hour)
	f.command(release.Pause, "v2")
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 100})
	f.Restart()
	f.wait(110 * time.Second)
	f.wantPhase(v1.PhasePaused, v1.ReasonPausedByCommand, 1)
	f.wait(15 * time.Second)
	f.wantAborted(v1.ReasonUnhealthy)
	f.wantWarning(sim.App, release.EventAborting, "did not recover within 2m")
}

func TestALossBeyondTheLimitAborts(t *testing.T) {
	for health, allowed := range map[string]int{"{}": 2, "{lossLimit: 0}": 0, "{lossLimit: 4}": 4} {
		f := releaseWith(t, twoGates+", health: "+health)
		for range allowed {
			f.leaveReady("v2", 0)
			f.heal("v2")
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
		}
		f.leaveReady("v2", 0)
		f.wantAborted(v1.ReasonUnhealthy)

		f.heal("v2")
		f.command(release.Retry, "v2")
		wantEqual(t, "the losses of a new attempt", f.Release().Health.Losses, 0)
	}
}

func TestGrowthDoesNotCountAgainstACandidate(t *testing.T) {
	const plan = `steps: [{replicas: 4, weight: 10, approve: true}, {replicas: 20, weight: 50}]`
	for name, grow := range map[string]func(*fixture){
		"by the next step": func(f *fixture) { f.command(release.Approve, "v2") },
		"by its autoscaler": func(f *fixture) {
			f.Load["app-v2"] = 20
			f.settle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, plan, sim.Autoscaled(4, 20))
			f.leaveReady("v2", 2)
			grow(f)
			f.wantSizes(sizes{"v2": 20})
			f.wantWeights(sim.Split{"v1": 90, "v2": 10})
			f.leaveReady("v2", 1)
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestACandidateThatHasShrunkIsJudgedByItsSmallerSize(t *testing.T) {
	const plan = `steps: [{replicas: 10, weight: 10}, {replicas: 2, approve: true}, {replicas: 10, weight: 50}]`
	f := releaseWith(t, plan)
	f.wait(time.Minute)
	f.wantSizes(sizes{"v2": 2})
	f.leaveReady("v2", 2)
	f.command(release.Approve, "v2")
	f.wantPhase(v1.PhaseProgressing, v1.ReasonScaling, 3)
	f.wantWeights(sim.Split{"v1": 90, "v2": 10})
}

func TestTheGateAndHealthNeverDisagree(t *testing.T) {
	for health, want := range map[string]sim.Split{"{}": {"v1": 50, "v2": 50}, "{minReadyPercent: 80}": {"v1": 100}} {
		f := deployWithPlan(t, `steps: [{replicas: 4, weight: 50, approve: true}], health: `+health,
			spec(`minReadyPercent: 25`))
		f.ReadyAtMost["app-v2"] = 1
		f.change(sim.Version("v2"))
		f.wait(time.Minute)
		f.wantWeights(want)
		wantEqual(t, "the losses", f.Release().Health.Losses, 0)
	}
}

func TestWhenAnUnhealthyCandidateOnlyWarns(t *testing.T) {
	for words, deed := range map[string]func(*fixture){
		"began under an earlier controller": func(f *fixture) {
			edit(f, sim.App, func(set *v1.StackSet) { set.Status.Release.Health = nil })
		},
		"spec.traffic sets the weights": func(f *fixture) { f.change(sim.Traffic(sim.Split{"v1": 75, "v2": 25})) },
	} {
		f := midRelease(t)
		deed(f)
		f.leaveReady("v2", 0)
		f.wait(time.Hour)
		f.wantWeights(sim.Split{"v1": 75, "v2": 25})
		f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnhealthy, words)
		f.command(release.Abort, "v2")
		f.wantAborted(v1.ReasonAbortedByCommand)
	}
}

func TestCRDsThatDropTheRecordOfHealthCauseNoWrites(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.Admit = func(obj model.Object) error {
		if set, is := obj.(*v1.StackSet); is {
			set.Status.Release.Health = nil
		}
		return nil
	}
	f.change(sim.Version("v2"))
	f.leaveReady("v2", 0)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnhealthy, "earlier CRDs")
}

func TestAWorkloadThatCannotBeSeenIsNotUnhealthy(t *testing.T) {
	f := midRelease(t, sim.OnCloneSet)
	f.outage(cloneset.KindCloneSet)
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.outage()
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestAnUnhealthyArmLosesItsWeightAndStopsTheExperiment(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 20, `+twoArms+`}]`)
	f.wait(4 * time.Minute)
	f.leaveReady(newArm, 0)
	f.wantWeights(sim.Split{"v1": 70, "v2": 20, oldArm: 10})
	taken := f.experiment(stepRun).Status.Metrics[0].Taken
	f.wait(5 * time.Minute)
	wantEqual(t, "measurements", f.experiment(stepRun).Status.Metrics[0].Taken, taken)

	f.heal(newArm)
	f.wantWeights(sim.Split{"v1": 65, "v2": 20, oldArm: 10, newArm: 5})
	f.wait(4 * time.Minute)
	f.wantRunning(stepRun)
	f.wait(2 * time.Minute)
	f.wantStable("v2")
}

func TestAnArmThatDoesNotRecoverAborts(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 20, `+twoArms+`}]`)
	f.leaveReady(oldArm, 0)
	f.wait(11 * time.Minute)
	f.wantAborted(v1.ReasonUnhealthy)
}

func TestNoAnalysisJudgesACandidateWithoutItsTraffic(t *testing.T) {
	f := releaseWith(t, `analysis: [{template: always}], steps: [{weight: 25, analysis: [{template: thrice}]}]`)
	f.leaveReady("v2", 0)
	f.measure(badRate)
	f.wait(5 * time.Minute)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonUnhealthy, 1)
	f.measure(goodRate)
	f.heal("v2")
	f.wait(time.Hour)
	f.wantStable("v2")
}

func TestAWithdrawalTakesOnlyWhatTheStableStackCanCarry(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 80, approve: true}]`, sim.Replicas(10))
	f.leaveReady("v1", 3)
	f.leaveReady("v2", 3)
	f.wantWeights(sim.Split{"v1": 30, "v2": 70})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnhealthy, "70%", "3 of the 10 pods", "abort --force")
	f.leaveReady("v1", 6)
	f.wantWeights(sim.Split{"v1": 60, "v2": 40})
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 100})
}

func TestAWithdrawalToAShrunkStableStackGoesInRounds(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 80, approve: true}], maxSurge: 1`, sim.Replicas(10))
	f.wait(5 * time.Minute)
	f.wantSizes(sizes{"v1": 3, "v2": 8})
	f.leaveReady("v2", 3)
	f.wantWeights(sim.Split{"v1": 30, "v2": 70})
	f.wait(15 * time.Second)
	f.wantWeights(sim.Split{"v1": 40, "v2": 60})
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 100})
	f.wait(time.Minute)
	f.wantSizes(sizes{"v1": 10})
}
