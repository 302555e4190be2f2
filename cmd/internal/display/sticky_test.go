package display

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheCookieIsShownWhileItMayPin(t *testing.T) {
	const line = "  sticky: while the traffic is shared, the cookie app-version keeps a browser on one version for 60m\n"
	sticky := func(f *viewtest.Fixture) { f.Set.Status.Release.Plan.Sticky = &v1.Sticky{} }
	for name, c := range map[string]struct {
		edit  func(*viewtest.Fixture)
		shown bool
	}{
		"at a step":  {func(*viewtest.Fixture) {}, true},
		"not sticky": {func(f *viewtest.Fixture) { f.Set.Status.Release.Plan.Sticky = nil }, false},
		"overridden": {func(f *viewtest.Fixture) { f.Set.Status.Release.Overridden = true }, false},
		"aborting":   {viewtest.InPhase(v1.PhaseAborting, v1.ReasonAbortedByCommand), false},
		"watching":   {viewtest.Watching, false},
	} {
		text := steps(viewtest.MidRelease(sticky, c.edit).Summary().Release, false)
		if strings.Contains(text, line) != c.shown {
			t.Errorf("%s: want the cookie shown to be %v, and got\n%s", name, c.shown, text)
		}
	}
}
