package forecast

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// page is text in the making. All its lines go through line,
// so that nothing from a file or the cluster can steer a terminal.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(plain(fmt.Sprintf(format, args...)) + "\n")
}

// plain is change.Plain without its limit on length.
// The report's fields pass through it too, as JSON leaves some controls unescaped.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Text returns the report for people. The fields of new objects are shown only if it is to be full.
func (r *Report) Text(full bool) string {
	var p page
	for i := range r.Items {
		p.item(&r.Items[i], full)
	}
	for _, skipped := range r.PassedOver {
		p.line("passed over: %s (%s:%d), as %s", skipped.Ref, skipped.File, skipped.Line, skipped.Reason)
	}
	for _, note := range r.Notes {
		p.line("note: %s", note)
	}
	for _, problem := range r.Problems {
		if problem.File == "" {
			p.line("%s", problem.Message)
		} else {
			p.line("%v", new(document.Error(problem)))
		}
	}
	if r.Valid {
		counts := r.countActions()
		p.line("%d to create, %d to change, %d to delete, before any pod starts or any time passes",
			counts[Create], counts[Update]+counts[Replace], counts[Delete])
	}
	return p.String()
}

// countActions counts the manifests' own objects together with those that the controller writes.
func (r *Report) countActions() map[Action]int {
	counts := map[Action]int{}
	for i := range r.Items {
		counts[r.Items[i].Action]++
		for _, c := range r.Items[i].Changes {
			counts[c.Action]++
		}
	}
	return counts
}

func (p *page) item(item *Item, full bool) {
	p.line("%s %s (%s:%d)", item.Action, item.Ref, item.File, item.Line)
	p.diff(&item.Change, "    ", full)
	for _, c := range item.Changes {
		p.line("  %s %s %s", c.Action, c.Kind, c.Name)
		p.diff(&c, "      ", full)
	}
	for _, shift := range item.Traffic {
		p.line("  traffic %s: %v%% to %v%%", shift.Stack, shift.From, shift.To)
	}
	p.release(item.Release)
	for _, c := range item.Conditions {
		verb := "stays"
		if c.New {
			verb = "becomes"
		}
		p.line("  %s %s %s %s (%s): %s", c.Kind, c.Name, verb, c.Type, c.Reason, c.Message)
	}
	p.line("")
}

func (p *page) diff(c *Change, indent string, full bool) {
	if full || c.Action == Update {
		for _, line := range c.Diff {
			p.line("%s%s", indent, line)
		}
	}
}

func (p *page) release(r *Release) {
	if r == nil {
		return
	}
	progress := "is under way"
	if r.Starts {
		progress = "starts"
	}
	p.line("  release of %s from %s %s: %s at step %d", r.Candidate, r.Stable, progress, r.Phase, r.Step)
	for i, step := range r.Steps {
		p.line("      %d  %s", i+1, step)
	}
	if r.Analysis != nil {
		p.line("      beside the steps: analysis %s", strings.Join(r.Analysis, ", "))
	}
	if h := r.Health; h != nil {
		p.line("      health: no traffic while under %d%% ready, and lossLimit %d", h.MinReadyPercent, h.LossLimit)
	}
}
