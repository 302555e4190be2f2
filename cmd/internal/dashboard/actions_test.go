package dashboard

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var editor = permission{Rights: cluster.Rights{Steer: true, SetWeights: true}}

func TestButtons(t *testing.T) {
	mid := viewtest.MidRelease
	undecided := mid(
		viewtest.Analysing(v1.VerdictInconclusive, ""), viewtest.InPhase(v1.PhasePaused, v1.ReasonAnalysisInconclusive),
	)
	tests := []struct {
		name    string
		app     *view.App
		allowed permission
		// want has the enabled buttons, with a question mark for those that ask first.
		want string
	}{
		{"waiting for approval", mid(), editor, "Approve, Promote?, Pause, Abort?, Roll back?, Set weights?"},
		{"undecided", undecided, editor, "Approve?, Promote?, Pause, Resume, Abort?, Roll back?, Set weights?"},
		{
			"not ready yet", mid(viewtest.InPhase(v1.PhaseProgressing, v1.ReasonScaling)), editor,
			"Approve?, Promote?, Pause, Abort?, Roll back?, Set weights?",
		},
		{"unhealthy", mid(viewtest.Unhealthy), editor, "Pause, Abort?, Roll back?, Set weights?"},
		{"watching", mid(viewtest.Watching), editor, "Promote?, Abort?, Roll back?, Set weights?"},
		{"promoted", mid(viewtest.Promoted), editor, "Roll back?, Set weights?"},
		{"aborted", mid(viewtest.Failed(v1.OutcomeAborted, "")), editor, "Retry?, Roll back?, Set weights?"},
		{"no release", mid(viewtest.WithoutRelease), editor, "Set weights?"},
		{"no routes", mid(viewtest.WithoutRelease, func(f *viewtest.Fixture) { f.Set.Spec.Ingress = nil }), editor, ""},
		{"a viewer", mid(), permission{}, ""},
		{"the right to steer alone", mid(viewtest.Promoted), permission{Rights: cluster.Rights{Steer: true}}, "Roll back?"},
		{"read-only", mid(), permission{ReadOnly: true, Rights: editor.Rights}, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			all := actionsOf(test.app, test.allowed)
			var enabled []string
			for _, b := range all.Buttons {
				if b.Disabled == "" && b.Question == "" {
					enabled = append(enabled, b.Label)
				} else if b.Disabled == "" {
					enabled = append(enabled, b.Label+"?")
				}
			}
			if got := strings.Join(enabled, ", "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if (all.Denied == "") != (test.allowed == editor) {
				t.Errorf("the user is told %q", all.Denied)
			}
		})
	}
}
