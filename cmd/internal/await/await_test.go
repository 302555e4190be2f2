package await

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/release"
)

type edits = []func(*viewtest.Fixture)

func TestAnswer(t *testing.T) {
	command, err := steer.NewCommand(viewtest.MidRelease(), steer.Request{Verb: release.Approve, ID: "x"})
	if err != nil {
		t.Fatal(err)
	}
	text := command.String()
	for name, test := range map[string]struct {
		edits edits
		kind  failure.Kind
		text  string
	}{
		"open": {
			edits{viewtest.Commanded(text), viewtest.Answered("pause", "an older refusal")}, 0, "not dealt with",
		},
		"carried out":             {edits{viewtest.Commanded(text), viewtest.Answered(text, "")}, 0, ""},
		"and followed by another": {edits{viewtest.Commanded("pause"), viewtest.Answered(text, "")}, 0, ""},
		"refused": {
			edits{viewtest.Commanded(text), viewtest.Answered(text, "too late")}, failure.Declined,
			"approve is refused: too late",
		},
		"the record is behind": {edits{viewtest.Commanded("pause")}, 0, "not dealt with"},
		"replaced": {
			edits{viewtest.Commanded("pause"), viewtest.Answered("pause", "")}, failure.Superseded, "replaced or removed",
		},
		"withdrawn": {nil, failure.Superseded, "replaced or removed"},
		"the Stack is gone": {
			edits{func(f *viewtest.Fixture) { f.Stacks = f.Stacks[:2] }}, failure.Superseded, "was deleted",
		},
		"the release is gone": {
			edits{viewtest.Commanded(text), viewtest.WithoutRelease, viewtest.Unseen}, failure.Superseded, "spec.release",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pending, err := Answer(command)(viewtest.MidRelease(test.edits...))
			wantProgress(t, pending, err, test.kind, test.text)
		})
	}
}

func TestEndOfRelease(t *testing.T) {
	for _, test := range []struct {
		edits edits
		kind  failure.Kind
		text  string
	}{
		{edits{viewtest.WithoutRelease, viewtest.Unseen}, 0, ""},
		{edits{viewtest.WithoutRelease}, 0, "has not ended"},
		{edits{viewtest.WithoutRelease, viewtest.Unseen, viewtest.Edited}, 0, "has not ended"},
		{nil, failure.Superseded, "is back"},
	} {
		pending, err := EndOfRelease(viewtest.MidRelease(test.edits...))
		wantProgress(t, pending, err, test.kind, test.text)
	}
}

// wantProgress expects an error of a kind or else, unless the text is empty, something pending.
func wantProgress(t *testing.T, pending string, err error, kind failure.Kind, text string) {
	t.Helper()
	got := pending
	if err != nil {
		got = err.Error()
	}
	if failure.KindOf(err) != kind || (err == nil) != (kind == 0) || (got == "") != (text == "") ||
		!strings.Contains(got, text) {
		t.Errorf("got %q, %#v, want %q and an error of kind %d", pending, err, text, kind)
	}
}
