package compat

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = "../.."

var recording = RecordingFlags()

// forgeries turn each file of a release into one that this checkout does not live up to.
// Each replaces the first occurrence of a text, and must be reported with another.
var forgeries = map[string][]struct{ old, forged, report string }{
	"kinds.txt": {{"stacks.zalando.org scope Namespaced", "stacks.zalando.org scope Cluster", "scope Cluster"}},
	"fields.txt": {
		{".spec.trafficPrecision {", ".spec.precision {", "StackSet/v1.spec.precision is gone"},
		{`"Floor",`, `"Floor","Ceiling",`, "autoscaling: enum was"},
	},
	"commands.txt": {
		{"controller --interval takes a value, default 10s", "controller --interval takes a value, default 9s", "9s"},
		{"--enable-group-support default off", "--enable-group-support default true", "default true"},
		{"kubectl-stackset abort exists", "kubectl-stackset cancel exists", "cancel"},
		{"list --selector is also -l", "list --selector is also -L", "-L"},
		{"traffic --namespace takes", "traffic --project takes", "--project"},
	},
	"names.txt": {
		{"key zalando.org/forward-backend", "key zalando.org/backward-backend", "backward-backend"},
		{"reason PodsNotReady", "reason PodsUnready", "PodsUnready"},
		{"event ReleaseStarted", "event ReleaseBegun", "ReleaseBegun"},
		{"event FailedManageHPA", "event FailedManageAutoscaling", "FailedManageAutoscaling"},
	},
	"pkg.txtar": {
		{"func (v Verdict) Final() bool", "func (v Verdict) Last() bool", "Verdict.Last: removed"},
		{`Reason = "ScaledDown"`, `Reason = "Idle"`, "ReasonScaledDown: value changed"},
		{"func NewForConfigOrDie(c *rest.Config)", "func NewForConfigOrDie(c rest.Config)", "NewForConfigOrDie: changed"},
	},
}

// TestSurface checks that this checkout offers all that each release did. With -record it stores a release's surface.
func TestSurface(t *testing.T) {
	if recording.Name != "" {
		recordSurface(t)
		return
	}
	today := buildCommands(t)
	releases, err := Releases(checkout)
	require.NoError(t, err)

	for _, part := range Parts() {
		for _, release := range releases {
			t.Run(part.File+" of "+release.Name(), func(t *testing.T) {
				released, err := release.Read(part.File)
				require.NoError(t, err)
				breaks, err := part.Breaks(released, today)
				require.NoError(t, err)
				assert.Empty(t, strings.Join(breaks, "\n"))
			})
		}
		t.Run(part.File+" can fail", func(t *testing.T) { assertForgeriesAreReported(t, part, today) })
	}
}

func assertForgeriesAreReported(t *testing.T, part Part, today Build) {
	t.Helper()
	lines, err := Release(filepath.Join(releasesDir(checkout), "086ed14")).Read(part.File)
	require.NoError(t, err)
	text := strings.Join(lines, "\n")
	require.NotEmpty(t, forgeries[part.File])
	for _, forgery := range forgeries[part.File] {
		require.True(t, strings.Contains(text, forgery.old), "%s lacks %q", part.File, forgery.old)
		text = strings.Replace(text, forgery.old, forgery.forged, 1)
	}

	breaks, err := part.Breaks(strings.Split(text, "\n"), today)

	require.NoError(t, err)
	for _, forgery := range forgeries[part.File] {
		assert.Contains(t, strings.Join(breaks, "\n"), forgery.report)
	}
}

func recordSurface(t *testing.T) {
	t.Helper()
	for _, part := range Parts() {
		lines, err := part.List(recording.Build)
		require.NoError(t, err, part.File)
		require.NoError(t, recording.Into(checkout).Write(part.File, lines))
	}
}

func buildCommands(t *testing.T) Build {
	t.Helper()
	build := Build{Checkout: checkout, Binaries: t.TempDir()}
	out, err := exec.CommandContext(t.Context(), "go", "build", "-C", checkout, "-o", build.Binaries, "./cmd/...").
		CombinedOutput()
	require.NoError(t, err, "%s", out)
	return build
}
