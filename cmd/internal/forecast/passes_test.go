package forecast

import (
	"slices"
	"testing"
	"time"
)

func TestHideTimeHidesOnlyThePlansOwnTime(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 600_000_000, time.UTC)
	changes := []Change{{Diff: []string{"2026-01-02T03:04:05.6Z", "2026-01-02T03:04:05Z", "2026-01-02T03:04:04Z"}}}
	hideTime(changes, now)
	if want := []string{"(then)", "(then)", "2026-01-02T03:04:04Z"}; !slices.Equal(changes[0].Diff, want) {
		t.Errorf("got %q, want %q", changes[0].Diff, want)
	}
}
