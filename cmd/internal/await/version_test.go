package await

import (
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestVersion(t *testing.T) {
	aborted := viewtest.Failed(v1.OutcomeAborted, v1.ReasonDeadlineExceeded)
	superseded := viewtest.Failed(v1.OutcomeAborted, v1.ReasonSuperseded)
	pending := func(f *viewtest.Fixture) { f.Set.Status.Release.Pending = true }
	stalled := func(stack int) func(*viewtest.Fixture) {
		return func(f *viewtest.Fixture) {
			viewtest.Reports(v1.ConditionStalled, v1.ReasonStackStalled)(f)
			f.Stacks[stack].Status.Observation = viewtest.Observed(1, v1.ConditionStalled, v1.ReasonWriteRefused, "denied")
		}
	}
	for name, test := range map[string]struct {
		version string
		edits   edits
		kind    failure.Kind
		text    string
	}{
		"stable":                 {"c", edits{viewtest.Promoted}, 0, ""},
		"stable, by full name":   {"app-c", edits{viewtest.Promoted}, 0, ""},
		"stable beside a newer":  {"b", nil, 0, ""},
		"at a step":              {"c", nil, 0, "approval of attempt 2, step 1"},
		"stale success":          {"c", edits{viewtest.Promoted, viewtest.Edited}, 0, "not acted on"},
		"stale failure":          {"c", edits{aborted, viewtest.Edited}, 0, "not acted on"},
		"not in the spec yet":    {"d", edits{aborted}, 0, "names version c, not d"},
		"a revert may be coming": {"a", nil, 0, "names version c, not a"},
		"reverted, traffic not": {
			"b", edits{viewtest.Names("b"), viewtest.InPhase(v1.PhaseAborting, "")}, 0, "to return to app-b",
		},
		"being rolled back": {"c", edits{viewtest.Promoted, viewtest.InPhase(v1.PhaseRollingBack, "")}, 0, "waits for"},
		"aborted":           {"c", edits{aborted}, failure.Failed, "aborted (DeadlineExceeded): the cause"},
		"aborted and deleted": {
			"c", edits{aborted, func(f *viewtest.Fixture) { f.Stacks = f.Stacks[:2] }}, failure.Failed, "the cause",
		},
		"aborted, retry is open": {"c", edits{aborted, viewtest.Commanded("retry")}, 0, "a command"},
		"rolled back": {
			"c", edits{viewtest.Failed(v1.OutcomeRolledBack, v1.ReasonRolledBack)}, failure.Failed,
			"does not serve: the cause",
		},
		"superseded": {"c", edits{superseded, viewtest.Names("d")}, failure.Superseded, "superseded: the cause"},
		"superseded, named again": {
			"c", edits{superseded, pending, viewtest.Reports(v1.ConditionReconciling, v1.ReasonReleasePending)}, 0,
			"yet to start",
		},
		"cannot start": {
			"d", edits{viewtest.Names("d"), pending, viewtest.Reports(v1.ConditionStalled, v1.ReasonInvalidSpec)},
			failure.Stuck, "the finding",
		},
		"overdue": {
			"c", edits{viewtest.Reports(v1.ConditionStalled, v1.ReasonOverdue)}, failure.Stuck, "the finding",
		},
		"its Stack is stalled":   {"c", edits{stalled(2)}, failure.Stuck, "app-c: denied"},
		"the stable one is":      {"c", edits{stalled(1)}, 0, "approval"},
		"an arm":                 {"x", edits{viewtest.WithArm}, failure.Refused, "app-x is an arm of StackExperiment now"},
		"an arm, by full name":   {"app-x", edits{viewtest.WithArm}, failure.Refused, "app-x is an arm"},
		"no release":             {"c", edits{viewtest.WithoutRelease}, failure.Refused, "no spec.release"},
		"no release yet":         {"d", edits{viewtest.WithoutRelease}, 0, "not d"},
		"no status of a release": {"c", edits{viewtest.Unseen}, 0, "yet to start"},
		"the first has no pods": {"c", edits{viewtest.Promoted, func(f *viewtest.Fixture) {
			f.Set.Status.Release.History[2].Reason, f.Stacks[2].Status.ReadyReplicas = v1.ReasonServing, 0
		}}, 0, "0 of the 2 pods"},

		"hashed, the plain one is stable": {"b", edits{viewtest.Hashed}, 0, "approval"},
		"hashed, asking for the plain":    {"app-b", edits{viewtest.Hashed}, 0, ""},
		"hashed and stable":               {"b", edits{viewtest.Promoted, viewtest.Hashed}, 0, ""},
		"hashed and aborted":              {"b", edits{aborted, viewtest.Hashed}, failure.Failed, "app-b-h"},
		"hashed, the spec went on": {
			"b", edits{superseded, viewtest.Hashed, viewtest.Names("d")}, failure.Superseded, "app-b-h",
		},
		"hashed, the target is behind": {
			"b", edits{viewtest.Promoted, viewtest.Hashed, viewtest.Reports(v1.ConditionReconciling, v1.ReasonReleasePending)},
			0, "yet to start",
		},
		"hashed, the edit is unreadable": {
			"b", edits{viewtest.Promoted, viewtest.Hashed, viewtest.Reports(v1.ConditionStalled, v1.ReasonUnreadable)},
			failure.Stuck, "the finding",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := (&Version{Name: test.version}).Progress(viewtest.MidRelease(test.edits...))
			wantProgress(t, got, err, test.kind, test.text)
		})
	}
}

func TestVersionRemembersWhatItSaw(t *testing.T) {
	for text, next := range map[string]*view.App{
		"went on to app-c": viewtest.MidRelease(), "was removed": viewtest.MidRelease(viewtest.WithoutRelease),
	} {
		wait := &Version{Name: "d"}
		pending, err := wait.Progress(viewtest.MidRelease(viewtest.Names("d"), viewtest.Edited))
		wantProgress(t, pending, err, 0, "not acted on")
		_, err = wait.Progress(next)
		wantProgress(t, "", err, failure.Superseded, text)
	}
}

func TestWaitTellsOfRuns(t *testing.T) {
	paused := func(reason v1.Reason) func(*viewtest.Fixture) { return viewtest.InPhase(v1.PhasePaused, reason) }
	for want, edits := range map[string]edits{
		"the verdict of now":    {viewtest.Analysing(v1.VerdictRunning, ""), viewtest.InBackground(v1.VerdictRunning)},
		"the verdict of beside": {viewtest.Analysing(v1.VerdictSuccessful, ""), viewtest.InBackground(v1.VerdictRunning)},
		"resume, approve or abort, as now is Inconclusive: no data": {
			viewtest.Analysing(v1.VerdictInconclusive, "no data"), paused(v1.ReasonAnalysisInconclusive),
		},
		"as beside is Cancelled": {
			viewtest.Analysing(v1.VerdictInconclusive, ""), viewtest.OverriddenRun,
			viewtest.InBackground(v1.VerdictCancelled), paused(v1.ReasonExperimentCancelled),
		},
	} {
		pending, err := (&Version{Name: "c"}).Progress(viewtest.MidRelease(edits...))
		wantProgress(t, pending, err, 0, want)
	}
	_, err := (&Version{Name: "c"}).Progress(viewtest.MidRelease(viewtest.Failed(
		v1.OutcomeAborted, v1.ReasonAnalysisFailed,
	)))
	wantProgress(t, "", err, failure.Failed, "aborted (AnalysisFailed): the cause")
}
