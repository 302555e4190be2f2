package view_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
)

func TestDesiredWeightsUnderARelease(t *testing.T) {
	for name, test := range map[string]struct {
		edits edits
		want  traffic.Weights
	}{
		"the release's": {
			edits{func(f *viewtest.Fixture) { f.Carry(view.Shares{0, 90, 10}) }}, traffic.Weights{0, 7500, 2500},
		},
		"an override": {
			edits{func(f *viewtest.Fixture) { f.Set.Status.Release.Overridden = true }}, traffic.Weights{0, 10000, 0},
		},
		"an unseen one": {edits{func(f *viewtest.Fixture) { f.Ask("app-a", 100) }}, traffic.Weights{5000, 5000, 0}},
		"frozen by removal": {
			edits{viewtest.WithoutRelease, func(f *viewtest.Fixture) { f.Carry(view.Shares{0, 90, 10}) }},
			traffic.Weights{0, 9000, 1000},
		},
	} {
		if diff := cmp.Diff(test.want, viewtest.MidRelease(test.edits...).Desired()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
