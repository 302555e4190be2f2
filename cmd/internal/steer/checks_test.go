package steer

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/release"
)

func TestAnArmTakesNoWeightAndNoRollback(t *testing.T) {
	const refusal = "app-x is an arm of StackExperiment now"
	a := viewtest.MidRelease(viewtest.WithArm)
	for _, name := range []string{"x", "app-x"} {
		_, err := Shift(a, []Assignment{{name, 0}})
		wantError(t, err, failure.Refused, refusal)
		_, err = NewCommand(a, Request{Verb: release.Rollback, To: name})
		wantError(t, err, failure.Refused, refusal)
	}
}

func wantError(t *testing.T, err error, kind failure.Kind, text string) {
	t.Helper()
	if failure.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %#v, want an error of kind %d with %q", err, kind, text)
	}
}
