package display

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const barWidth = 20

// Tree returns a StackSet with a branch for each Stack and arm, and under each what it waits for.
func Tree(summary view.Summary, p Palette) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s\n", summary.Name, p.state(summary.State))
	branches := slices.Clone(summary.Stacks)
	for _, arm := range summary.Arms {
		arm.Name = "arm " + arm.Arm
		branches = append(branches, arm.StackSummary)
	}
	trunk := "│  "
	if len(branches) == 0 {
		trunk = "   "
	}
	explain(&text, trunk, summary.Health, p)

	var nameWidth, weightWidth, countWidth int
	for _, s := range branches {
		nameWidth = max(nameWidth, utf8.RuneCountInString(s.Name))
		weightWidth = max(weightWidth, utf8.RuneCountInString(movement(s, " → ")))
		countWidth = max(countWidth, len(replicas(s)))
	}
	for i, s := range branches {
		branch, indent := "├─ ", "│    "
		if i == len(branches)-1 {
			branch, indent = "└─ ", "     "
		}
		fmt.Fprintf(&text, "%s%-*s  %s  %-*s  %*s  %s\n",
			branch, nameWidth, s.Name, bar(s, p), weightWidth, movement(s, " → "), countWidth, replicas(s), p.state(s.State))
		if s.PodShare != nil {
			fmt.Fprintf(&text, "%sby the numbers of pods, its true share is %v%%\n", indent, *s.PodShare)
		}
		explain(&text, indent, s.Health, p)
		unitTable(&text, indent, s, p)
	}
	if summary.PodsUnread != "" {
		fmt.Fprintf(&text, "\nThe members of groups are not shown: %s\n", summary.PodsUnread)
	}
	if summary.Release != nil {
		text.WriteString("\n" + steps(summary.Release, p))
		for i := range summary.Release.Runs {
			text.WriteString("\n" + run(&summary.Release.Runs[i], p))
		}
	}
	if summary.Inferred {
		fmt.Fprintf(&text,
			"\nThe status has no conditions, as with older CRDs, so this is inferred from pod counts and weights.\n"+
				"Other problems show in: kubectl get events --namespace %s --field-selector type=Warning\n", summary.Namespace)
	}
	return text.String()
}

func explain(text *strings.Builder, indent string, health view.Health, p Palette) {
	if health.Message != "" {
		fmt.Fprintf(text, "%s%s\n", indent, health.Message)
	}
	if health.Warning != "" {
		fmt.Fprintf(text, "%s%s %s\n", indent, p.paint(yellow, "warning:"), health.Warning)
	}
}

func replicas(s view.StackSummary) string {
	return fmt.Sprintf("%d/%d %s", s.ReadyReplicas, s.DesiredReplicas, s.Unit)
}

// bar draws the actual weight solid, and what the Stack is still to gain shaded.
func bar(s view.StackSummary, p Palette) string {
	actual := cells(s.ActualWeight)
	coming := max(0, cells(s.DesiredWeight)-actual)
	return p.paint(green, strings.Repeat("█", actual)) + p.paint(yellow, strings.Repeat("░", coming)) +
		p.paint(faint, strings.Repeat("·", barWidth-actual-coming))
}

// cells keeps the empty bar for no traffic and the full bar for all of it.
func cells(weight v1.Weight) int {
	switch {
	case weight <= 0:
		return 0
	case weight >= 100:
		return barWidth
	}
	return min(max(int(math.Round(float64(weight)*barWidth/100)), 1), barWidth-1)
}
