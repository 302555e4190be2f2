package app

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// midRelease has app-c waiting for approval at attempt 2, step 1, with 25%. app-b is stable, and has replaced app-a.
// spec.traffic is from before the releases.
func midRelease(edits ...func(*fixture)) *App {
	f := newFixture(Shares{0, 75, 25}, Shares{0, 75, 25})
	f.set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "app-b", Weight: 100}}
	f.set.Spec.Release = &v1.Release{Steps: []v1.Step{{Weight: new(v1.Weight(25)), Approve: true}, {Weight: new(v1.Weight(50))}}}
	f.set.Status.Observation = observed(2, v1.ConditionPaused, v1.ReasonAwaitingApproval, "it waits")
	status := &v1.ReleaseStatus{
		Phase: v1.PhasePaused, Reason: v1.ReasonAwaitingApproval, Stable: "app-b", Candidate: "app-c", Target: "app-c",
		Attempt: 2, Step: 1, Plan: f.set.Spec.Release, TrafficHash: release.TrafficHash(f.set),
	}
	for i, outcome := range []v1.Outcome{v1.OutcomeReplaced, v1.OutcomeStable, v1.OutcomeProgressing} {
		stack := f.stacks[i]
		stack.UID = types.UID(stack.Name)
		status.History = append(status.History, v1.ReleaseRecord{Stack: stack.Name, UID: stack.UID, ReleaseResult: v1.ReleaseResult{Outcome: outcome}})
	}
	f.set.Status.Release = status
	for _, edit := range edits {
		edit(f)
	}
	return f.app(nil)
}

type edits = []func(*fixture)

func (f *fixture) carry(actual Shares) {
	for i, weight := range actual {
		f.set.Status.Traffic[i].Weight = weight
	}
}

func promoted(f *fixture) {
	status := f.set.Status.Release
	status.Phase, status.Reason, status.Stable, status.Candidate, status.Step, status.Plan = v1.PhaseStable, "", "app-c", "", 0, nil
	status.History[1].Outcome, status.History[2].Outcome = v1.OutcomeReplaced, v1.OutcomeStable
	f.set.Status.Observation = observed(2, v1.ConditionReady, v1.ReasonReady, "")
	f.carry(Shares{0, 0, 100})
}

func failed(outcome v1.Outcome, reason v1.Reason) func(*fixture) {
	return func(f *fixture) {
		status := f.set.Status.Release
		status.Phase, status.Plan = v1.Phase(outcome), nil
		status.History[2].ReleaseResult = v1.ReleaseResult{Outcome: outcome, Reason: reason, Message: "the cause"}
		f.set.Status.Observation = observed(2, v1.ConditionStalled, reason, "it failed")
		f.carry(Shares{0, 100, 0})
	}
}

func inPhase(phase v1.Phase, reason v1.Reason) func(*fixture) {
	return func(f *fixture) { f.set.Status.Release.Phase, f.set.Status.Release.Reason = phase, reason }
}

func reports(kind string, reason v1.Reason) func(*fixture) {
	return func(f *fixture) { f.set.Status.Observation = observed(2, kind, reason, "the finding") }
}

func names(version string) func(*fixture) {
	return func(f *fixture) {
		f.set.Spec.StackTemplate.Spec.Version, f.set.Status.Release.Target = version, "app-"+version
	}
}

// commanded and answered are about the candidate.
func commanded(text string) func(*fixture) {
	return func(f *fixture) { f.stacks[2].Annotations = map[string]string{v1.AnnotationCommand: text} }
}

func answered(text, refusal string) func(*fixture) {
	return func(f *fixture) {
		record := &f.set.Status.Release.History[2]
		record.Command, record.CommandRefusal = text, refusal
	}
}

func edited(f *fixture)         { f.set.Generation++ }
func withoutRelease(f *fixture) { f.set.Spec.Release = nil }
func unseen(f *fixture)         { f.set.Status.Release = nil }

// wantProgress expects an error of a kind or else, unless the text is empty, something pending.
func wantProgress(t *testing.T, pending string, err error, kind Kind, text string) {
	t.Helper()
	if kind != 0 {
		wantError(t, err, kind, text)
	} else if err != nil || (pending == "") != (text == "") || !strings.Contains(pending, text) {
		t.Errorf("got %q, %v, want %q", pending, err, text)
	}
}
