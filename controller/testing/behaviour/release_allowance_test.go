package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/workload/groups"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const noSurge = `maxSurge: 0, maxUnavailable: 1, `

// atThreeQuarters returns a cluster with no room for a fifth unit, in which v2 has three units and 75%.
func atThreeQuarters(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, noSurge+`steps: [{weight: 75, approve: true}]`, options...)
	f.wait(time.Minute)
	f.Change(sim.Version("v2"))
	f.wait(5 * time.Minute)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantSizes(sizes{"v1": 1, "v2": 3})
	return f
}

// rounds returns each state that the two versions go through while some time passes.
func (f *fixture) rounds(duration time.Duration) (states []string) {
	for end := f.Now.Add(duration); f.Now.Before(end); f.Step() {
		states = append(states, fmt.Sprintf("%d+%d at %v", f.Size("app-v1"), f.Size("app-v2"), f.Reported()["v2"]))
	}
	return slices.Compact(states)
}

func TestWithNoSurgeTheStableStackShrinksFirst(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"Deployment": sim.Replicas(4), "CloneSet": sim.OnCloneSet, "groups": sim.InGroups(2), "HPA": sim.Autoscaled(4, 9),
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, noSurge+`steps: [{weight: 75, approve: true}]`, option)
			f.wait(time.Minute)

			f.Change(sim.Version("v2"))
			wantEqual(t, "the release", f.rounds(3*time.Minute), []string{
				"4+0 at 0", "3+0 at 0", "3+1 at 0", "3+1 at 33", "2+1 at 33", "2+2 at 33", "2+2 at 66",
				"1+2 at 66", "1+3 at 66", "1+3 at 75",
			})
			f.wantNoWarning()

			f.Command(release.Abort, "v2")
			wantEqual(t, "the abort", f.rounds(3*time.Minute), []string{
				"1+3 at 75", "1+3 at 67", "1+2 at 67", "2+2 at 67", "2+2 at 34", "2+1 at 34", "3+1 at 34",
				"3+1 at 0", "3+0 at 0", "4+0 at 0",
			})
			f.wantAborted(v1.ReasonAbortedByCommand)
		})
	}
}

func TestRoundsWithAnAllowanceEndWithinTheirBounds(t *testing.T) {
	type fleet struct{ base, surge, unavailable int32 }
	random := rand.New(rand.NewPCG(3, 4))
	fleets := []fleet{{67, 0, 17}, {101, 0, 34}, {1000, 0, 333}, {3, 0, 7}}
	for base := int32(2); base <= 12; base++ {
		fleets = append(fleets, fleet{base, 0, 1}, fleet{base, random.Int32N(3), 1 + random.Int32N(base)})
	}
	for _, c := range fleets {
		// The second step lowers the weight in half of the runs.
		first, second := v1.Weight(1+random.IntN(200))/2, v1.Weight(1+random.IntN(200))/2
		workers, aborts := random.IntN(4) == 0, random.IntN(2) == 0
		t.Run(fmt.Sprintf("%+v at %v and %v", c, first, second), func(t *testing.T) {
			plan := fmt.Sprintf("maxSurge: %d, maxUnavailable: %d, steps: [{weight: %v}, {weight: %v, approve: true}]",
				c.surge, c.unavailable, first, second)
			options := []sim.Option{sim.Replicas(c.base), spec(`stackLifecycle: {drainSeconds: 2}`)}
			if workers {
				options = append(options, sim.AsWorkers)
			}
			f := deployWithPlan(t, plan, options...)
			f.keepBetween(max(c.base-c.unavailable, 1), c.base+c.surge)
			f.change(sim.Version("v2"))
			f.wait(5 * time.Minute)
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
			f.wantWeights(sim.Split{"v1": 100 - second, "v2": second})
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

func TestTheSizesOfAStepWithAnAllowance(t *testing.T) {
	for plan, want := range map[string]sizes{
		noSurge + `steps: [{weight: 1, approve: true}]`:                             {"v1": 9, "v2": 1},
		noSurge + `steps: [{weight: 50, replicas: 1, approve: true}]`:               {"v1": 5, "v2": 5},
		noSurge + `steps: [{replicas: 100%, approve: true}]`:                        {"v1": 9, "v2": 1},
		`maxSurge: 0%, maxUnavailable: 39%, steps: [{replicas: 5, approve: true}]`:  {"v1": 7, "v2": 3},
		`maxSurge: 0, maxUnavailable: 5%, steps: [{replicas: 5, approve: true}]`:    {"v1": 9, "v2": 1},
		`maxSurge: 1, maxUnavailable: 5%, steps: [{replicas: 5, approve: true}]`:    {"v1": 10, "v2": 1},
		`maxSurge: 0, maxUnavailable: 100%, steps: [{replicas: 10, approve: true}]`: {"v1": 1, "v2": 9},
		`maxSurge: 0, maxUnavailable: 5, steps: [{weight: 20, approve: true}]`:      {"v1": 8, "v2": 2},
		`maxSurge: 2, maxUnavailable: 2, steps: [{replicas: 100%, approve: true}]`:  {"v1": 8, "v2": 4},
		`maxSurge: 2, maxUnavailable: 2, steps: [{weight: 20, approve: true}]`:      {"v1": 10, "v2": 2},
	} {
		t.Run(plan, func(t *testing.T) {
			f := deployWithPlan(t, plan, sim.Replicas(10))
			f.change(sim.Version("v2"))
			f.wait(5 * time.Minute)
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			f.wantSizes(want)
		})
	}
}

func TestAnAllowanceCountsReadyUnitsWhateverTheGateAsks(t *testing.T) {
	f := deployWithPlan(t, `maxSurge: 0, maxUnavailable: 2, steps: [{weight: 25, approve: true}]`,
		sim.Replicas(10), spec(`minReadyPercent: 50`))
	f.ReadyAtMost["app-v2"] = 1

	f.change(sim.Version("v2"))
	f.wait(time.Minute)

	f.wantWeights(sim.Split{"v1": 88, "v2": 12})
}

func TestAFixShipsWithNoSurgeWhileTheStableStackIsDown(t *testing.T) {
	for name, option := range map[string]sim.Option{"Deployment": sim.Replicas(4), "groups": sim.InGroups(2)} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, noSurge+`steps: [{weight: 50}]`, option)
			f.wait(time.Minute)
			f.leaveReady("v1", 0)

			f.Change(sim.Version("v2"))
			f.wait(8 * time.Minute)

			f.wantStable("v2")
			f.wantSizes(sizes{"v1": 0, "v2": 4})
		})
	}
}

func TestAGroupThatIsDownUsesUpTheAllowance(t *testing.T) {
	broken := func(t *testing.T, pod string) *fixture {
		f := deployWithPlan(t, noSurge+`steps: [{weight: 25, approve: true}]`, sim.InGroups(2))
		f.wait(time.Minute)
		f.Troubles[pod] = sim.Unready
		f.Change(sim.Version("v2"))
		f.wait(2 * time.Minute)
		return f
	}
	const spent = "app-v1 cannot shrink within spec.release.maxUnavailable, as 3 of its 4 groups are ready"
	t.Run("the next to go", func(t *testing.T) {
		broken(t, "app-v1-3-1").wantSizes(sizes{"v1": 3, "v2": 1})
	})
	t.Run("another, until it heals", func(t *testing.T) {
		f := broken(t, "app-v1-0-1")
		f.wantSizes(sizes{"v1": 4, "v2": 0})
		f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonSizeLimited, spent)

		clear(f.Troubles)
		f.wait(2 * time.Minute)
		f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	})
	t.Run("another, until the deadline", func(t *testing.T) {
		f := broken(t, "app-v1-0-1")
		f.wait(10 * time.Minute)
		f.wantAbortedAs(v1.ReasonDeadlineExceeded, spent)
		wantEqual(t, "pods", len(f.names(groups.KindPod)), 8)
	})
}

func TestABrokenGroupOfTheCandidateHoldsUpNoAbort(t *testing.T) {
	f := atThreeQuarters(t, sim.InGroups(2))
	f.Troubles["app-v2-0-1"] = sim.Unready

	f.Command(release.Abort, "v2")
	f.wait(5 * time.Minute)

	f.wantAborted(v1.ReasonAbortedByCommand)
	f.wantSizes(sizes{"v1": 4, "v2": 0})
}

func TestADeadCandidateLosesItsTrafficWhateverTheAllowance(t *testing.T) {
	f := atThreeQuarters(t)

	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 100})
	f.wait(time.Minute)
	f.wantSizes(sizes{"v1": 3, "v2": 1})

	f.heal("v2")
	f.wait(5 * time.Minute)
	f.wantWeights(sim.Split{"v1": 25, "v2": 75})
}

func TestASingleUnitIsNotReleasedWithNoSurge(t *testing.T) {
	f := deployWithPlan(t, noSurge+`steps: []`, sim.Scaled(1))

	f.change(sim.Version("v2"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release.maxSurge is 0", "only replica", "scale it to 2")
	f.wantSizes(sizes{"v1": 1, "v2": 0})

	f.change(sim.Scaled(2))
	f.wait(5 * time.Minute)
	f.wantStable("v2")
}

func TestAnAttemptWhoseBaseFallsToOneUnitCanEnd(t *testing.T) {
	f := atThreeQuarters(t, sim.Scaled(4))

	f.change(sim.Scaled(1))
	f.command(release.Abort, "v2")
	f.wait(5 * time.Minute)

	f.wantAbortedBeyondRetry(v1.ReasonAbortedByCommand, "scale it to 2")
	f.wantSizes(sizes{"v1": 1, "v2": 0})
}

func TestAnAllowanceNeedsASharedServiceThatIsSplit(t *testing.T) {
	f := deployWithPlan(t, noSurge+`steps: []`, sim.WithService)
	f.change(sim.Version("v2"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release.maxUnavailable", "spec.service.split")

	f.keepBetween(3, 4)
	f.change(spec(`service: {split: Replicas}`))
	f.wait(5 * time.Minute)
	f.wantStable("v2")
}

// After the base has grown, the stable Stack has fewer units than its weight would keep.
func TestAStackOnItsWayOutGainsNoMoreThanItsReadyUnitsCarry(t *testing.T) {
	f := deployWithPlan(t, noSurge+`steps: [{weight: 100, approve: true}]`, sim.Scaled(4))
	f.ReadyAtMost["app-v2"] = 1
	for _, edit := range []sim.Option{sim.Version("v2"), sim.Scaled(2), sim.Scaled(5)} {
		f.Change(edit)
		f.wait(time.Minute)
	}
	f.wantSizes(sizes{"v1": 1, "v2": 4})
	f.wantWeights(sim.Split{"v1": 67, "v2": 33})

	f.Change(sim.Version("v3"))
	f.Step()
	f.wantWeights(sim.Split{"v1": 67, "v2": 33})

	f.wait(5 * time.Minute)
	f.wantWeights(sim.Split{"v3": 100})
}

// The status that is stored has the base from before the edit, and would let the stable Stack go down to 3.
func TestNoStackShrinksWhileTheStatusCannotBeStored(t *testing.T) {
	f := deployWithPlan(t, noSurge+`steps: [{weight: 75, approve: true}]`, sim.Scaled(4))
	f.wait(time.Minute)
	f.Change(sim.Version("v2"))
	f.Step()
	f.wantSizes(sizes{"v1": 4, "v2": 0})

	f.Change(sim.Scaled(7))
	f.refuse(model.KindStackSet, sim.App)
	wantEqual(t, "the release", f.rounds(time.Minute), []string{"4+0 at 0"})

	f.relent()
	f.wait(5 * time.Minute)
	f.wantWeights(sim.Split{"v1": 25, "v2": 75})
}

// Two Stacks that are to lose all fill the room, and the gate lets the candidate pass with one ready unit of two.
func TestAUnitIsFreedOnlyWhenReadyUnitsCanTakeItsTraffic(t *testing.T) {
	f := deployWithPlan(t, noSurge+`steps: [{weight: 70, approve: true}]`, sim.Scaled(4), spec(`minReadyPercent: 30`))
	f.Change(sim.Version("v2"))
	f.wait(5 * time.Minute)

	f.ReadyAtMost["app-v3"] = 1
	f.Change(sim.Version("v3"))
	f.Step()
	f.Command(release.Promote, "v3")
	f.wait(3 * time.Minute)
	f.wantSizes(sizes{"v1": 1, "v2": 1, "v3": 2})
	f.wantWeights(sim.Split{"v1": 33, "v2": 34, "v3": 33})

	f.heal("v3")
	f.wait(5 * time.Minute)
	f.wantWeights(sim.Split{"v3": 100})
}
