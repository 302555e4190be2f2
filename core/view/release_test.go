package view_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReleaseSummary(t *testing.T) {
	at := func(step int32) func(*viewtest.Fixture) {
		return func(f *viewtest.Fixture) { f.Set.Status.Release.Step = step }
	}
	for _, test := range []struct {
		edits             edits
		steps, waitingFor string
	}{
		{nil, "Current Ahead Ahead", "approval of attempt 2, step 1"},
		{
			edits{viewtest.InPhase(v1.PhasePaused, v1.ReasonOverridden)}, "Current Ahead Ahead",
			"resume, as spec.traffic overrides the release",
		},
		{edits{at(2), viewtest.InPhase(v1.PhaseAborting, "")}, "Passed Aborted Ahead", "the traffic to return to app-b"},
		{
			edits{at(3), viewtest.InPhase(v1.PhasePromoting, "")}, "Passed Passed Current",
			"app-c to get the step's size and routes",
		},
		{
			edits{at(3), viewtest.InPhase(v1.PhaseSettling, "")}, "Passed Passed Passed",
			"all pods of app-b to be updated and ready",
		},
		{edits{viewtest.Promoted}, "", ""},
		{edits{viewtest.Failed(v1.OutcomeAborted, ""), viewtest.Names("c\x1b")}, "", "a retry of app-c , or another version"},
		{
			edits{viewtest.InPhase(v1.PhaseProgressing, ""), func(f *viewtest.Fixture) { f.Stacks[2].Status.ReadyReplicas = 1 }},
			"Current Ahead Ahead", "app-c to be ready: 1 of the 2 pods it needs are updated and ready",
		},
		{edits{viewtest.InPhase(v1.PhaseProgressing, ""), func(f *viewtest.Fixture) {
			f.Set.Status.Release.StepRoutedAt, f.Set.Spec.Release.Steps[0].Wait = new(metav1.Unix(60, 0)), &metav1.Duration{
				Duration: time.Hour,
			}
		}}, "Current Ahead Ahead", "the step's wait to end at 1970-01-01T01:01:00Z"},
		{edits{viewtest.InPhase(v1.PhaseProgressing, ""), func(f *viewtest.Fixture) {
			f.Set.Status.Release.StepRoutedAt, f.Set.Spec.Release.Steps[0].Wait = new(metav1.Unix(60, 0)), &metav1.Duration{
				Duration: time.Hour,
			}
			f.Set.Status.Release.StepRun = &v1.Run{Phase: v1.VerdictSuccessful, Since: metav1.Unix(120, 0)}
		}}, "Current Ahead Ahead", "the step's wait to end at 1970-01-01T01:02:00Z"},
	} {
		summary := viewtest.MidRelease(test.edits...).Summary().Release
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
			Replicas: new(intstr.FromString("50%")), Match: []v1.Match{{}}, Mirror: 0.5,
			Wait: &metav1.Duration{Duration: 5 * time.Minute},
		},
	} {
		a := viewtest.MidRelease(func(f *viewtest.Fixture) { f.Set.Status.Release.Plan.Steps[0] = step })
		if got := a.Summary().Release.Steps[0].Description; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
