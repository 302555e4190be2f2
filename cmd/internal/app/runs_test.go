package app

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func analysing(phase v1.Verdict, message string) func(*fixture) {
	return func(f *fixture) {
		status := f.set.Status.Release
		status.Phase, status.Reason = v1.PhaseProgressing, v1.ReasonAnalysing
		status.StepRun = &v1.Run{Experiment: "now", UID: "now", Phase: phase, Message: message}
	}
}

func inBackground(phase v1.Verdict) func(*fixture) {
	return func(f *fixture) { f.set.Status.Release.BackgroundRun = &v1.Run{Experiment: "beside", Phase: phase} }
}

func overriddenRun(f *fixture) { f.set.Status.Release.StepRun.Overridden = true }

func experiment(a *App, name, candidate string, created int64, phase v1.Verdict) *v1.StackExperiment {
	return &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: metav1.Unix(created, 0), OwnerReferences: []metav1.OwnerReference{model.Reference(a.Set)},
		},
		Spec: v1.ExperimentSpec{Candidate: candidate}, Status: v1.ExperimentStatus{Phase: phase},
	}
}

// withArm gives 5 of the stable Stack's 75 percent to an arm.
func withArm(f *fixture) {
	arm := f.stacks[1].DeepCopy()
	arm.Name, arm.UID, arm.Annotations = "app-x", "app-x", map[string]string{v1.AnnotationArm: "baseline"}
	arm.OwnerReferences = []metav1.OwnerReference{model.Reference(&v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{Name: "now", UID: "now"}})}
	arm.Status.DesiredTrafficWeight, f.stacks[1].Status.DesiredTrafficWeight = 5, 70
	f.stacks = append(f.stacks, arm)
	f.set.Status.Traffic = append(f.set.Status.Traffic, v1.ActualTraffic{StackName: arm.Name, ServiceName: arm.Name})
	f.carry(Shares{0, 70, 25, 5})
}

func TestRunsAreThoseOfTheAttempt(t *testing.T) {
	running := analysing(v1.VerdictRunning, "")
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"under way":          {edits{running}, "app-c-2-1-r1 Successful, now Running"},
		"not made yet":       {edits{running, inBackground(v1.VerdictPending)}, "app-c-2-1-r1 Successful, now Running, beside Pending"},
		"the release's word": {edits{analysing(v1.VerdictError, "")}, "app-c-2-1-r1 Successful, now Error"},
		"aborted":            {edits{failed(v1.OutcomeAborted, "")}, "app-c-2-1-r1 Successful"},
		"promoted":           {edits{promoted}, ""},
	} {
		a := midRelease(test.edits...)
		foreign := experiment(a, "app-c-2-bg", "app-c", 101, v1.VerdictFailed)
		foreign.OwnerReferences = nil
		a.Experiments.Items = []*v1.StackExperiment{
			experiment(a, "now", "app-c", 110, v1.VerdictRunning), experiment(a, "app-c-2-1-r1", "app-c", 100, v1.VerdictSuccessful), foreign,
			experiment(a, "app-c-1-2", "app-c", 100, v1.VerdictFailed), experiment(a, "app-b-2-1", "app-b", 100, v1.VerdictFailed),
		}
		var got []string
		for _, run := range a.Summary().Release.Runs {
			got = append(got, run.Experiment+" "+string(run.Phase))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPlaceOf(t *testing.T) {
	for name, want := range map[string]string{"app-1-2-3-4": "3 false", "app-v2-12-bg-r1": "12 true", "app-bg": "0 false"} {
		if got := fmt.Sprint(placeOf(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestRunsWithoutTheExperiments(t *testing.T) {
	a := midRelease(analysing(v1.VerdictInconclusive, "no data"), overriddenRun, inBackground(v1.VerdictRunning))
	a.Experiments.Problem = "forbidden"
	want := []RunSummary{
		{Experiment: "beside", Background: true, Phase: v1.VerdictRunning, Unread: "forbidden"},
		{Experiment: "now", Phase: v1.VerdictInconclusive, Message: "no data", Overridden: true, Unread: "forbidden"},
	}
	if diff := cmp.Diff(want, a.Summary().Release.Runs); diff != "" {
		t.Error(diff)
	}
}

func TestRunsAreFitForATerminal(t *testing.T) {
	const text = "<\x1b\n>"
	a := midRelease(withArm, analysing(text, text), inBackground(text), func(f *fixture) { f.stacks[3].Annotations[v1.AnnotationArm] = text })
	e := experiment(a, "now", "app-c", 100, text)
	e.Status.Message, e.Status.Arms = text, []v1.ArmStatus{{Name: text, Stack: text}}
	e.Status.Metrics = []v1.MetricStatus{{
		Template: text, Name: text, Phase: text, Message: text, Measurements: []v1.Measurement{{Verdict: text, Value: text, Message: text}},
	}}
	a.Experiments = Experiments{Items: []*v1.StackExperiment{e}, Problem: text}
	document, err := json.Marshal(a.Summary())
	if cleaned := strings.Count(string(document), `\u003c  \u003e`); err != nil || cleaned != 14 || strings.Contains(string(document), `\u001b`) {
		t.Errorf("got %d cleaned texts in %s, %v", cleaned, document, err)
	}
}

func TestWaitTellsOfRuns(t *testing.T) {
	paused := func(reason v1.Reason) func(*fixture) { return inPhase(v1.PhasePaused, reason) }
	for want, edits := range map[string]edits{
		"the verdict of now":    {analysing(v1.VerdictRunning, ""), inBackground(v1.VerdictRunning)},
		"the verdict of beside": {analysing(v1.VerdictSuccessful, ""), inBackground(v1.VerdictRunning)},
		"resume, approve or abort, as now is Inconclusive: no data": {
			analysing(v1.VerdictInconclusive, "no data"), paused(v1.ReasonAnalysisInconclusive),
		},
		"as beside is Cancelled": {
			analysing(v1.VerdictInconclusive, ""), overriddenRun, inBackground(v1.VerdictCancelled), paused(v1.ReasonExperimentCancelled),
		},
	} {
		pending, err := (&VersionWait{Version: "c"}).Progress(midRelease(edits...))
		wantProgress(t, pending, err, 0, want)
	}
	_, err := (&VersionWait{Version: "c"}).Progress(midRelease(failed(v1.OutcomeAborted, v1.ReasonAnalysisFailed)))
	wantError(t, err, Failed, "aborted (AnalysisFailed): the cause")
}

func TestArmsAreNotAmongTheStacks(t *testing.T) {
	a := midRelease(withArm, func(f *fixture) { f.stacks[0].Annotations = map[string]string{v1.AnnotationArm: "only annotated"} })
	want := []ArmSummary{{Arm: "baseline", Experiment: "now", StackSummary: StackSummary{
		Name: "app-x", Version: "x", DesiredWeight: 5, ActualWeight: 5, DesiredReplicas: 2, ReadyReplicas: 2, Health: Health{State: Ready},
	}}}
	if diff := cmp.Diff(want, a.Summary().Arms); diff != "" || len(a.Stacks) != 3 {
		t.Error(len(a.Stacks), diff)
	}
	for _, name := range []string{"x", "app-x"} {
		const refusal = "app-x is an arm of StackExperiment now"
		_, err := a.Shift([]Assignment{{name, 0}})
		wantError(t, err, Refused, refusal)
		_, err = a.Order(Request{Verb: release.Rollback, To: name})
		wantError(t, err, Refused, refusal)
		_, err = (&VersionWait{Version: name}).Progress(a)
		wantError(t, err, Refused, refusal)
	}
}

func TestTheWeightOfArmsReturnsToStable(t *testing.T) {
	a := midRelease(withArm)
	if shares, err := a.ShiftExactly([]Assignment{{"app-a", 20}}); err != nil || fmt.Sprint(shares) != "[20 60 20]" {
		t.Errorf("the override is %v, %v", shares, err)
	}
	if got := fmt.Sprint(a.Handback().Traffic); got != "[{app-b 75} {app-c 25}]" {
		t.Errorf("the handback is %s", got)
	}
}
