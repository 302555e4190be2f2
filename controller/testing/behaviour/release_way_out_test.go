package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) force(verb release.Verb, version string) {
	f.t.Helper()
	f.Force(verb, version)
	f.settle()
}

// atSixty returns a cluster in which v2 has 60% of the traffic, beside ten pods of v1.
func atSixty(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	return releaseWith(t, `steps: [{weight: 60, approve: true}]`, append(options, sim.Replicas(10))...)
}

func TestHowMuchAnAbortMoves(t *testing.T) {
	for name, c := range map[string]struct {
		stable, candidate int32
		want              v1.Weight
	}{
		"one unready stable pod":          {9, 6, 100},
		"a stable Stack that is just fit": {5, 6, 100},
		"one that is not":                 {4, 6, 40},
		"a dead candidate":                {1, 0, 100},
		"both are dead":                   {0, 0, 40},
	} {
		t.Run(name, func(t *testing.T) {
			f := atSixty(t)
			f.leaveReady("v1", c.stable)
			f.ReadyAtMost["app-v2"] = c.candidate
			f.command(release.Abort, "v2")
			f.wantWeights(sim.Split{"v1": c.want, "v2": 100 - c.want})
			f.force(release.Abort, "v2")
			f.wantWeights(sim.Split{"v1": 100})
			f.wantPhase(v1.PhaseAborted, v1.ReasonAbortedByCommand, 1)
			wantEqual(t, "whether the force lasts", f.Release().Forced, false)
		})
	}
}

func TestOneUnreadyStablePodHoldsNoAbort(t *testing.T) {
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := atSixty(t, options...)
			f.leaveReady("v1", 9)
			f.command(release.Abort, "v2")
			f.wantAborted(v1.ReasonAbortedByCommand)
		})
	}
}

func TestAnAbortThatIsShortOfPodsSaysSoAndFollowsThem(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 90, approve: true}]`, sim.Replicas(10), sim.Autoscaled(10, 30))
	f.leaveReady("v1", 2)
	f.command(release.Abort, "v2")
	f.wantWeights(sim.Split{"v1": 20, "v2": 80})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonCapacityShort, "80%", "2 of the 10 pods", "abort --force")
	f.Load["app-v2"] = 30
	f.leaveReady("v1", 4)
	f.wantWeights(sim.Split{"v1": 40, "v2": 60})
	f.wantSizes(sizes{"v2": 9})
	f.leaveReady("v1", 5)
	f.wantAborted(v1.ReasonAbortedByCommand)
}

func TestWeightsByHandNeitherGrowAFailedCandidateNorHideIt(t *testing.T) {
	f := atSixty(t)
	f.leaveReady("v1", 1)
	f.command(release.Abort, "v2")
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantSizes(sizes{"v2": 6})

	f.change(sim.Traffic(sim.Split{"v1": 100}))
	f.wantWeights(sim.Split{"v1": 40, "v2": 60})
	f.wantSizes(sizes{"v2": 6})
	f.wantPhase(v1.PhaseAborted, v1.ReasonAbortedByCommand, 0)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonCapacityShort, "abort --force")
	f.force(release.Abort, "v2")
	f.wantAborted(v1.ReasonAbortedByCommand)
}

func TestAnAbortUnderMaxSurgeKeepsItsRoundsWhileTheCandidateServes(t *testing.T) {
	for name, hurry := range map[string]func(*fixture){
		"until it dies":      func(f *fixture) { f.leaveReady("v2", 0) },
		"until it is forced": func(f *fixture) { f.force(release.Abort, "v2") },
	} {
		t.Run(name, func(t *testing.T) {
			f := atSixty(t, sim.MaxSurge("1"))
			f.wait(5 * time.Minute)
			f.command(release.Abort, "v2")
			f.wantWeights(sim.Split{"v1": 50, "v2": 50})
			hurry(f)
			f.wantWeights(sim.Split{"v1": 100})
			f.wait(time.Minute)
			f.wantSizes(sizes{"v1": 10, "v2": 0})
		})
	}
}

func TestHowMuchARollbackMoves(t *testing.T) {
	for name, c := range map[string]struct {
		previous, serving int32
		want              v1.Weight
	}{
		"a healthy previous Stack": {2, 4, 100},
		"an unhealthy one":         {1, 4, 25},
		"a dead serving Stack":     {1, 0, 100},
		"a dead previous one":      {0, 4, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := afterRelease(t)
			f.wait(time.Hour)
			f.ReadyAtMost["app-v1"], f.ReadyAtMost["app-v2"] = c.previous, c.serving
			f.command(release.Rollback, "v1")
			f.wantWeights(sim.Split{"v1": c.want, "v2": 100 - c.want})
			if c.want < 100 {
				f.force(release.Rollback, "v1")
			}
			f.wantWeights(sim.Split{"v1": 100})
			f.wantOutcome("v2", v1.OutcomeRolledBack, v1.ReasonRolledBack)
		})
	}
}

func TestADeadServingStackIsAWarningThatNamesRollback(t *testing.T) {
	f := afterRelease(t)
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v2": 100})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnhealthy, "app-v2", "rollback", "app-v1")
	f.command(release.Rollback, "v1")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestARollbackThatHasMovedTrafficIsNotUndoneByItsDeadline(t *testing.T) {
	f := releaseWith(t, `maxSurge: 1`)
	f.wait(time.Hour)
	f.leaveReady("v1", 3)
	f.command(release.Rollback, "v1")
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantStalled(f.set(), v1.ReasonOverdue)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonCapacityShort, "rollback --force")

	f.force(release.Rollback, "v1")
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantOutcome("v2", v1.OutcomeRolledBack, v1.ReasonRolledBack)
}

func TestAFailedStackWithWeightByHandHasItsOwnAutoscaler(t *testing.T) {
	f := midRelease(t, sim.Autoscaled(3, 9))
	f.command(release.Abort, "v2")
	f.change(sim.Traffic(sim.Split{"v1": 75, "v2": 25}))
	f.wantBounds("v2", 3, 9)
}
