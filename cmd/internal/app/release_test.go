package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReleaseSummary(t *testing.T) {
	at := func(step int32) func(*fixture) { return func(f *fixture) { f.set.Status.Release.Step = step } }
	for _, test := range []struct {
		edits             edits
		steps, waitingFor string
	}{
		{nil, "Current Ahead Ahead", "approval of attempt 2, step 1"},
		{edits{inPhase(v1.PhasePaused, v1.ReasonOverridden)}, "Current Ahead Ahead", "resume, as spec.traffic overrides the release"},
		{edits{at(2), inPhase(v1.PhaseAborting, "")}, "Passed Aborted Ahead", "the traffic to return to app-b"},
		{edits{at(3), inPhase(v1.PhasePromoting, "")}, "Passed Passed Current", "app-c to get the step's size and routes"},
		{edits{at(3), inPhase(v1.PhaseSettling, "")}, "Passed Passed Passed", "all pods of app-b to be updated and ready"},
		{edits{promoted}, "", ""},
		{edits{failed(v1.OutcomeAborted, ""), names("c\x1b")}, "", "a retry of app-c , or another version"},
		{
			edits{inPhase(v1.PhaseProgressing, ""), func(f *fixture) { f.stacks[2].Status.ReadyReplicas = 1 }},
			"Current Ahead Ahead", "app-c to be ready: 1 of the 2 pods it needs are updated and ready",
		},
		{edits{inPhase(v1.PhaseProgressing, ""), func(f *fixture) {
			f.set.Status.Release.StepRoutedAt, f.set.Spec.Release.Steps[0].Wait = new(metav1.Unix(60, 0)), &metav1.Duration{Duration: time.Hour}
		}}, "Current Ahead Ahead", "the step's wait to end at 1970-01-01T01:01:00Z"},
		{edits{inPhase(v1.PhaseProgressing, ""), func(f *fixture) {
			f.set.Status.Release.StepRoutedAt, f.set.Spec.Release.Steps[0].Wait = new(metav1.Unix(60, 0)), &metav1.Duration{Duration: time.Hour}
			f.set.Status.Release.StepRun = &v1.Run{Phase: v1.VerdictSuccessful, Since: metav1.Unix(120, 0)}
		}}, "Current Ahead Ahead", "the step's wait to end at 1970-01-01T01:02:00Z"},
	} {
		summary := midRelease(test.edits...).Summary().Release
		var states []string
		for _, step := range summary.Steps {
			states = append(states, string(step.State))
		}
		if got := strings.Join(states, " "); got != test.steps || summary.WaitingFor != test.waitingFor {
			t.Errorf("got %q and %q, want %q and %q", got, summary.WaitingFor, test.steps, test.waitingFor)
		}
	}
}

func TestDescribeStep(t *testing.T) {
	for want, step := range map[string]v1.Step{
		"be ready":                   {},
		"weight 0%, approval":        {Weight: new(v1.Weight(0)), Approve: true},
		"experiment, analysis smoke": {Experiment: &v1.StepExperiment{}, Analysis: []v1.AnalysisRef{{Template: "smoke"}}},
		"replicas 50%, matching requests, mirror 0.5%, wait 5m": {
			Replicas: new(intstr.FromString("50%")), Match: []v1.Match{{}}, Mirror: 0.5, Wait: &metav1.Duration{Duration: 5 * time.Minute},
		},
	} {
		if got := describeStep(&step); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDesiredWeightsUnderARelease(t *testing.T) {
	for name, test := range map[string]struct {
		edits edits
		want  traffic.Weights
	}{
		"the release's":     {edits{func(f *fixture) { f.carry(Shares{0, 90, 10}) }}, traffic.Weights{0, 7500, 2500}},
		"an override":       {edits{func(f *fixture) { f.set.Status.Release.Overridden = true }}, traffic.Weights{0, 10000, 0}},
		"an unseen one":     {edits{func(f *fixture) { f.ask("app-a", 100) }}, traffic.Weights{5000, 5000, 0}},
		"frozen by removal": {edits{withoutRelease, func(f *fixture) { f.carry(Shares{0, 90, 10}) }}, traffic.Weights{0, 9000, 1000}},
	} {
		if diff := cmp.Diff(test.want, midRelease(test.edits...).Desired()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOverride(t *testing.T) {
	overridden := func(f *fixture) { f.set.Status.Release.Overridden = true }
	for name, test := range map[string]struct {
		assignment Assignment
		edits      edits
		want       string
	}{
		"starts from the actual weights": {Assignment{"app-a", 20}, nil, "[{app-a 20} {app-b 60} {app-c 20}] true"},
		"differs from what is recorded":  {Assignment{"app-b", 100}, nil, "[{app-b 100} {app-a 0}] true"},
		"is in force already":            {Assignment{"app-b", 100}, edits{overridden}, "[{app-b 100}] false"},
	} {
		a := midRelease(test.edits...)
		shares, err := a.ShiftExactly([]Assignment{test.assignment})
		if got := fmt.Sprint(a.Entries(shares)); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v, want %s", name, got, err, test.want)
		}
	}
	_, err := midRelease(unseen).Shift([]Assignment{{"app-b", 100}})
	wantError(t, err, Declined, "no controller has acted")
}

func TestHistory(t *testing.T) {
	entries, err := midRelease(func(f *fixture) { f.stacks, f.set.Status.Release.History[2].Outcome = f.stacks[1:], "" }).History()
	want := []HistoryEntry{
		{Name: "app-a", Version: "a", Deleted: true, ReleaseResult: v1.ReleaseResult{Outcome: v1.OutcomeReplaced}},
		{Name: "app-b", Version: "b", ReleaseResult: v1.ReleaseResult{Outcome: v1.OutcomeStable}},
	}
	if diff := cmp.Diff(want, entries); err != nil || diff != "" {
		t.Error(err, diff)
	}
	_, err = midRelease(withoutRelease, unseen).History()
	wantError(t, err, Refused, "no spec.release")
}
