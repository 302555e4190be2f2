package behaviour_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCommandsThatDoNotApplyAreRefusedOnce(t *testing.T) {
	for text, why := range map[string]string{
		"approve attempt=1 step=1":                                "the release is at attempt 1, step 2",
		"approve attempt=1 step=3":                                "the release is at attempt 1, step 2",
		"promote attempt=1 step=1":                                "the release is at attempt 1, step 2",
		"resume attempt=1 step=1":                                 "the release is at attempt 1, step 2",
		"approve attempt=0 step=2":                                "it is for attempt 0",
		"pause attempt=0 step=2":                                  "it is for attempt 0",
		"abort attempt=2 step=2":                                  "it is for attempt 2",
		"retry attempt=0 step=2":                                  "it is for attempt 0",
		"rollback attempt=0 step=2":                               "it is for attempt 0",
		"rollback attempt=1 step=2":                               "never stable",
		"resume attempt=1 step=2":                                 "needs approve",
		"deploy attempt=1 step=2":                                 "the verb is none of",
		"approve":                                                 "write it like",
		"approve attempt=1 step=2 id=" + strings.Repeat("é", 200): "write it like",
	} {
		t.Run(fmt.Sprintf("%.30s", text), func(t *testing.T) {
			f := midRelease(t)
			f.command(release.Approve, "v1")
			f.commandText(text)
			f.Restart()
			f.settle()
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
			f.wantWarning(sim.App, "ReleaseCommandRefused", why)
			status := f.Release()
			if refusal := history.Of(&status, f.stack("v2")).CommandRefusal; !strings.Contains(refusal, why) {
				t.Errorf("commandRefusal is %q, want %q in it", refusal, why)
			}
		})
	}
}

func TestCommandsAtRestAreRefused(t *testing.T) {
	f := afterRelease(t)
	for verb, why := range map[release.Verb]string{
		release.Approve: "no step asks",
		release.Promote: "not at a step",
		release.Pause:   "not at a step",
		release.Resume:  "neither paused",
		release.Abort:   "no release is under way", release.Retry: "set a new version", release.Rollback: "stable already",
	} {
		f.command(verb, "v2")
		f.wantWarning(sim.App, "ReleaseCommandRefused", `"`+string(verb), why)
		f.wantStable("v2")
	}
}

func TestAnApprovalAheadOfItsStepNeverActs(t *testing.T) {
	f := midRelease(t)
	f.commandText("approve attempt=1 step=2")
	f.command(release.Approve, "v1")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
	f.commandText("approve attempt=1 step=2 id=again")
	f.wantStable("v2")
}

func TestPauseHoldsAStepAndActsOnce(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, wait: 1m}, {weight: 50, wait: 1h}]`)
	f.change(sim.Version("v2"))
	f.command(release.Pause, "v2")
	f.wait(time.Hour)
	f.wantPhase(v1.PhasePaused, v1.ReasonPausedByCommand, 1)
	f.wantCondition(f.set(), v1.ConditionPaused, v1.ReasonPausedByCommand, "resume")

	f.command(release.Resume, "v1") // The pause stays on v2.
	f.Restart()
	f.settle()
	f.wantPhase(v1.PhaseProgressing, v1.ReasonWaiting, 2)
}

func TestAnAbortForAnEarlierStepStillActs(t *testing.T) {
	f := midRelease(t)
	f.command(release.Approve, "v2")
	f.commandText("abort attempt=1 step=1")
	f.wantAborted(v1.ReasonAbortedByCommand)
	wantEqual(t, "events", f.releaseEvents(),
		[]string{"Started", "StepStarted", "Paused", "Approved", "StepStarted", "Paused", "Aborting", "Aborted"})
}

func TestPromoteSkipsStepsButNotTheGate(t *testing.T) {
	f := midRelease(t)
	f.ReadyAtMost["app-v2"] = 3
	f.command(release.Promote, "v2")
	f.wantPhase(v1.PhasePromoting, v1.ReasonScaling, 3)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	clear(f.ReadyAtMost)
	f.settle()
	f.wantStable("v2")
}

func TestAnAbortWaitsForAnUnhealthyStableStack(t *testing.T) {
	f := midRelease(t)
	f.ReadyAtMost["app-v1"] = 1
	f.command(release.Abort, "v2")
	f.wait(11 * time.Minute)
	f.wantPhase(v1.PhaseAborting, v1.ReasonAbortedByCommand, 1)
	f.wantStalled(f.set(), v1.ReasonOverdue, "app-v1")
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantSizes(sizes{"v2": 1})
	clear(f.ReadyAtMost)
	f.settle()
	f.wantAborted(v1.ReasonAbortedByCommand)
}

func TestAFailedStackStaysFailedUntilRetried(t *testing.T) {
	f := midRelease(t, sim.Lifecycle(1, 1))
	f.command(release.Abort, "v2")
	f.change(sim.Version("v1"))
	f.wantStable("v1")
	f.change(sim.Version("v2"), releasePlan(`steps: [{weight: 50, approve: true}]`))
	f.Restart()
	f.wait(time.Hour)
	f.wantAborted(v1.ReasonAbortedByCommand)

	f.command(release.Retry, "v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	wantEqual(t, "attempt", f.Release().Attempt, 2)
}

func TestAFailedStackIsNoFallbackUntilRetried(t *testing.T) {
	f := midRelease(t)
	f.command(release.Abort, "v2")
	f.deleteVersion("v1")
	f.wantWeights(nil)
	f.command(release.Retry, "v2")
	f.wantStable("v2")
}

func TestRollbackByCommand(t *testing.T) {
	f := afterRelease(t)
	f.wait(time.Hour)
	f.ReadyAtMost["app-v1"] = 1
	f.command(release.Rollback, "v1")
	f.wantPhase(v1.PhaseRollingBack, v1.ReasonScaling, 1)
	f.wantWeights(sim.Split{"v1": 25, "v2": 75})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonCapacityShort, "75%", "1 of the 4 pods", "rollback --force")

	clear(f.ReadyAtMost)
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantOutcome("v2", v1.OutcomeRolledBack, v1.ReasonRolledBack)
	f.wantStalled(f.set(), v1.ReasonRolledBack, "app-v2")
	f.wantSizes(sizes{"v1": 4, "v2": 0})

	f.command(release.Retry, "v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}
