package steer

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type edits = []func(*viewtest.Fixture)

func TestNewCommand(t *testing.T) {
	approve, rollback := Request{Verb: release.Approve}, Request{Verb: release.Rollback}
	long := strings.Repeat("x", 300)
	for name, test := range map[string]struct {
		request Request
		edits   edits
		kind    failure.Kind
		text    string
	}{
		"what was read": {Request{Verb: release.Approve, ID: "x"}, nil, 0, "app-c: approve attempt=2 step=1 id=x"},
		"what the user saw": {
			Request{Verb: release.Approve, Attempt: new(int32(1)), Step: new(int32(0))}, nil, 0,
			"app-c: approve attempt=1 step=0",
		},
		"no candidate": {
			Request{Verb: release.Retry}, edits{viewtest.Promoted, viewtest.Names("a")}, 0, "app-a: retry attempt=2 step=0",
		},
		"nor a target": {
			approve, edits{func(f *viewtest.Fixture) { f.Stacks = f.Stacks[:2] }}, 0, "app-b: approve attempt=2 step=1",
		},
		"nor any Stack": {
			approve, edits{func(f *viewtest.Fixture) { f.Stacks = nil }}, failure.Refused, "no Stack left",
		},
		"after another": {
			approve, edits{viewtest.Commanded("pause"), viewtest.Answered("pause", "")}, 0, "app-c: approve attempt=2 step=1",
		},
		"after a long one": {
			approve, edits{viewtest.Commanded(long), viewtest.Answered(long[:200], "no")}, 0,
			"app-c: approve attempt=2 step=1",
		},
		"another is open": {
			approve, edits{viewtest.Commanded("abort"), viewtest.Answered("pause", "")}, failure.Declined, `"abort" on app-c`,
		},
		"no release":        {approve, edits{viewtest.WithoutRelease}, failure.Refused, "no spec.release"},
		"an unseen release": {approve, edits{viewtest.Unseen}, failure.Declined, "no controller has acted"},
		"back to the last":  {rollback, edits{viewtest.Promoted}, 0, "app-b: rollback attempt=2 step=0"},
		"which was made again": {
			rollback, edits{viewtest.Promoted, func(f *viewtest.Fixture) { f.Stacks[1].UID = "new" }}, 0,
			"app-a: rollback attempt=2 step=0",
		},
		"nothing to return to": {
			rollback, edits{func(f *viewtest.Fixture) { f.Stacks = f.Stacks[1:] }}, failure.Refused, "no replaced Stack",
		},
		"by force":          {Request{Verb: release.Abort, Force: true}, nil, 0, "app-c: abort attempt=2 step=1 force"},
		"back from a watch": {rollback, edits{viewtest.Watching}, 0, "app-b: rollback attempt=2 step=4"},
		"back in an abort": {
			rollback, edits{viewtest.InPhase(v1.PhaseAborting, "")}, 0, "app-b: rollback attempt=2 step=1",
		},
		"back from a failed Stack that serves": {rollback, edits{
			viewtest.Failed(v1.OutcomeAborted, ""), func(f *viewtest.Fixture) { f.Carry(view.Shares{0, 60, 40}) },
		}, 0, "app-b: rollback attempt=2 step=1"},
		"back in a rollback": {Request{Verb: release.Rollback, Force: true}, edits{func(f *viewtest.Fixture) {
			status := f.Set.Status.Release
			status.Rollback, status.Plan = true, &v1.Release{}
		}}, 0, "app-c: rollback attempt=2 step=1 force"},
		"back to a named one": {
			Request{Verb: release.Rollback, To: "a"}, edits{viewtest.Promoted}, 0, "app-a: rollback attempt=2 step=0",
		},
		"back to an unknown": {Request{Verb: release.Rollback, To: "x"}, nil, failure.Refused, "has no Stack"},
		"back to a planned": {
			Request{Verb: release.Rollback, To: "d"}, edits{viewtest.Names("d")}, failure.Refused, "not there",
		},
	} {
		t.Run(name, func(t *testing.T) {
			command, err := NewCommand(viewtest.MidRelease(test.edits...), test.request)
			if test.kind != 0 {
				wantError(t, err, test.kind, test.text)
			} else if err != nil || command.On.Name+": "+command.String() != test.text {
				t.Errorf("got %v, %v, want %q", command, err, test.text)
			}
		})
	}
}
