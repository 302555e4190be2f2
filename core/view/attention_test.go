package view_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhatIsSaidFirstOfAnApplication(t *testing.T) {
	tests := []struct {
		name               string
		edit               func(*viewtest.Fixture)
		attention          view.Attention
		headline, from, to string
	}{
		{
			"waiting for approval", func(*viewtest.Fixture) {},
			view.NeedsPerson, "waiting for approval of attempt 2, step 1", "app-b", "app-c",
		},
		{"aborted", viewtest.Failed(v1.OutcomeAborted, ""), view.NeedsPerson, "it failed", "app-b", "app-c"},
		{"watched", viewtest.Watching, view.UnderWay, "app-c is watched until 1970-01-01T01:01:00Z", "app-b", "app-c"},
		{"promoted", viewtest.Promoted, view.AtRest, "", "app-b", "app-c"},
		{
			"the only version", func(f *viewtest.Fixture) { viewtest.Promoted(f); f.Stacks = f.Stacks[2:] },
			view.AtRest, "", "", "app-c",
		},
		{
			"no release", func(f *viewtest.Fixture) { viewtest.Promoted(f); viewtest.WithoutRelease(f) },
			view.AtRest, "", "app-b", "app-c",
		},
	}
	for _, test := range tests {
		a := viewtest.MidRelease(test.edit)
		summary := a.Summary()
		if summary.Attention() != test.attention || summary.Headline() != test.headline {
			t.Errorf("%s: got %v %q", test.name, summary.Attention(), summary.Headline())
		}
		if from, to := a.Compared(); from != test.from || to != test.to {
			t.Errorf("%s: %q is compared with %q", test.name, from, to)
		}
	}
}
