package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheFirstStackTakesAllTrafficWithoutSteps(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.wantStable("v1")
	f.wantOutcome("v1", v1.OutcomeStable, v1.ReasonServing)
	f.wantSpecTraffic(nil)
}

func TestStepsSetSizesAndWeights(t *testing.T) {
	type state struct {
		step   string
		size   int32
		weight v1.Weight
	}
	for name, states := range map[string][]state{
		"a size follows the weight, rounded up": {{"weight: 5", 1, 5}, {"weight: 21", 3, 21}, {"weight: 100", 10, 100}},
		"a weight starts at 0 and is then kept": {{"wait: 0s", 1, 0}, {"weight: 0.5", 1, 0.5}, {"replicas: 4", 4, 0.5}},
		"an omitted size never shrinks": {
			{"replicas: 6", 6, 0}, {"weight: 10", 6, 10}, {"weight: 70", 7, 70}, {"weight: 20", 7, 20},
		},
		"batches are of the base, rounded up": {
			{"replicas: 25%", 3, 0}, {"replicas: 100%", 10, 0}, {"replicas: 150%", 15, 0},
		},
		"a given size beats the weight and the past": {{"replicas: 5", 5, 0}, {"replicas: 2, weight: 50", 2, 50}},
	} {
		t.Run(name, func(t *testing.T) {
			var steps []string
			for _, s := range states {
				steps = append(steps, "{approve: true, "+s.step+"}")
			}
			f := deployWithPlan(t, "steps: ["+strings.Join(steps, ", ")+"]", sim.Replicas(10))
			f.change(sim.Version("v2"))
			for i, s := range states {
				f.wait(15 * time.Second)
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, int32(i+1))
				f.wantSizes(sizes{"v1": 10, "v2": s.size})
				f.wantWeights(sim.Split{"v1": 100 - s.weight, "v2": s.weight})
				f.command(release.Approve, "v2")
			}
			f.wantStable("v2")
			f.wantSizes(sizes{"v2": 10})
		})
	}
}

func TestAStepIsReadyThenRoutedThenWaitedForThenApproved(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 50, wait: 5m, approve: true}]`)
	f.ReadyAtMost["app-v2"] = 1
	f.change(sim.Version("v2"))
	f.wait(6 * time.Minute)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonScaling, 1)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantOutcome("v2", v1.OutcomeProgressing, "")

	clear(f.ReadyAtMost)
	f.wait(290 * time.Second)
	f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 1)
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonWaiting, "step 1 of 1")
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})

	f.wait(20 * time.Second)
	f.wantCondition(f.set(), v1.ConditionPaused, v1.ReasonAwaitingApproval, "app-v2")
	status := f.Release()
	wantEqual(t, "stable, candidate, attempt and base",
		fmt.Sprintln(status.Stable, status.Candidate, status.Attempt, status.BaseReplicas), "app-v1 app-v2 1 4\n")
	f.wantSilence()

	f.command(release.Approve, "v2")
	f.wantStable("v2")
	f.wantOutcome("v1", v1.OutcomeReplaced, v1.ReasonServing)
	f.wantOutcome("v2", v1.OutcomeStable, v1.ReasonPromoted)
	wantEqual(t, "events", f.releaseEvents(),
		[]string{"Started", "StepStarted", "Paused", "Approved", "Promoting", "Succeeded"})
}

func TestAutoscalersDuringARelease(t *testing.T) {
	for mode, want := range map[string]struct {
		stable, candidate [2]int32
		underLoad         sizes
	}{
		"Floor": {[2]int32{6, 20}, [2]int32{2, 20}, sizes{"v1": 9, "v2": 5}},
		"Hold":  {[2]int32{6, 6}, [2]int32{2, 2}, sizes{"v1": 6, "v2": 2}},
	} {
		t.Run(mode, func(t *testing.T) {
			f := deployWithPlan(t, "autoscaling: "+mode+", "+twoGates, sim.Autoscaled(3, 20))
			f.Load["app-v1"] = 6
			f.settle()
			f.change(sim.Version("v2"))
			f.wantBounds("v1", want.stable[0], want.stable[1])
			f.wantBounds("v2", want.candidate[0], want.candidate[1])
			wantEqual(t, "the Stack's own autoscaler", f.stack("v2").Spec.Autoscaler, f.set().Spec.StackTemplate.Spec.Autoscaler)

			f.Load["app-v1"], f.Load["app-v2"] = 9, 5
			f.settle()
			f.wantSizes(want.underLoad)
			wantEqual(t, "baseReplicas", f.Release().BaseReplicas, 6)

			f.command(release.Abort, "v2")
			f.wantAborted(v1.ReasonAbortedByCommand)
			f.wantBounds("v1", 3, 20)
		})
	}
}

func TestOwnSettingsReturnOnlyWhenEveryPodIsReady(t *testing.T) {
	for mode, most := range map[string]int32{"Floor": 8, "Hold": 4} {
		t.Run(mode, func(t *testing.T) {
			f := deployWithPlan(t, "autoscaling: "+mode, sim.Autoscaled(2, 8), spec(`minReadyPercent: 50`))
			f.ReadyAtMost["app-v2"] = 3
			f.change(sim.Version("v2"))
			f.wait(11 * time.Minute)
			f.wantWeights(sim.Split{"v2": 100})
			f.wantPhase(v1.PhaseSettling, v1.ReasonSettling, 1)
			f.wantStalled(f.set(), v1.ReasonOverdue, "app-v2")
			f.wantBounds("v2", 4, most)
			f.wantBounds("v1", 4, most)

			clear(f.ReadyAtMost)
			f.settle()
			f.wantStable("v2")
			f.wantBounds("v2", 2, 8)
		})
	}
}

func TestThePreviousStackKeepsItsPods(t *testing.T) {
	for plan, kept := range map[string]time.Duration{
		"":                  5 * time.Minute,
		"keepPrevious: 30m": 30 * time.Minute,
		"keepPrevious: 1m":  time.Minute,
	} {
		t.Run(plan, func(t *testing.T) {
			f := deployWithPlan(t, plan)
			f.change(sim.Version("v2"))
			f.wait(kept - 15*time.Second)
			f.wantSizes(sizes{"v1": 4, "v2": 4})
			f.wait(20 * time.Second)
			f.wantSizes(sizes{"v1": 0, "v2": 4})
		})
	}
}

func TestStableAndCandidateAreNeverIdle(t *testing.T) {
	for _, weight := range []string{"0", "100"} {
		f := deployWithPlan(t, "steps: [{replicas: 100%, approve: true, weight: "+weight+"}]", sim.Lifecycle(1, 1))
		f.change(sim.Version("v2"))
		f.wait(time.Hour)
		f.wantSizes(sizes{"v1": 4, "v2": 4})
	}
}

func TestAMissedDeadlineAborts(t *testing.T) {
	for plan, deadline := range map[string]time.Duration{
		`steps: [{weight: 50}]`:                                           10 * time.Minute,
		`stepDeadline: 2m, steps: [{weight: 50}]`:                         2 * time.Minute,
		`stepDeadline: 2m, steps: [{weight: 50, deadline: 5m}]`:           5 * time.Minute,
		`stepDeadline: 2m`:                                                2 * time.Minute,
		`stepDeadline: 2m, steps: [{weight: 25, wait: 3m}, {weight: 50}]`: 5 * time.Minute,
	} {
		t.Run(plan, func(t *testing.T) {
			f := deployWithPlan(t, plan)
			f.ReadyAtMost["app-v2"] = 1
			end := f.Now.Add(deadline)
			f.change(sim.Version("v2"))
			f.wait(end.Sub(f.Now) - 10*time.Second)
			f.wantOutcome("v2", v1.OutcomeProgressing, "")
			f.wait(20 * time.Second)
			f.wantAborted(v1.ReasonDeadlineExceeded)
			f.wantWarning(sim.App, "ReleaseAborting", "app-v2", "1 of the")
		})
	}
}

func TestNothingResetsADeadline(t *testing.T) {
	for name, deed := range map[string]func(*fixture){
		"a restart":         func(f *fixture) { f.Restart() },
		"a pod that starts": func(f *fixture) { f.ReadyAtMost["app-v2"] = 1 },
		"pause and resume":  func(f *fixture) { f.command(release.Pause, "v2"); f.command(release.Resume, "v2") },
		"a longer deadline": func(f *fixture) { f.change(releasePlan(`steps: [{weight: 50, deadline: 1h}]`)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{weight: 50}]`)
			f.ReadyAtMost["app-v2"] = 0
			f.change(sim.Version("v2"))
			f.wait(9 * time.Minute)
			deed(f)
			f.wait(70 * time.Second)
			f.wantAborted(v1.ReasonDeadlineExceeded)
		})
	}
}

func TestADeadlineIsMetForGood(t *testing.T) {
	f := midRelease(t, spec(`release: {health: {minReadyPercent: 0}}`))
	f.ReadyAtMost["app-v2"] = 0
	f.wait(time.Hour)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestSurgeRoundsEndWithinTheCap(t *testing.T) {
	type fleet struct{ base, surge int32 }
	random := rand.New(rand.NewPCG(1, 2))
	fleets := []fleet{{67, 17}, {100, 25}, {101, 34}, {1000, 333}}
	for base := int32(1); base <= 12; base++ {
		fleets = append(fleets, fleet{base, 1}, fleet{base, 1 + random.Int32N(base)})
	}
	for _, c := range fleets {
		weight, aborts := 1+random.Int32N(100), random.IntN(2) == 0
		t.Run(fmt.Sprintf("%d+%d at %d%%", c.base, c.surge, weight), func(t *testing.T) {
			f := deployWithPlan(
				t,
				fmt.Sprintf("maxSurge: %d, keepPrevious: 1h, steps: [{weight: %d, approve: true}]", c.surge, weight),
				sim.Replicas(c.base),
				spec(`stackLifecycle: {drainSeconds: 2}`),
			)
			f.Always = func(cluster *sim.Cluster) error {
				if sum := cluster.Size("app-v1") + cluster.Size("app-v2"); sum > c.base+c.surge {
					return fmt.Errorf("%d replicas exceed the cap", sum)
				}
				return nil
			}
			f.change(sim.Version("v2"))
			f.wait(5 * time.Minute)
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			f.wantWeights(sim.Split{"v1": v1.Weight(100 - weight), "v2": v1.Weight(weight)})
			if aborts {
				f.command(release.Abort, "v2")
				f.wait(5 * time.Minute)
				f.wantAborted(v1.ReasonAbortedByCommand)
			} else {
				f.command(release.Approve, "v2")
				f.wait(5 * time.Minute)
				f.wantSizes(sizes{"v1": 0, "v2": c.base})
				f.command(release.Rollback, "v1")
				f.wait(5 * time.Minute)
				f.wantPhase(v1.PhaseRolledBack, v1.ReasonRolledBack, 0)
			}
			f.wantSizes(sizes{"v1": c.base, "v2": 0})
		})
	}
}

func TestSurgeLimitsAStepAndTheFloor(t *testing.T) {
	f := deployWithPlan(t, `maxSurge: 30%, steps: [{replicas: 100%, approve: true}]`, sim.Autoscaled(4, 9))
	f.change(sim.Version("v2"))
	f.wantBounds("v1", 4, 4)
	f.wantBounds("v2", 2, 2)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonSizeLimited, "maxSurge", "room for 2")
}

func TestAnApprovalStoresNoStatusThatLastsForOnePass(t *testing.T) {
	f := deployWithPlan(t, `steps: [{replicas: 100%, approve: true}]`)
	f.change(sim.Version("v2"))
	f.Command(release.Approve, "v2")
	sent, events := len(f.Sent), len(f.Events)
	f.settle()
	f.wantStable("v2")

	var writes, reasons []string
	for _, write := range f.Sent[sent:] {
		if write.Topic != change.TopicStackSet { // The record of releases is no status.
			writes = append(writes, write.Key().Name)
		}
	}
	for _, event := range f.Events[events:] {
		reasons = append(reasons, string(event.Reason))
	}
	wantEqual(t, "writes", writes,
		[]string{"app", "app-v2-traffic-segment", "app-v1-traffic-segment", "app", "app", "app-v1", "app-v2"})
	wantEqual(t, "events",
		reasons,
		[]string{
			"ReleaseApproved",
			"ReleasePromoting",
			"UpdatedIngress",
			"UpdatedIngress",
			"ReleaseSucceeded",
			"TrafficSwitched",
		},
	)
}

func TestEachSwitchOfAReleaseHasItsEventOnEveryRouter(t *testing.T) {
	for name, router := range map[string]sim.Option{
		"segments": sim.ViaIngress,
		"central":  inCentralMode,
		"gateway":  sim.ViaGateway,
		"external": sim.ViaExternal,
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, twoGates, router)
			before := len(f.Events)
			f.change(sim.Version("v2"))
			f.command(release.Promote, "v2")
			var switches []string
			for _, event := range f.Events[before:] {
				if event.Reason == change.EventTrafficSwitched {
					switches = append(switches, event.Message)
				}
			}
			wantEqual(t, "switches", switches,
				[]string{"app-v1: 100.0% to 75.0%, app-v2: 0.0% to 25.0%", "app-v1: 75.0% to 0.0%, app-v2: 25.0% to 100.0%"})
		})
	}
}
