package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

const (
	barWidth       = 20
	framesPerPlain = int(time.Second / frameInterval)
)

// frame is the traffic at one moment.
type frame struct {
	wanted        split
	recent, total load.Counts
}

// display redraws bars in place if it is live, and else prints a line a second.
type display struct {
	out    io.Writer
	live   bool
	frames int // Drawn since begin.
}

func (d *display) begin(title string) {
	d.frames = 0
	fmt.Fprintf(d.out, "\n%s\n", title)
}

func (d *display) draw(f frame, last bool) {
	d.frames++
	switch {
	case d.live:
		d.drawBars(f)
	case last || d.frames%framesPerPlain == 0:
		d.printLine(f)
	}
}

func (d *display) drawBars(f frame) {
	const cursorUp, clearRest = "\x1b[%dA", "\x1b[K"
	var screen strings.Builder
	if d.frames > 1 {
		fmt.Fprintf(&screen, cursorUp, len(versions)+1)
	}
	for i, version := range versions {
		fmt.Fprintf(&screen, "  %s  wanted %s   served %s%s\n", version, bar(float64(f.wanted[i])), bar(f.recent.Percent(version)), clearRest)
	}
	fmt.Fprintf(&screen, "  %d requests, %d failed%s\n", f.total.Total(), f.total.Failed(), clearRest)
	fmt.Fprint(d.out, screen.String())
}

func (d *display) printLine(f frame) {
	for i, version := range versions {
		fmt.Fprintf(d.out, "  %s wanted %3.0f%% served %3.0f%% |", version, f.wanted[i], f.recent.Percent(version))
	}
	fmt.Fprintf(d.out, "  %d requests, %d failed\n", f.total.Total(), f.total.Failed())
}

func bar(percent float64) string {
	full := int(math.Round(percent * barWidth / 100))
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", full), strings.Repeat("░", barWidth-full), percent)
}
