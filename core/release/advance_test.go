package release_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// outcome is what Advance comes to. The events are their reasons without "Release", and with "!" after a warning.
type outcome struct {
	State  release.State
	Phase  v1.Phase
	Events string
}

func advance(t *testing.T, from release.State, happen cause) (*v1.ReleaseStatus, outcome) {
	t.Helper()
	a := recordedIn(from)
	happen(a)
	before := a.Set.DeepCopy()
	next, events, _ := release.Advance(a.Observe())
	fixtures.Expect(t, "the recorded StackSet", a.Set, before)
	if next == nil {
		t.Fatal("the status stays as it is")
	}
	reasons := strings.ReplaceAll(fixtures.Reasons(events), release.EventPrefix, "")
	return next, outcome{release.StateOf(next), next.Phase, reasons}
}

func TestNothingChangesWithoutACause(t *testing.T) {
	for _, state := range states {
		a := recordedIn(state)
		fixtures.Expect(t, "the recorded state", release.StateOf(a.Set.Status.Release), state)
		next, _, _ := release.Advance(a.Observe())
		fixtures.Expect(t, "the status after "+string(state), next, nil)
	}
}

func noSteps(a *app) { a.Set.Spec.Release.Steps = nil }

func atLastStep(a *app) { a.Set.Status.Release.Step = 2 }

func wasStable(a *app) { a.Set.Status.Release.History[candidate].WasStable = true }

func overdue(a *app) { a.Set.Status.Release.StepStartedAt = fixtures.Ago(10*time.Minute + time.Second) }

// elsewhere gives the candidate's traffic to a third Stack.
func elsewhere(a *app) {
	traffic := a.Set.Status.Traffic
	traffic[unreleased].Weight, traffic[candidate].Weight = traffic[candidate].Weight, 0
}

func watchIsOver(a *app) { a.Set.Status.Release.StepRoutedAt = fixtures.Ago(time.Hour + time.Second) }

// judgesHealth gives the attempt a record of health, in which the candidate has passed the gate with four pods.
func judgesHealth(a *app) { a.Set.Status.Release.Health = &v1.HealthStatus{GatedReplicas: 4} }

func weightsByHand(a *app) {
	a.Set.Generation++
	a.Set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "app-v1", Weight: 100}}
}

// damaged also spoils the spec's plan, so that no new attempt follows at once.
func damaged(a *app) {
	a.Set.Status.Release.BaseReplicas = 0
	a.Set.Spec.Release.StepDeadline = &metav1.Duration{}
}

func verdict(phase v1.Verdict) cause {
	return func(a *app) { a.Set.Status.Release.StepRun = &v1.Run{Experiment: "app-v3-7-1", UID: "e", Phase: phase} }
}

type transitionCase struct {
	from  []release.State
	on    release.Trigger
	cause cause
	want  outcome
}

func transitionCases() []transitionCase {
	only := func(from ...release.State) []release.State { return from }
	unpromoted, watching := only(release.Stepping, release.Promoting, release.RollingBack), only(release.Watching)
	withCandidate := slices.Concat(unpromoted, watching)
	without := only(release.Idle, release.Settling, release.Aborting)
	retry, promote, approve := commanded(release.Retry), commanded(release.Promote), commanded(release.Approve)
	var (
		started     = outcome{release.Stepping, v1.PhaseProgressing, "Started StepStarted"}
		stepless    = outcome{release.Promoting, v1.PhasePromoting, "Started Promoting"}
		rollingBack = outcome{release.RollingBack, v1.PhaseRollingBack, "RollingBack"}
		settling    = outcome{release.Settling, v1.PhaseSettling, "Succeeded"}
		promoting   = outcome{release.Promoting, v1.PhasePromoting, "Promoting"}
		aborting    = outcome{release.Aborting, v1.PhaseAborting, "Aborting!"}
		rolledBack  = outcome{release.Aborting, v1.PhaseAborting, "RollingBack!"}
		aborted     = outcome{release.Idle, v1.PhaseAborted, "Aborted"}
		done        = outcome{release.Idle, v1.PhaseStable, ""}
	)
	return []transitionCase{
		{without, release.Start, specNames("v4"), started},
		{withCandidate, release.Start, retry, started},
		{without, release.StartWithoutSteps, together(noSteps, specNames("v4")), stepless},
		{withCandidate, release.StartWithoutSteps, together(noSteps, routed(5), retry), stepless},
		{without, release.StartRollback, specNames("v1"), rollingBack},
		{withCandidate, release.StartRollback, together(wasStable, routed(5), commanded(release.Rollback)), rollingBack},

		{
			only(release.Stepping), release.StepPassed, together(routed(10), approve),
			outcome{release.Stepping, v1.PhaseProgressing, "Approved StepStarted"},
		},
		{
			only(release.Stepping), release.LastStepPassed, together(atLastStep, routed(50), approve),
			outcome{release.Promoting, v1.PhasePromoting, "Approved Promoting"},
		},
		{only(release.Stepping), release.StableNeverReady, firstNeverReady, promoting},
		{
			only(release.Promoting), release.WatchStarted, together(watched, routed(100)),
			outcome{release.Watching, v1.PhaseWatching, "Watching"},
		},
		{watching, release.WatchEnded, together(watchIsOver, takesAllWithAPodToGo), settling},
		{watching, release.PromoteCommand, together(promote, takesAllWithAPodToGo), settling},
		{only(release.Stepping), release.PromoteCommand, promote, promoting},
		{only(release.Promoting), release.PromoteCommand, together(overridden, promote), promoting},
		{
			only(release.RollingBack), release.PromoteCommand, together(overridden, promote),
			outcome{release.RollingBack, v1.PhaseRollingBack, ""},
		},
		{only(release.Promoting, release.RollingBack), release.TrafficMoved, takesAllWithAPodToGo, settling},
		{withCandidate, release.StableReplaced, together(routed(100), ready(candidate, 1), deleted(stable)), settling},

		{only(release.Stepping, release.Promoting), release.Failure, overdue, aborting},
		{only(release.RollingBack), release.Failure, together(overdue, elsewhere), aborting},
		{watching, release.Failure, together(judgesHealth, ready(candidate, 1)), outcome{
			release.Aborting, v1.PhaseAborting, "Unhealthy! RollingBack!",
		}},
		{only(release.Stepping), release.Failure, verdict(v1.VerdictFailed), aborting},
		{only(release.Stepping), release.Failure, verdict(v1.VerdictError), aborting},
		// A deleted candidate leaves all traffic to the stable Stack, so the abort is over as soon as it begins.
		{unpromoted, release.Failure, deleted(candidate), outcome{release.Idle, v1.PhaseAborted, "Aborting!"}},
		{watching, release.Superseded, specNames("v2"), outcome{release.Aborting, v1.PhaseAborting, "RollingBack"}},
		{unpromoted, release.Superseded, specNames("v5"), outcome{release.Aborting, v1.PhaseAborting, "Aborting"}},
		{unpromoted, release.AbortCommand, commanded(release.Abort), aborting},
		{watching, release.AbortCommand, commanded(release.Abort), rolledBack},

		{only(release.Settling), release.Completed, ready(candidate, 4), done},
		{only(release.Aborting), release.Completed, routed(0), aborted},
		{only(release.Settling), release.PromoteCommand, promote, done},
		{
			only(release.Settling, release.Aborting), release.Overridden, weightsByHand,
			outcome{release.Idle, v1.PhasePaused, "Paused"},
		},
		{withCandidate, release.Abandoned, damaged, outcome{release.Idle, v1.PhasePending, ""}},
		{only(release.Settling), release.Abandoned, damaged, done},
		{only(release.Aborting), release.Abandoned, damaged, aborted},
	}
}

func TestAdvanceTakesEveryTransition(t *testing.T) {
	tested := map[pair]release.State{}
	for _, c := range transitionCases() {
		for _, from := range c.from {
			t.Run(fmt.Sprintf("%s on %s", from, c.on), func(t *testing.T) {
				_, got := advance(t, from, c.cause)
				fixtures.Expect(t, "the outcome", got, c.want)
			})
			if _, has := tested[pair{from, c.on}]; !has {
				tested[pair{from, c.on}] = c.want.State
			}
		}
	}
	// The first case of each pair must end in the state that the table names.
	for _, transition := range release.Transitions() {
		for _, from := range transition.From {
			what := fmt.Sprintf("the end of the case for %s on %q", from, transition.On)
			fixtures.Expect(t, what, tested[pair{from, transition.On}], transition.To)
			delete(tested, pair{from, transition.On})
		}
	}
	fixtures.Expect(t, "the cases without a transition", tested, map[pair]release.State{})
}

func TestWhatHoldsAStep(t *testing.T) {
	editPlan := func(a *app) {
		a.Set.Generation++
		noSteps(a)
	}
	approved := together(routed(10), commanded(release.Approve))
	waits := func(a *app) { a.Set.Status.Release.Plan.Steps[0].Wait = &metav1.Duration{Duration: time.Minute} }
	for want, happen := range map[v1.Reason]cause{
		v1.ReasonAwaitingApproval:     routed(10),
		v1.ReasonPausedByCommand:      together(routed(10), commanded(release.Pause)),
		v1.ReasonPlanChanged:          together(approved, editPlan),
		v1.ReasonOverridden:           together(approved, weightsByHand),
		v1.ReasonAnalysisInconclusive: together(routed(10), verdict(v1.VerdictInconclusive)),
		v1.ReasonWaiting:              together(approved, waits),
		v1.ReasonScaling:              together(approved, ready(candidate, 0)),
	} {
		next, got := advance(t, release.Stepping, happen)
		fixtures.Expect(t, "the reason", next.Reason, want)
		fixtures.Expect(t, string(want)+": the state", got.State, release.Stepping)
		fixtures.Expect(t, string(want)+": the step", next.Step, 1)
	}
}

func TestCommandsAreRefusedWhereTheyHaveNoMeaning(t *testing.T) {
	allBut := func(left release.State) []release.State {
		return slices.DeleteFunc(slices.Clone(states), func(state release.State) bool { return state == left })
	}
	pastSteps := allBut(release.Stepping)
	for verb, refusing := range map[release.Verb][]release.State{
		release.Abort:    {release.Idle, release.Settling},
		release.Promote:  {release.Idle, release.Promoting, release.RollingBack, release.Aborting},
		release.Approve:  pastSteps,
		release.Pause:    pastSteps,
		release.Resume:   states,
		release.Retry:    {release.Idle, release.Settling},
		release.Rollback: allBut(release.RollingBack),
		"dance":          states,
	} {
		for _, state := range states {
			t.Run(fmt.Sprintf("%s in %s", verb, state), func(t *testing.T) {
				next, got := advance(t, state, commanded(verb))
				refused := slices.Contains(refusing, state)
				fixtures.Expect(t, "a recorded refusal", next.History[candidate].CommandRefusal != "", refused)
				if refused {
					phase := recordedIn(state).Set.Status.Release.Phase
					fixtures.Expect(t, "the outcome", got, outcome{state, phase, "CommandRefused!"})
				}
			})
		}
	}
}

func TestLateCommands(t *testing.T) {
	for text, want := range map[string]string{
		"promote attempt=7 step=1": "CommandRefused!",
		"approve attempt=7 step=1": "CommandRefused!",
		"abort attempt=7 step=1":   "Aborting!",
		"pause attempt=7 step=1":   "Paused",
		"abort attempt=6 step=2":   "CommandRefused!",
	} {
		_, got := advance(t, release.Stepping, func(a *app) {
			atLastStep(a)
			a.Stacks[unreleased].Annotate(v1.AnnotationCommand, text)
		})
		fixtures.Expect(t, text, got.Events, want)
	}
}

func TestACommandActsOnce(t *testing.T) {
	a := recordedIn(release.Stepping)
	commanded(release.Retry)(a)
	a.Set.Status.Release, _, _ = release.Advance(a.Observe())
	fixtures.Expect(t, "the attempt", a.Set.Status.Release.Attempt, 8)
	next, _, _ := release.Advance(a.Observe())
	fixtures.Expect(t, "the status after that", next, nil)
}
