package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/manual"
)

// chance matches what differs from run to run: times, measurements and counts of requests.
var chance = regexp.MustCompile(`(?m)^ *\d+s |error rate .*$|^\d+ requests|failed \d+`)

func TestDemoPrintsWhatTheTutorialShows(t *testing.T) {
	tutorial, err := os.ReadFile("../../../docs/getting-started.md")
	require.NoError(t, err)
	shown := manual.Blocks(string(tutorial), "text")
	require.Len(t, shown, 1)

	demo := exec.CommandContext(t.Context(), "make", "--no-print-directory", "-C", "../../..", "demo")
	printed, err := demo.CombinedOutput()
	require.NoError(t, err, string(printed))

	got, want := chance.ReplaceAllString(string(printed), "…"), chance.ReplaceAllString(shown[0], "…")
	assert.True(t, strings.HasSuffix(got, want), "the tutorial shows\n%s\nbut the demo printed\n%s", shown[0], printed)
}
