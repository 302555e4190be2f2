package change_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

func creation(name string) change.Write {
	return change.Write{Verb: change.Create, Want: &corev1.Service{ObjectMeta: fixtures.Meta(name)}}
}

func TestDependenciesReachAcrossStages(t *testing.T) {
	scope := &change.Scope{}
	first, second := scope.Builder(), scope.Builder()
	a := first.Add(creation("a"), change.Task{})
	b := second.Add(creation("b"), change.Task{})
	c := second.Add(creation("c"), a.And(b))
	all := change.Combine(first.Set, second.Set)
	fixtures.Expect(t, "the writes", fixtures.Summary(all), "create Service a; create Service b; create Service c")
	fixtures.Expect(t, "what b needs", all.Ordered()[1].After, nil)
	fixtures.Expect(t, "what c needs", all.Ordered()[2].After, []change.ID{0, 1})
	fixtures.Expect(t, "the position of c", all.Positions(c), []change.ID{2})

	defer func() { fixtures.Expect(t, "a panic for stages out of order", recover() != nil, true) }()
	change.Combine(second.Set, first.Set).Ordered()
}

func TestNothingFollowsABlockedTaskOrAFailedWrite(t *testing.T) {
	b := (&change.Scope{Failed: []model.Key{model.KeyOf(creation("failed").Want)}}).Builder()
	failed := b.Add(creation("failed"), change.Task{})
	fixtures.Expect(t, "the failed write", failed, change.Blocked())
	free := b.Add(creation("free"), change.Task{}.BlockedIf(false))
	fixtures.Expect(t, "its follower", b.Add(creation("follower"), free.And(failed)), change.Blocked())
	fixtures.Expect(t, "the writes", fixtures.Summary(b.Set), "create Service free")
}

func TestFindingsAreDistinctAndBounded(t *testing.T) {
	subject, b := fixtures.NewApp().Set, (&change.Scope{}).Builder()
	b.Wait(subject, "Reason", "", "two\nlines")
	fixtures.Expect(t, "the message", b.Findings[0].Message, "two lines")
	fixtures.Expect(t, "the same from two stages", len(change.Combine(b.Set, b.Set).Findings), 1)
	for i := range 40 {
		b.Warn(subject, "Reason", "", "warning %d", i)
	}
	fixtures.Expect(t, "one wait and the first warnings", len(b.Findings), 17)
}

func TestOutcomesBecomeEventsAndFindings(t *testing.T) {
	for name, c := range map[string]struct {
		handling         change.Handling
		outcome          change.Outcome
		events, findings string
	}{
		"applied":  {outcome: change.Outcome{Result: change.Applied}, events: "CreatedService Own"},
		"quiet":    {handling: change.Handling{Quiet: true}, outcome: change.Outcome{Result: change.Applied}, events: "Own"},
		"skipped":  {outcome: change.Outcome{Result: change.Skipped}},
		"stale":    {outcome: refused(change.Stale)},
		"rejected": {outcome: refused(change.Rejected), findings: "app Stalled WriteRefused"},
		"busy":     {outcome: refused(change.Busy), findings: "app Reconciling WriteFailed"},
		"unknown":  {outcome: change.Outcome{Result: change.Unknown}, findings: "app Reconciling WriteFailed"},
		"taken":    {change.Handling{NameTakenRemedy: "rename it"}, refused(change.Stale), "", "app Stalled NameTaken"},
	} {
		w := creation("a")
		w.Subject, w.Topic, w.Handling = fixtures.NewApp().Set, change.TopicService, c.handling
		w.Events = []change.Event{{Reason: "Own"}}
		writes, outcomes := []change.Write{w}, []change.Outcome{c.outcome}
		fixtures.Expect(t, name, fixtures.Reasons(change.AppliedEvents(writes, outcomes)), c.events)
		fixtures.Expect(t, name, fixtures.Summary(change.Set{Findings: change.Failures(writes, outcomes)}), c.findings)
	}
}

func refused(cause change.Cause) change.Outcome {
	return change.Outcome{Result: change.Refused, Cause: cause}
}
