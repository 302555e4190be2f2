package steer

import (
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
)

func TestShiftWhileTrafficIsNotWhereItIsWanted(t *testing.T) {
	lent := viewtest.New(view.Shares{40, 40, 20}, view.Shares{67, 0, 33}).App(nil)
	for name, test := range map[string]struct {
		app        *view.App
		assignment Assignment
		want       view.Shares
	}{
		"a stuck abort":       {viewtest.MidRelease(viewtest.StuckAbort(40)), Assignment{"app-c", 0}, view.Shares{0, 100, 0}},
		"one that moved none": {viewtest.MidRelease(viewtest.StuckAbort(100)), Assignment{"app-c", 5}, view.Shares{0, 95, 5}},
		"a lent share":        {lent, Assignment{"app-c", 50}, view.Shares{25, 25, 50}},
	} {
		if got, err := Shift(test.app, []Assignment{test.assignment}); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, test.want)
		}
	}
}
