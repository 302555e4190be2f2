package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload"
)

const (
	// mostDetailed is how many units of a Stack may get a row of their own for their notes.
	mostDetailed = 8
	// mostListed is how many pods, or ranges of units, one line names.
	mostListed = 4
)

// unitRow is one unit with its notes, or units of one revision and phase.
type unitRow struct {
	units []*workload.UnitSummary
	notes []string
}

// unitTable writes the units of a Stack in a number of lines that does not grow with theirs.
func unitTable(text *strings.Builder, indent string, s view.StackSummary, p Palette) {
	units := s.Units
	if len(units) == 0 {
		return
	}
	rows, hidden := foldUnits(units)
	cells := [][]string{{strings.ToUpper(s.Unit.String()), "REVISION", "PHASE"}}
	if units[0].Members != nil {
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

// foldUnits returns rows by their first index, and the number of units whose notes are left out.
func foldUnits(units []workload.UnitSummary) (rows []*unitRow, hidden int) {
	var ranked []*workload.UnitSummary
	for i := range units {
		ranked = append(ranked, &units[i])
	}
	slices.SortStableFunc(ranked, func(a, b *workload.UnitSummary) int { return cmp.Compare(concern(b), concern(a)) })
	alike, detailed := map[[2]string]*unitRow{}, 0
	for _, unit := range ranked {
		notes := unitNotes(unit)
		if notes != nil && detailed < mostDetailed {
			rows = append(rows, &unitRow{[]*workload.UnitSummary{unit}, notes})
			detailed++
			continue
		}
		if notes != nil {
			hidden++
		}
		key := [2]string{unit.Revision, string(unit.Phase)}
		if alike[key] == nil {
			alike[key] = &unitRow{}
			rows = append(rows, alike[key])
		}
		alike[key].units = append(alike[key].units, unit)
	}
	for _, row := range rows {
		slices.SortFunc(row.units, func(a, b *workload.UnitSummary) int { return cmp.Compare(a.Index, b.Index) })
	}
	slices.SortFunc(rows, func(a, b *unitRow) int { return cmp.Compare(a.units[0].Index, b.units[0].Index) })
	return rows, hidden
}

// concern is higher for a unit that is more likely to need a person.
func concern(unit *workload.UnitSummary) int {
	switch {
	case unit.Message != "":
		return 3
	case unit.Phase == workload.UnitReady:
		return 0
	case unit.LastRestart != nil:
		return 2
	}
	return 1
}

func unitNotes(unit *workload.UnitSummary) (notes []string) {
	if unit.Message != "" {
		notes = append(notes, unit.Message)
	}
	if members := unit.Members; members != nil && members.NotReady != nil {
		names := members.NotReady[:min(len(members.NotReady), mostListed)]
		notes = append(notes, "not ready: "+strings.Join(names, ", ")+andMore(len(members.NotReady)-len(names)))
	}
	if last := unit.LastRestart; last != nil {
		at := last.At.UTC().Format(time.RFC3339)
		notes = append(notes, fmt.Sprintf("restart %d at %s: %s", unit.Restarts, at, last.Cause))
		if last.NextAttempt != nil {
			notes = append(notes, "next attempt at "+last.NextAttempt.UTC().Format(time.RFC3339))
		}
	}
	return notes
}

func (r *unitRow) cells() []string {
	first := r.units[0]
	cells := []string{indexRanges(r.units), cmp.Or(first.Revision, blank), cmp.Or(string(first.Phase), blank)}
	if first.Members == nil {
		return cells
	}
	var ready, size, missing int
	for _, unit := range r.units {
		ready, size, missing = ready+unit.Members.Ready, size+unit.Members.Size, missing+unit.Members.Missing
	}
	count := fmt.Sprintf("%d/%d", ready, size)
	if missing > 0 {
		count += fmt.Sprintf(", %d missing", missing)
	}
	return append(cells, count)
}

// indexRanges takes units that are sorted by index.
func indexRanges(units []*workload.UnitSummary) string {
	var ranges []string
	for len(units) > 0 && len(ranges) < mostListed {
		length := 1
		for length < len(units) && units[length].Index == units[length-1].Index+1 {
			length++
		}
		text := fmt.Sprint(units[0].Index)
		if length > 1 {
			text += fmt.Sprintf("-%d", units[length-1].Index)
		}
		ranges, units = append(ranges, text), units[length:]
	}
	return strings.Join(ranges, ",") + andMore(len(units))
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", count)
}
