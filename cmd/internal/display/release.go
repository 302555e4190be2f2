package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
)

// steps returns a release with a line for each step, and under the current one what it waits for.
func steps(release *view.ReleaseSummary, p Palette) string {
	var text strings.Builder
	fmt.Fprintf(
		&text, "Release  %s  attempt %d, stable %s", release.Phase, release.Attempt, cmp.Or(release.Stable, "none"),
	)
	if release.Candidate != "" && release.Candidate != release.Stable {
		fmt.Fprintf(&text, ", candidate %s", release.Candidate)
	}
	text.WriteString("\n")
	var waiting string
	if release.WaitingFor != "" {
		waiting = "waiting for " + release.WaitingFor + "\n"
	}
	width := len(fmt.Sprint(len(release.Steps)))
	for i, step := range release.Steps {
		fmt.Fprintf(&text, "  %s %*d  %s\n", p.mark(step.State), width, i+1, step.Description)
		if step.State == view.StepCurrent && waiting != "" {
			text.WriteString(strings.Repeat(" ", width+6) + waiting)
			waiting = ""
		}
	}
	if waiting != "" {
		text.WriteString("  " + waiting)
	}
	if release.Sticky != nil {
		fmt.Fprintf(&text, "  %s\n", release.Sticky)
	}
	if release.Losses != nil {
		fmt.Fprintf(&text, "  %s\n", release.Losses)
	}
	return text.String()
}

func (p Palette) mark(state view.StepState) string {
	switch state {
	case view.StepPassed:
		return p.paint(green, "✓")
	case view.StepCurrent:
		return p.paint(yellow, "▸")
	case view.StepAborted:
		return p.paint(red, "✗")
	default:
		return p.paint(faint, "·")
	}
}

// History returns a table with a row for each Stack that took part in a release.
func History(entries []view.HistoryEntry) string {
	rows := [][]string{{"ATTEMPT", "VERSION", "OUTCOME", "STARTED", "FINISHED", "EXISTS", "MESSAGE"}}
	for _, entry := range entries {
		exists := "yes"
		if entry.Deleted {
			exists = "no"
		}
		message := entry.Message
		if entry.Note != "" {
			message = strings.TrimPrefix(message+"; it "+entry.Note, "; ")
		}
		rows = append(rows, []string{
			fmt.Sprint(entry.Attempt), entry.Version, string(entry.Outcome), moment(entry.StartedAt),
			moment(entry.FinishedAt), exists, cmp.Or(message, blank),
		})
	}
	return table(rows, 3)
}

func moment(at *metav1.Time) string {
	if at == nil {
		return blank
	}
	return at.UTC().Format(time.RFC3339)
}

// Handbacks returns a line for each release, and a table of what else stands in the way.
func Handbacks(handbacks []steer.Handback, withNamespace bool) string {
	var text strings.Builder
	rows := [][]string{{"STACKSET", "FIELD", "REMEDY"}}
	for _, h := range handbacks {
		name := h.Name
		if withNamespace {
			name = h.Namespace + "/" + name
		}
		if h.Release != steer.NoRelease {
			fmt.Fprintf(&text, "%s: %s\n", name, ending(&h))
		}
		for _, obstacle := range h.Obstacles {
			field := obstacle.Field
			if obstacle.Stack != "" {
				field += " of Stack " + obstacle.Stack
			}
			rows = append(rows, []string{name, field, obstacle.Remedy})
		}
	}
	if text.Len() == 0 {
		text.WriteString("There is no release to end.\n")
	}
	if len(rows) == 1 {
		return text.String() + "No other field stands in the way of stackset-controller.\n"
	}
	return text.String() + "stackset-controller could not run these as they are:\n" + table(rows, 3)
}

func ending(h *steer.Handback) string {
	text := map[steer.ReleaseState]string{
		steer.ReleasePresent: "the release is still to be ended",
		steer.ReleaseEnding:  "spec.release is removed, but the controller has not confirmed it",
		steer.ReleaseEnded:   "the release is ended",
		steer.ReleaseKept:    "the release is left as it is, as spec.workloadRef needs it",
	}[h.Release]
	var split []string
	for _, entry := range h.Traffic {
		split = append(split, entry.StackName+"="+percent(entry.Weight))
	}
	if split != nil {
		text += ", at " + strings.Join(split, ", ")
	}
	if h.Rounded {
		text += ", which the controller rounds to spec.trafficPrecision"
	}
	return text
}
