package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// blank fills a cell that has no value, so that every row has as many words.
const blank = "-"

// Weights returns the table of desired and actual weights. Scripts parse it, so its layout is fixed.
func Weights(a *view.App, desired view.Shares) string {
	decimals := max(1, int(traffic.PrecisionOf(a.Set)))
	rows := [][]string{{"STACK", "DESIRED TRAFFIC", "ACTUAL TRAFFIC"}}
	for i, actual := range a.Actual() {
		if s := a.Stacks[i]; !s.Planned || desired[i] > 0 {
			rows = append(rows, []string{
				change.Plain(s.Name), fmt.Sprintf("%.*f%%", decimals, desired[i]),
				fmt.Sprintf("%.*f%%", decimals, actual.AsPercent()),
			})
		}
	}
	return table(rows, 4)
}

// List returns a table with a row for each StackSet. It has the columns for releases and notes only if any needs them.
func List(summaries []view.Summary, withNamespace bool, now time.Time) string {
	rows := [][]string{{"NAMESPACE", "NAME", "VERSION", "STACKS", "TRAFFIC", "STATE", "PHASE", "STEP", "AGE"}}
	for _, summary := range summaries {
		phase, step := blank, blank
		if release := summary.Release; release != nil {
			phase, step = string(release.Phase), cmp.Or(release.Position(), blank)
		}
		rows = append(rows, []string{
			summary.Namespace, summary.Name, summary.Version, fmt.Sprint(len(summary.Stacks)),
			split(summary), string(summary.State), phase, step,
			duration.HumanDuration(now.Sub(summary.Created.Time)),
		})
	}
	if slices.ContainsFunc(summaries, func(summary view.Summary) bool { return note(summary) != "" }) {
		rows[0] = append(rows[0], "NOTE")
		for i, summary := range summaries {
			rows[i+1] = append(rows[i+1], cmp.Or(note(summary), blank))
		}
	}
	if !slices.ContainsFunc(summaries, func(summary view.Summary) bool { return summary.Release != nil }) {
		phase := slices.Index(rows[0], "PHASE")
		for i := range rows {
			rows[i] = slices.Delete(rows[i], phase, phase+2)
		}
	}
	if !withNamespace {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return table(rows, 3)
}

func split(summary view.Summary) string {
	var shares []string
	for _, s := range summary.Stacks {
		if s.ActualWeight > 0 || s.DesiredWeight > 0 {
			shares = append(shares, s.Version+"="+movement(s, "->"))
		}
	}
	for _, arm := range summary.Arms {
		if arm.ActualWeight > 0 || arm.DesiredWeight > 0 {
			shares = append(shares, "arm:"+arm.Arm+"="+movement(arm.StackSummary, "->"))
		}
	}
	return cmp.Or(strings.Join(shares, ","), "<none>")
}

func note(summary view.Summary) string {
	if summary.Release == nil {
		return ""
	}
	return summary.Release.Note()
}

// movement returns the actual weight and, if it differs, the desired one.
func movement(s view.StackSummary, arrow string) string {
	if s.ActualWeight == s.DesiredWeight {
		return percent(s.ActualWeight)
	}
	return percent(s.ActualWeight) + arrow + percent(s.DesiredWeight)
}

func percent(weight v1.Weight) string { return traffic.FromPercent(weight).String() + "%" }

func table(rows [][]string, padding int) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, padding, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // A strings.Builder does not fail.
	return text.String()
}
