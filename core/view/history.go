package view

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// HistoryEntry is the last attempt to release one Stack. Its text is fit for a terminal.
type HistoryEntry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`
	v1.ReleaseResult
	// Note says what the outcome leaves open: a watch, a loss of health, traffic that has yet to leave or to come.
	Note string `json:"note,omitempty"`
}

// History returns the Stacks that took part in a release, oldest attempt first.
func (a *App) History() []HistoryEntry {
	entries, summary := []HistoryEntry{}, a.Summary().Release
	for _, record := range a.records() {
		result := record.ReleaseResult
		result.Outcome = plain(result.Outcome)
		result.Reason = plain(result.Reason)
		result.Message = plain(result.Message)
		entry := HistoryEntry{
			Name:          plain(record.Stack),
			Version:       plain(a.Version(record.Stack)),
			Deleted:       a.IndexOfUID(record.UID) < 0,
			ReleaseResult: result,
		}
		if summary != nil && !entry.Deleted {
			entry.Note = summary.noteOn(entry.Name)
		}
		entries = append(entries, entry)
	}
	return entries
}

// records leaves out the Stacks that only ever carried a command.
func (a *App) records() []v1.ReleaseRecord {
	if a.Set.Status.Release == nil {
		return nil
	}
	records := slices.Clone(a.Set.Status.Release.History)
	return slices.DeleteFunc(records, func(record v1.ReleaseRecord) bool { return record.Outcome == "" })
}

// IndexOfUID returns the position of one very Stack, and not of a later one of its name, or -1.
func (a *App) IndexOfUID(uid types.UID) int {
	return slices.IndexFunc(a.Stacks, func(s Stack) bool { return !s.Planned && s.UID == uid })
}

// Record returns the record of the named Stack or, if that is gone, the last of that name. It may be nil.
func (a *App) Record(stack string) *v1.ReleaseRecord {
	if i := a.Index(stack); i >= 0 {
		return history.Of(a.Set.Status.Release, a.Stacks[i])
	}
	return a.LastRecord(func(record *v1.ReleaseRecord) bool { return record.Stack == stack })
}

// LastRecord returns the record of the latest attempt that fits, or nil.
func (a *App) LastRecord(fits func(*v1.ReleaseRecord) bool) *v1.ReleaseRecord {
	for _, record := range slices.Backward(a.records()) {
		if fits(&record) {
			return &record
		}
	}
	return nil
}

// OpenCommand returns the command on a Stack that the controller has yet to deal with, if any.
func (a *App) OpenCommand(s Stack) string {
	text := s.Annotations[v1.AnnotationCommand]
	if release.IsOpen(text, history.Of(a.Set.Status.Release, s)) {
		return text
	}
	return ""
}

// WayBack returns the position of the Stack that a rollback is for unless it names one, or -1.
func (a *App) WayBack() int { return a.Index(release.WayBack(a.Release(), a.present())) }

func (a *App) present() release.Present {
	present := release.Present{}
	for i, weight := range a.Actual() {
		if a.Stacks[i].Live() {
			present[a.Stacks[i].UID] = weight
		}
	}
	return present
}
