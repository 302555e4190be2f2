package view_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func experiment(a *view.App, name, candidate string, created int64, phase v1.Verdict) *v1.StackExperiment {
	return &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: metav1.Unix(created, 0),
			OwnerReferences: []metav1.OwnerReference{model.Reference(a.Set)},
		},
		Spec: v1.ExperimentSpec{Candidate: candidate}, Status: v1.ExperimentStatus{Phase: phase},
	}
}

func TestRunsAreThoseOfTheAttempt(t *testing.T) {
	running := viewtest.Analysing(v1.VerdictRunning, "")
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"under way": {edits{running}, "app-c-2-1-r1 Successful, now Running"},
		"not made yet": {
			edits{running, viewtest.InBackground(v1.VerdictPending)}, "app-c-2-1-r1 Successful, now Running, beside Pending",
		},
		"the release's word": {edits{viewtest.Analysing(v1.VerdictError, "")}, "app-c-2-1-r1 Successful, now Error"},
		"aborted":            {edits{viewtest.Failed(v1.OutcomeAborted, "")}, "app-c-2-1-r1 Successful"},
		"promoted":           {edits{viewtest.Promoted}, ""},
	} {
		a := viewtest.MidRelease(test.edits...)
		foreign := experiment(a, "app-c-2-bg", "app-c", 101, v1.VerdictFailed)
		foreign.OwnerReferences = nil
		a.Experiments.Items = []*v1.StackExperiment{
			experiment(a, "now", "app-c", 110, v1.VerdictRunning),
			experiment(a, "app-c-2-1-r1", "app-c", 100, v1.VerdictSuccessful), foreign,
			experiment(a, "app-c-1-2", "app-c", 100, v1.VerdictFailed),
			experiment(a, "app-b-2-1", "app-b", 100, v1.VerdictFailed),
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

func TestRunsWithoutTheExperiments(t *testing.T) {
	a := viewtest.MidRelease(
		viewtest.Analysing(v1.VerdictInconclusive, "no data"), viewtest.OverriddenRun,
		viewtest.InBackground(v1.VerdictRunning),
	)
	a.Experiments.Problem = "forbidden"
	want := []view.RunSummary{
		{Experiment: "beside", Background: true, Phase: v1.VerdictRunning, Unread: "forbidden"},
		{Experiment: "now", Phase: v1.VerdictInconclusive, Message: "no data", Overridden: true, Unread: "forbidden"},
	}
	if diff := cmp.Diff(want, a.Summary().Release.Runs); diff != "" {
		t.Error(diff)
	}
}

func TestRunsAreFitForATerminal(t *testing.T) {
	const text = "<\x1b\n>"
	a := viewtest.MidRelease(viewtest.WithArm, viewtest.Analysing(text, text), viewtest.InBackground(text),
		func(f *viewtest.Fixture) {
			f.Stacks[3].Annotations[v1.AnnotationArm] = text
		})
	e := experiment(a, "now", "app-c", 100, text)
	e.Status.Message, e.Status.Arms = text, []v1.ArmStatus{{Name: text, Stack: text}}
	e.Status.Metrics = []v1.MetricStatus{{
		Template: text, Name: text, Phase: text, Message: text,
		Measurements: []v1.Measurement{{Verdict: text, Value: text, Message: text}},
	}}
	a.Experiments = view.Experiments{Items: []*v1.StackExperiment{e}, Problem: text}
	document, err := json.Marshal(a.Summary())
	if cleaned := strings.Count(
		string(document), `\u003c  \u003e`,
	); err != nil || cleaned != 14 || strings.Contains(string(document), `\u001b`) {
		t.Errorf("got %d cleaned texts in %s, %v", cleaned, document, err)
	}
}
