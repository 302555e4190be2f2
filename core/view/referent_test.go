package view_test

import (
	"fmt"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheVersionOfAReferencedWorkload(t *testing.T) {
	unread := func(f *viewtest.Fixture) {
		f.Set.Spec.StackTemplate = v1.StackTemplate{}
		f.Set.Spec.WorkloadRef = &v1.WorkloadRef{Kind: v1.WorkloadCloneSet, Name: "shop"}
	}
	fresh := func(f *viewtest.Fixture) { f.Set.Status, f.Stacks = v1.StackSetStatus{}, nil }
	for name, test := range map[string]struct {
		app  *view.App
		want string
	}{
		"seen":        {viewtest.Referring("c", nil, viewtest.Promoted), `"c" Ready, 3 Stacks`},
		"unseen":      {viewtest.Referring("d", nil, viewtest.Promoted), `"d" Waiting, 4 Stacks`},
		"given back":  {viewtest.Referring("d", viewtest.GivenBack, viewtest.Promoted), `"c" Ready, 3 Stacks`},
		"not read":    {viewtest.MidRelease(unread), `"c" Paused, 3 Stacks`},
		"not yet run": {viewtest.MidRelease(unread, fresh), `"" Waiting, 0 Stacks`},
	} {
		s := test.app.Summary()
		got := fmt.Sprintf("%q %s, %d Stacks", s.Version, s.State, len(s.Stacks))
		if got != test.want || s.Workload != "CloneSet/shop" {
			t.Errorf("%s: got %s of %s, want %s", name, got, s.Workload, test.want)
		}
	}
}
