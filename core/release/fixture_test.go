package release_test

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type app = fixtures.App

// The positions of the Stacks in the application that recordedIn returns.
const (
	earlier    = iota // app-v1 was stable once.
	stable            // app-v2 is stable, or was until the release came to settle.
	candidate         // app-v3 is the subject of attempt 7.
	unreleased        // app-v4 has no record.
)

func twoSteps() *v1.Release {
	return &v1.Release{Steps: []v1.Step{
		{Weight: new(v1.Weight(10)), Approve: true}, {Weight: new(v1.Weight(50)), Approve: true},
	}}
}

func record(stack string, outcome v1.Outcome) v1.ReleaseRecord {
	return v1.ReleaseRecord{
		Stack: stack, UID: types.UID(stack), ReleaseResult: v1.ReleaseResult{Outcome: outcome},
		WasStable: outcome == v1.OutcomeStable || outcome == v1.OutcomeReplaced,
	}
}

// recordedIn returns an application whose release is in a state, and stays there until something happens.
// Each Stack has four pods. A candidate has 5% of the traffic, which is the weight of no step.
func recordedIn(state release.State) *app {
	four := fixtures.Version{Pods: 4}
	a := fixtures.NewApp(four, four, four, four)
	a.Set.Spec.Release = twoSteps()
	specNames("v3")(a)
	routed(5)(a)
	status := &v1.ReleaseStatus{
		Phase: v1.PhaseProgressing, Reason: v1.ReasonScaling, Stable: "app-v2", Candidate: "app-v3", Target: "app-v3",
		Attempt: 7, Step: 1, BaseReplicas: 4, Plan: twoSteps(), PlanHash: model.Hash(twoSteps()),
		StepStartedAt: fixtures.Ago(time.Minute),
		History: []v1.ReleaseRecord{
			record("app-v1", v1.OutcomeReplaced), record("app-v2", v1.OutcomeStable), record("app-v3", v1.OutcomeProgressing),
		},
	}
	a.Set.Status.Release = status
	switch state {
	case release.Stepping:
	case release.Idle:
		*status = v1.ReleaseStatus{
			Phase: v1.PhaseStable, Stable: "app-v2", Target: "app-v2", Attempt: 7, History: status.History[:candidate],
		}
		specNames("v2")(a)
		routed(0)(a)
	case release.Promoting:
		status.Phase, status.Step = v1.PhasePromoting, 3
	case release.Watching:
		status.Phase, status.Reason, status.Step = v1.PhaseWatching, v1.ReasonWatching, 4
		status.StepRoutedAt, status.StepMet = status.StepStartedAt, true
		watched(a)
		routed(100)(a)
	case release.RollingBack:
		status.Phase, status.Rollback = v1.PhaseRollingBack, true
		status.Plan.Steps = nil
		status.History[candidate].WasStable = true
	case release.Settling:
		status.Phase, status.Reason = v1.PhaseSettling, v1.ReasonSettling
		status.Stable, status.Step = "app-v3", 3
		status.History[stable] = record("app-v2", v1.OutcomeReplaced)
		status.History[candidate] = record("app-v3", v1.OutcomeStable)
		takesAllWithAPodToGo(a)
	case release.Aborting:
		status.Phase, status.Reason = v1.PhaseAborting, v1.ReasonAbortedByCommand
		status.History[candidate].Outcome = v1.OutcomeAborted
	}
	return a
}

// A cause is something that happens to an application.
type cause = func(*app)

func together(causes ...cause) cause {
	return func(a *app) {
		for _, happen := range causes {
			happen(a)
		}
	}
}

func specNames(version string) cause {
	return func(a *app) { a.Set.Spec.StackTemplate.Spec.Version = version }
}

// routed gives the candidate some percent of the traffic, and the stable Stack the rest.
func routed(percent v1.Weight) cause {
	return func(a *app) {
		a.Set.Status.Traffic[stable].Weight = 100 - percent
		a.Set.Status.Traffic[candidate].Weight = percent
	}
}

func watched(a *app) {
	a.Set.Status.Release.Plan.Watch = &v1.Watch{Duration: metav1.Duration{Duration: time.Hour}}
}

// firstNeverReady leaves nothing routed, and the stable Stack on record as never having been ready.
func firstNeverReady(a *app) {
	a.Set.Status.Traffic = nil
	a.Set.Status.Release.History[stable].NeverReady = true
	ready(stable, 0)(a)
}

func takesAllWithAPodToGo(a *app) {
	routed(100)(a)
	a.Set.Spec.MinReadyPercent = 75
	a.Stacks[candidate].Run(4, 3)
}

func ready(stack int, pods int32) cause { return func(a *app) { a.Stacks[stack].Run(4, pods) } }

func deleted(stack int) cause {
	return func(a *app) { a.Stacks = slices.Delete(a.Stacks, stack, stack+1) }
}

// commanded puts a timely command on the candidate.
func commanded(verb release.Verb) cause {
	return func(a *app) {
		text := fmt.Sprintf("%s attempt=7 step=%d", verb, a.Set.Status.Release.Step)
		a.Stacks[candidate].Annotate(v1.AnnotationCommand, text)
	}
}

func overridden(a *app) {
	status := a.Set.Status.Release
	status.Overridden = true
	status.Phase, status.Reason = v1.PhasePaused, v1.ReasonOverridden
}
