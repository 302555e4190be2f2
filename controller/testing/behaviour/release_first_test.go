package behaviour_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// brokenFirst returns a cluster whose first version has no ready unit.
func brokenFirst(t *testing.T, plan string, options ...sim.Option) *fixture {
	t.Helper()
	f := newFixture(t)
	f.ReadyAtMost["app-v1"] = 0
	f.create(append([]sim.Option{sim.Replicas(4), releasePlan(plan)}, options...)...)
	return f
}

func TestTheFirstStackIsRoutedOnlyOnceItIsReady(t *testing.T) {
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := brokenFirst(t, twoGates, options...)
			f.leaveReady("v1", 3)
			f.wait(time.Hour)
			f.wantWeights(nil)
			f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonTrafficWaiting, "app-v1")
			f.heal("v1")
			f.wantStable("v1")
		})
	}
}

func TestAFirstStackThatWasNeverReadyGivesWay(t *testing.T) {
	ways := everyWay()
	ways["maxSurge"] = []sim.Option{sim.MaxSurge("1")}
	for name, options := range ways {
		t.Run(name, func(t *testing.T) {
			f := brokenFirst(t, twoGates+", "+plainWatch, options...)
			f.change(sim.Version("v2"))
			f.wantWeights(sim.Split{"v2": 100})
			f.wait(5 * time.Minute)
			f.wantStable("v2")
			f.wantOutcome("v1", v1.OutcomeAborted, v1.ReasonNeverReady)
			f.wantSizes(sizes{"v1": 0, "v2": 4})
			f.command(release.Rollback, "v1")
			f.wantRefusal("never stable")
		})
	}
}

func TestAFirstStackThatIsOnlySlowIsProtectedByTheSteps(t *testing.T) {
	f := brokenFirst(t, twoGates)
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.heal("v1")
	f.wantWeights(sim.Split{"v1": 100})
	f.heal("v2")
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
}

func TestASecondBrokenVersionIsAbortedAndAThirdShips(t *testing.T) {
	f := brokenFirst(t, twoGates)
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"))
	f.wait(11 * time.Minute)
	f.wantPhase(v1.PhaseAborted, v1.ReasonDeadlineExceeded, 1)
	f.change(sim.Version("v3"))
	f.wantStable("v3")
}

func TestAStableStackThatWasReadyOnceDoesNotGiveWay(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.leaveReady("v1", 0)
	f.change(sim.Version("v2"))
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
}

func TestAFirstVersionWithNoReplicasIsNotReady(t *testing.T) {
	for _, plan := range []sim.Option{withoutRelease, releasePlan(twoGates)} {
		f := deploy(t, sim.Replicas(0), plan)
		f.wantCondition(f.stack("v1"), v1.ConditionReconciling, v1.ReasonSizeLimited, "spec.replicas is 0")
		wantEqual(t, "Ready is false", meta.IsStatusConditionFalse(f.set().Status.Conditions, v1.ConditionReady), true)
	}
}
