package display

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// shownMeasurements is how many of a metric's measurements fit on its line.
const shownMeasurements = 5

// run returns a run with a line for each arm and each metric.
func run(r *view.RunSummary, p Palette) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Run  %s  %s", p.verdict(r.Phase, string(r.Phase)), r.Experiment)
	if r.Background {
		text.WriteString(", beside all steps")
	}
	if r.Overridden {
		text.WriteString(", overridden by approve")
	}
	text.WriteString("\n")
	if r.Message != "" && !repeatsAMetric(r) {
		fmt.Fprintf(&text, "  %s\n", r.Message)
	}
	if r.Unread != "" {
		fmt.Fprintf(&text, "  its metrics are not shown, as %s\n", r.Unread)
	}
	for _, arm := range r.Arms {
		fmt.Fprintf(&text, "  arm %s: %s\n", arm.Name, arm.Stack)
	}
	var nameWidth, phaseWidth int
	for i := range r.Metrics {
		nameWidth = max(nameWidth, utf8.RuneCountInString(metricName(&r.Metrics[i])))
		phaseWidth = max(phaseWidth, utf8.RuneCountInString(string(r.Metrics[i].Phase)))
	}
	for i := range r.Metrics {
		metric := &r.Metrics[i]
		fmt.Fprintf(&text, "  %-*s  %s", nameWidth, metricName(metric), p.verdict(metric.Phase, string(metric.Phase)))
		gap := strings.Repeat(" ", phaseWidth-utf8.RuneCountInString(string(metric.Phase)))
		for _, m := range metric.Measurements[max(0, len(metric.Measurements)-shownMeasurements):] {
			text.WriteString(gap + "  " + p.verdict(m.Verdict, measurement(m)))
			gap = ""
		}
		text.WriteString("\n")
		if message := metricMessage(metric); message != "" {
			fmt.Fprintf(&text, "    %s\n", message)
		}
	}
	return text.String()
}

// repeatsAMetric reports whether a run's message only quotes that of the metric that ended it.
func repeatsAMetric(r *view.RunSummary) bool {
	return slices.ContainsFunc(r.Metrics, func(metric view.MetricSummary) bool {
		return metric.Phase == r.Phase && metric.Message != "" && strings.HasSuffix(r.Message, metric.Message)
	})
}

func metricName(metric *view.MetricSummary) string {
	if metric.DryRun {
		return metric.Template + "/" + metric.Name + " (dry run)"
	}
	return metric.Template + "/" + metric.Name
}

// metricMessage falls back on the last measurement, which knows of an error that has tripped no limit yet.
func metricMessage(metric *view.MetricSummary) string {
	if metric.Message == "" && len(metric.Measurements) > 0 {
		return metric.Measurements[len(metric.Measurements)-1].Message
	}
	return metric.Message
}

func measurement(m v1.Measurement) string {
	mark, known := map[v1.Verdict]string{
		v1.VerdictSuccessful: "✓", v1.VerdictFailed: "✗", v1.VerdictInconclusive: "?", v1.VerdictError: "!",
	}[m.Verdict]
	if !known {
		mark = "·"
	}
	return strings.TrimSpace(mark + " " + shortened(m.Value))
}

// shortened rounds a long fraction to four significant digits.
func shortened(value string) string {
	number, err := strconv.ParseFloat(value, 64)
	short := strconv.FormatFloat(number, 'g', 4, 64)
	if err == nil && strings.Contains(value, ".") && len(short) < len(value) {
		return short
	}
	return value
}

func (p Palette) verdict(verdict v1.Verdict, text string) string {
	switch verdict {
	case v1.VerdictSuccessful:
		return p.paint(green, text)
	case v1.VerdictFailed, v1.VerdictError:
		return p.paint(red, text)
	case v1.VerdictCancelled, v1.VerdictNoData:
		return p.paint(faint, text)
	default:
		return p.paint(yellow, text)
	}
}

// ArmsNote says where the traffic is that the table of weights lacks. It is empty if no arm has any.
func ArmsNote(summary view.Summary) string {
	var split []string
	for _, arm := range summary.Arms {
		if arm.ActualWeight > 0 {
			split = append(split, arm.Arm+"="+percent(arm.ActualWeight))
		}
	}
	if split == nil {
		return ""
	}
	return "the arms of an experiment have the rest of the actual traffic: " + strings.Join(split, ", ")
}
