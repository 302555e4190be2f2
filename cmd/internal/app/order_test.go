package app

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/release"
)

func TestOrder(t *testing.T) {
	approve, rollback := Request{Verb: release.Approve}, Request{Verb: release.Rollback}
	long := strings.Repeat("x", 300)
	for name, test := range map[string]struct {
		request Request
		edits   edits
		kind    Kind
		text    string
	}{
		"what was read":        {Request{Verb: release.Approve, ID: "x"}, nil, 0, "app-c: approve attempt=2 step=1 id=x"},
		"what the user saw":    {Request{Verb: release.Approve, Attempt: new(int32(1)), Step: new(int32(0))}, nil, 0, "app-c: approve attempt=1 step=0"},
		"no candidate":         {Request{Verb: release.Retry}, edits{promoted, names("a")}, 0, "app-a: retry attempt=2 step=0"},
		"nor a target":         {approve, edits{func(f *fixture) { f.stacks = f.stacks[:2] }}, 0, "app-b: approve attempt=2 step=1"},
		"nor any Stack":        {approve, edits{func(f *fixture) { f.stacks = nil }}, Refused, "no Stack left"},
		"after another":        {approve, edits{commanded("pause"), answered("pause", "")}, 0, "app-c: approve attempt=2 step=1"},
		"after a long one":     {approve, edits{commanded(long), answered(long[:200], "no")}, 0, "app-c: approve attempt=2 step=1"},
		"another is open":      {approve, edits{commanded("abort"), answered("pause", "")}, Declined, `"abort" on app-c`},
		"no release":           {approve, edits{withoutRelease}, Refused, "no spec.release"},
		"an unseen release":    {approve, edits{unseen}, Declined, "no controller has acted"},
		"back to the last":     {rollback, edits{promoted}, 0, "app-b: rollback attempt=2 step=0"},
		"which was made again": {rollback, edits{promoted, func(f *fixture) { f.stacks[1].UID = "new" }}, 0, "app-a: rollback attempt=2 step=0"},
		"nothing to return to": {rollback, edits{func(f *fixture) { f.stacks = f.stacks[1:] }}, Refused, "no replaced Stack"},
		"back to a named one":  {Request{Verb: release.Rollback, To: "a"}, edits{promoted}, 0, "app-a: rollback attempt=2 step=0"},
		"back to an unknown":   {Request{Verb: release.Rollback, To: "x"}, nil, Refused, "has no Stack"},
		"back to a planned":    {Request{Verb: release.Rollback, To: "d"}, edits{names("d")}, Refused, "not there"},
	} {
		t.Run(name, func(t *testing.T) {
			order, err := midRelease(test.edits...).Order(test.request)
			if test.kind != 0 {
				wantError(t, err, test.kind, test.text)
			} else if err != nil || order.On.Name+": "+order.String() != test.text {
				t.Errorf("got %v, %v, want %q", order, err, test.text)
			}
		})
	}
}

func TestAnswer(t *testing.T) {
	order, err := midRelease().Order(Request{Verb: release.Approve, ID: "x"})
	if err != nil {
		t.Fatal(err)
	}
	text := order.String()
	for name, test := range map[string]struct {
		edits edits
		kind  Kind
		text  string
	}{
		"open":                    {edits{commanded(text), answered("pause", "an older refusal")}, 0, "not dealt with"},
		"carried out":             {edits{commanded(text), answered(text, "")}, 0, ""},
		"and followed by another": {edits{commanded("pause"), answered(text, "")}, 0, ""},
		"refused":                 {edits{commanded(text), answered(text, "too late")}, Declined, "approve is refused: too late"},
		"the record is behind":    {edits{commanded("pause")}, 0, "not dealt with"},
		"replaced":                {edits{commanded("pause"), answered("pause", "")}, Superseded, "replaced or removed"},
		"withdrawn":               {nil, Superseded, "replaced or removed"},
		"the Stack is gone":       {edits{func(f *fixture) { f.stacks = f.stacks[:2] }}, Superseded, "was deleted"},
		"the release is gone":     {edits{commanded(text), withoutRelease, unseen}, Superseded, "spec.release"},
	} {
		t.Run(name, func(t *testing.T) {
			pending, err := midRelease(test.edits...).Answer(order)
			wantProgress(t, pending, err, test.kind, test.text)
		})
	}
}
