package bench

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Table holds the figures of a run: a row for each measure, and a column for each source.
type Table struct {
	Sources []string
	Rows    []Row
}

// Row is one measure.
type Row struct {
	Name, Unit string
	BySource   map[string]float64
}

// Set records a figure, in a new row if its measure has none yet.
func (t *Table) Set(name, unit, source string, value float64) {
	at := slices.IndexFunc(t.Rows, func(row Row) bool { return row.Name == name })
	if at < 0 {
		at, t.Rows = len(t.Rows), append(t.Rows, Row{name, unit, map[string]float64{}})
	}
	t.Rows[at].BySource[source] = value
}

// Markdown returns the table, with each figure also as a ratio to that of the listed source, if that was run.
func (t *Table) Markdown() string {
	var compared []string
	if slices.Contains(t.Sources, ListSource) {
		compared = slices.DeleteFunc(slices.Clone(t.Sources), func(source string) bool { return source == ListSource })
	}
	header := append([]string{"Measure"}, t.Sources...)
	for _, source := range compared {
		header = append(header, source+" / "+ListSource)
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	var text strings.Builder
	text.WriteString(line(header) + "|---" + strings.Repeat("|--:", len(header)-1) + "|\n")
	for _, row := range t.Rows {
		cells := []string{row.Name}
		for _, source := range t.Sources {
			cells = append(cells, row.cell(source))
		}
		for _, source := range compared {
			cells = append(cells, row.ratio(source))
		}
		text.WriteString(line(cells))
	}
	return text.String()
}

const noFigure = "-"

func (r *Row) cell(source string) string {
	value, measured := r.BySource[source]
	if !measured {
		return noFigure
	}
	return strings.TrimSpace(figure(value) + " " + r.Unit)
}

func (r *Row) ratio(source string) string {
	value, measured := r.BySource[source]
	if !measured || r.BySource[ListSource] <= 0 {
		return noFigure
	}
	return figure(value / r.BySource[ListSource])
}

// figure has three significant digits, or all that come before the point, and no exponent.
func figure(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))), 64)
}
