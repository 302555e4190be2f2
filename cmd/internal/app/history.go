package app

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// HistoryEntry is the last attempt to release one Stack. Its text is fit for a terminal.
type HistoryEntry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`
	v1.ReleaseResult
}

// History returns the Stacks that took part in a release, oldest attempt first.
func (a *App) History() ([]HistoryEntry, error) {
	status := a.Set.Status.Release
	if status == nil && a.Set.Spec.Release == nil {
		return nil, a.errNoRelease()
	}
	entries := []HistoryEntry{}
	for _, record := range a.records() {
		result := record.ReleaseResult
		result.Outcome, result.Reason, result.Message = plain(result.Outcome), plain(result.Reason), plain(result.Message)
		entries = append(entries, HistoryEntry{
			Name: plain(record.Stack), Version: plain(a.versionOf(record.Stack)), Deleted: a.stackOf(&record) < 0, ReleaseResult: result,
		})
	}
	return entries, nil
}

// records leaves out the Stacks that only ever carried a command.
func (a *App) records() []v1.ReleaseRecord {
	if a.Set.Status.Release == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Set.Status.Release.History), func(record v1.ReleaseRecord) bool { return record.Outcome == "" })
}

// stackOf returns the position of the very Stack that a record speaks of, or -1.
func (a *App) stackOf(record *v1.ReleaseRecord) int {
	return slices.IndexFunc(a.Stacks, func(s Stack) bool { return !s.Planned && s.UID == record.UID })
}

// recordOf returns the record of the named Stack or, if that is gone, the last of that name. It may be nil.
func (a *App) recordOf(stack string) *v1.ReleaseRecord {
	if i := a.index(stack); i >= 0 {
		return history.Of(a.Set.Status.Release, a.Stacks[i])
	}
	return a.lastRecord(func(record *v1.ReleaseRecord) bool { return record.Stack == stack })
}

func (a *App) lastRecord(fits func(*v1.ReleaseRecord) bool) *v1.ReleaseRecord {
	for _, record := range slices.Backward(a.records()) {
		if fits(&record) {
			return &record
		}
	}
	return nil
}
