package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

func TestDisplay(t *testing.T) {
	counts := load.Counts{Served: map[string]int{"v1": 75, "v2": 24}, Failures: map[string]int{"status 502": 1}}
	twoFrames := func(live bool) string {
		var out strings.Builder
		screen := &display{out: &out, live: live}
		screen.draw(frame{wanted: split{80, 20}, recent: counts, total: counts}, false)
		screen.draw(frame{wanted: split{80, 20}, recent: counts, total: counts}, true)
		return out.String()
	}

	assert.Equal(t, "  v1 wanted  80% served  75% |  v2 wanted  20% served  24% |  100 requests, 1 failed\n", twoFrames(false))

	bars := "  v1  wanted ████████████████░░░░  80%   served ███████████████░░░░░  75%\x1b[K\n" +
		"  v2  wanted ████░░░░░░░░░░░░░░░░  20%   served █████░░░░░░░░░░░░░░░  24%\x1b[K\n" +
		"  100 requests, 1 failed\x1b[K\n"
	assert.Equal(t, bars+"\x1b[3A"+bars, twoFrames(true))
}
