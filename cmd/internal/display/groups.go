package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// mostDetailed is how many groups of a Stack may get a row of their own for their notes.
	mostDetailed = 8
	// mostListed is how many pods, or ranges of groups, one line names.
	mostListed = 4
)

// groupRow is one group with its notes, or groups of one revision and phase.
type groupRow struct {
	groups []*app.GroupSummary
	notes  []string
}

// groupTable writes the groups of a Stack in a number of lines that does not grow with theirs.
func groupTable(text *strings.Builder, indent string, groups []app.GroupSummary, p Palette) {
	if len(groups) == 0 {
		return
	}
	rows, hidden := foldGroups(groups)
	cells := [][]string{{"GROUPS", "REVISION", "PHASE"}}
	if groups[0].Members != nil {
		cells[0] = append(cells[0], "PODS READY")
	}
	for _, row := range rows {
		cells = append(cells, row.cells())
	}
	lines := strings.Split(table(cells, 2), "\n")
	fmt.Fprintf(text, "%s%s\n", indent, p.paint(faint, lines[0]))
	for i, row := range rows {
		fmt.Fprintf(text, "%s%s\n", indent, lines[i+1])
		for _, note := range row.notes {
			fmt.Fprintf(text, "%s  %s\n", indent, note)
		}
	}
	if hidden > 0 {
		fmt.Fprintf(text, "%s-o yaml has the details of %d more\n", indent, hidden)
	}
}

// foldGroups returns rows by their first index, and the number of groups whose notes are left out.
func foldGroups(groups []app.GroupSummary) (rows []*groupRow, hidden int) {
	var ranked []*app.GroupSummary
	for i := range groups {
		ranked = append(ranked, &groups[i])
	}
	slices.SortStableFunc(ranked, func(a, b *app.GroupSummary) int { return cmp.Compare(concern(b), concern(a)) })
	alike, detailed := map[[2]string]*groupRow{}, 0
	for _, group := range ranked {
		if notes := groupNotes(group); notes != nil && detailed < mostDetailed {
			rows, detailed = append(rows, &groupRow{[]*app.GroupSummary{group}, notes}), detailed+1
			continue
		} else if notes != nil {
			hidden++
		}
		key := [2]string{group.Revision, string(group.Phase)}
		if alike[key] == nil {
			alike[key] = &groupRow{}
			rows = append(rows, alike[key])
		}
		alike[key].groups = append(alike[key].groups, group)
	}
	for _, row := range rows {
		slices.SortFunc(row.groups, func(a, b *app.GroupSummary) int { return cmp.Compare(a.Index, b.Index) })
	}
	slices.SortFunc(rows, func(a, b *groupRow) int { return cmp.Compare(a.groups[0].Index, b.groups[0].Index) })
	return rows, hidden
}

// concern is higher for a group that is more likely to need a person.
func concern(group *app.GroupSummary) int {
	switch {
	case group.Message != "":
		return 3
	case group.Phase == v1.GroupReady:
		return 0
	case group.LastRestart != nil:
		return 2
	}
	return 1
}

func groupNotes(group *app.GroupSummary) (notes []string) {
	if group.Message != "" {
		notes = append(notes, group.Message)
	}
	if members := group.Members; members != nil && members.NotReady != nil {
		names := members.NotReady[:min(len(members.NotReady), mostListed)]
		notes = append(notes, "not ready: "+strings.Join(names, ", ")+andMore(len(members.NotReady)-len(names)))
	}
	if last := group.LastRestart; last != nil {
		notes = append(notes, fmt.Sprintf("restart %d at %s: %s", group.Restarts, last.At.UTC().Format(time.RFC3339), last.Cause))
		if last.NextAttempt != nil {
			notes = append(notes, "next attempt at "+last.NextAttempt.UTC().Format(time.RFC3339))
		}
	}
	return notes
}

func (r *groupRow) cells() []string {
	first := r.groups[0]
	cells := []string{indexRanges(r.groups), cmp.Or(first.Revision, blank), cmp.Or(string(first.Phase), blank)}
	if first.Members == nil {
		return cells
	}
	var ready, size, missing int
	for _, group := range r.groups {
		ready, size, missing = ready+group.Members.Ready, size+group.Members.Size, missing+group.Members.Missing
	}
	count := fmt.Sprintf("%d/%d", ready, size)
	if missing > 0 {
		count += fmt.Sprintf(", %d missing", missing)
	}
	return append(cells, count)
}

// indexRanges takes groups that are sorted by index.
func indexRanges(groups []*app.GroupSummary) string {
	var ranges []string
	for len(groups) > 0 && len(ranges) < mostListed {
		length := 1
		for length < len(groups) && groups[length].Index == groups[length-1].Index+1 {
			length++
		}
		text := fmt.Sprint(groups[0].Index)
		if length > 1 {
			text += fmt.Sprintf("-%d", groups[length-1].Index)
		}
		ranges, groups = append(ranges, text), groups[length:]
	}
	return strings.Join(ranges, ",") + andMore(len(groups))
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", count)
}
