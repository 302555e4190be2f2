package view_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHistory(t *testing.T) {
	entries := viewtest.MidRelease(func(f *viewtest.Fixture) {
		f.Stacks, f.Set.Status.Release.History[2].Outcome = f.Stacks[1:], ""
	}).History()
	want := []view.HistoryEntry{
		{Name: "app-a", Version: "a", Deleted: true, ReleaseResult: v1.ReleaseResult{Outcome: v1.OutcomeReplaced}},
		{Name: "app-b", Version: "b", ReleaseResult: v1.ReleaseResult{Outcome: v1.OutcomeStable}},
	}
	if diff := cmp.Diff(want, entries); diff != "" {
		t.Error(diff)
	}
}
