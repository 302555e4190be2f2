package release_test

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/release"
)

func TestParseCommand(t *testing.T) {
	for text, want := range map[string]release.Command{
		"approve attempt=3 step=2":            {Verb: release.Approve, Attempt: 3, Step: 2},
		" rollback\tstep=0  id=a=b attempt=0": {Verb: release.Rollback, ID: "a=b"},
	} {
		for _, text := range []string{text, want.String()} {
			if got, err := release.ParseCommand(text); err != nil || got != want {
				t.Errorf("%q gives %+v, %v; want %+v", text, got, err, want)
			}
		}
	}
}

func TestParseCommandRefuses(t *testing.T) {
	for _, text := range []string{
		"", " ", "approve", "approve attempt=1", "approve step=1", "attempt=1 step=1", "approve 1 1",
		"approve attempt=-1 step=1", "approve attempt=1 step=one", "approve attempt=4294967297 step=1",
		"approve attempt=1 step=1 force=true", "approve attempt=1 step=1 id=" + strings.Repeat("x", 200),
	} {
		if got, err := release.ParseCommand(text); err == nil {
			t.Errorf("%q gives %+v, want an error", text, got)
		}
	}
}
