package app

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// hashed makes app-c a second Stack of version b.
func hashed(f *fixture) {
	name, status := "app-b-"+model.Hash("template"), f.set.Status.Release
	f.set.Spec.StackTemplate.OnChange, f.set.Spec.StackTemplate.Spec.Version = v1.OnChangeNewStack, "b"
	f.stacks[2].Name, f.set.Status.Traffic[2].ServiceName, status.History[2].Stack, status.Target = name, name, name, name
	f.set.Status.ObservedStackVersion = name[len("app-"):]
	if status.Stable == "app-c" {
		status.Stable = name
	}
}

func TestVersionWait(t *testing.T) {
	aborted := failed(v1.OutcomeAborted, v1.ReasonDeadlineExceeded)
	superseded := failed(v1.OutcomeAborted, v1.ReasonSuperseded)
	pending := func(f *fixture) { f.set.Status.Release.Pending = true }
	stalled := func(stack int) func(*fixture) {
		return func(f *fixture) {
			reports(v1.ConditionStalled, v1.ReasonStackStalled)(f)
			f.stacks[stack].Status.Observation = observed(1, v1.ConditionStalled, v1.ReasonWriteRefused, "denied")
		}
	}
	for name, test := range map[string]struct {
		version string
		edits   edits
		kind    Kind
		text    string
	}{
		"stable":                  {"c", edits{promoted}, 0, ""},
		"stable, by full name":    {"app-c", edits{promoted}, 0, ""},
		"stable beside a newer":   {"b", nil, 0, ""},
		"at a step":               {"c", nil, 0, "approval of attempt 2, step 1"},
		"stale success":           {"c", edits{promoted, edited}, 0, "not acted on"},
		"stale failure":           {"c", edits{aborted, edited}, 0, "not acted on"},
		"not in the spec yet":     {"d", edits{aborted}, 0, "names version c, not d"},
		"a revert may be coming":  {"a", nil, 0, "names version c, not a"},
		"reverted, traffic not":   {"b", edits{names("b"), inPhase(v1.PhaseAborting, "")}, 0, "to return to app-b"},
		"being rolled back":       {"c", edits{promoted, inPhase(v1.PhaseRollingBack, "")}, 0, "waits for"},
		"aborted":                 {"c", edits{aborted}, Failed, "aborted (DeadlineExceeded): the cause"},
		"aborted and deleted":     {"c", edits{aborted, func(f *fixture) { f.stacks = f.stacks[:2] }}, Failed, "the cause"},
		"aborted, retry is open":  {"c", edits{aborted, commanded("retry")}, 0, "a command"},
		"rolled back":             {"c", edits{failed(v1.OutcomeRolledBack, v1.ReasonRolledBack)}, Failed, "does not serve: the cause"},
		"superseded":              {"c", edits{superseded, names("d")}, Superseded, "superseded: the cause"},
		"superseded, named again": {"c", edits{superseded, pending, reports(v1.ConditionReconciling, v1.ReasonReleasePending)}, 0, "yet to start"},
		"cannot start":            {"d", edits{names("d"), pending, reports(v1.ConditionStalled, v1.ReasonInvalidSpec)}, Stuck, "the finding"},
		"overdue":                 {"c", edits{reports(v1.ConditionStalled, v1.ReasonOverdue)}, Stuck, "the finding"},
		"its Stack is stalled":    {"c", edits{stalled(2)}, Stuck, "app-c: denied"},
		"the stable one is":       {"c", edits{stalled(1)}, 0, "approval"},
		"no release":              {"c", edits{withoutRelease}, Refused, "no spec.release"},
		"no release yet":          {"d", edits{withoutRelease}, 0, "not d"},
		"no status of a release":  {"c", edits{unseen}, 0, "yet to start"},
		"the first has no pods": {"c", edits{promoted, func(f *fixture) {
			f.set.Status.Release.History[2].Reason, f.stacks[2].Status.ReadyReplicas = v1.ReasonServing, 0
		}}, 0, "0 of the 2 pods"},

		"hashed, the plain one is stable": {"b", edits{hashed}, 0, "approval"},
		"hashed, asking for the plain":    {"app-b", edits{hashed}, 0, ""},
		"hashed and stable":               {"b", edits{promoted, hashed}, 0, ""},
		"hashed and aborted":              {"b", edits{aborted, hashed}, Failed, "app-b-h"},
		"hashed, the spec went on":        {"b", edits{superseded, hashed, names("d")}, Superseded, "app-b-h"},
		"hashed, the target is behind":    {"b", edits{promoted, hashed, reports(v1.ConditionReconciling, v1.ReasonReleasePending)}, 0, "yet to start"},
		"hashed, the edit is unreadable":  {"b", edits{promoted, hashed, reports(v1.ConditionStalled, v1.ReasonUnreadable)}, Stuck, "the finding"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := (&VersionWait{Version: test.version}).Progress(midRelease(test.edits...))
			wantProgress(t, got, err, test.kind, test.text)
		})
	}
}

func TestVersionWaitRemembersWhatItSaw(t *testing.T) {
	for text, next := range map[string]*App{"went on to app-c": midRelease(), "was removed": midRelease(withoutRelease)} {
		wait := &VersionWait{Version: "d"}
		pending, err := wait.Progress(midRelease(names("d"), edited))
		wantProgress(t, pending, err, 0, "not acted on")
		_, err = wait.Progress(next)
		wantError(t, err, Superseded, text)
	}
}

func TestAHashedStackStandsForItsVersion(t *testing.T) {
	a := midRelease(hashed, func(f *fixture) { f.stacks = f.stacks[2:] })
	if len(a.Stacks) != 1 || a.templateStack() != a.Stacks[0].Name {
		t.Errorf("the template's Stack is %s, of %v", a.templateStack(), a.Summary().Stacks)
	}
}
