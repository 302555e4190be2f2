package scenarios

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/manual"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// manualPart is the heading of a section of docs/reference/cli.md that has an application of its own,
// or stands for all other sections.
type manualPart string

const (
	manualOnReleases manualPart = "Releases"
	manualOnAnalysis manualPart = "Analysis"
	manualOnGroups   manualPart = "Groups"
	restOfManual     manualPart = ""
)

// text returns the sections of the page that belong to the part.
func (p manualPart) text(page string) string {
	ownParts := []manualPart{manualOnReleases, manualOnAnalysis, manualOnGroups}
	var text strings.Builder
	for section := range strings.SplitSeq(page, "\n## ") {
		heading, _, _ := strings.Cut(section, "\n")
		part := manualPart(heading)
		if !slices.Contains(ownParts, part) {
			part = restOfManual
		}
		if part == p {
			text.WriteString(section)
		}
	}
	return text.String()
}

// runManual runs the examples of a part of docs/reference/cli.md in order.
func (u *cliUser) runManual(part manualPart, settle func()) {
	u.t.Helper()
	text := part.text(readFile(u.t, "docs/reference/cli.md"))
	require.True(u.t, manual.HasOnlyExamples(text), "every block is an example")

	times := regexp.MustCompile(`(?m)\d{4}-\d\d-\d\dT[\d:]+Z|   (\d+[ms])+$`)
	for _, example := range manual.Examples(text) {
		settle()
		r := u.shell(example.Command)
		require.Zero(u.t, r.finish(), "%s:\n%s", example.Command, r.text())
		want := times.ReplaceAllString(example.Output, "TIME")
		got := times.ReplaceAllString(strings.ReplaceAll(r.text(), u.namespace, "shop"), "TIME")
		require.Equal(u.t, want, got, example.Command)
	}
}

// awaitStatuses waits until the daemon has reported on the present spec, in the
// StackSet and then in its Stacks. Passes alone are counted even while its cache or a write is held up.
func (a *app) awaitStatuses() {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		assert.Equal(t, set.Generation, set.Status.ObservedGeneration)
	})
	a.awaitLastWrite()
}

func TestCLIManual(t *testing.T) {
	a := newScenario(t).deploy("my-app")
	u := a.newCLIUser("watch", "patch")
	a.ship("v2")
	a.update(version("v3"), podFault(nodes.NeverStart))
	a.awaitStack("v3", zv1.ConditionPodTrouble)

	u.runManual(restOfManual, a.awaitStatuses)
	a.awaitWeights(weights{"v1": 67, "v2": 33})

	// The manual has made the link.
	for line, want := range map[string]string{
		"status m":                "my-app\n:4\n",
		"traffic my-app ''":       "v1\nv2\nv3\n:4\n",
		"traffic my-app my-":      "my-app-v1\nmy-app-v2\nmy-app-v3\n:4\n",
		"traffic my-app v1=50 ''": "v2=\nv3=\n:6\n",
		"traffic my-app v1 ''":    ":4\n",
		"restart my-app v2 ''":    "v1\nv3\n:4\n",
		"list --context ''":       "sandbox\n:4\n",
	} {
		assert.Equal(t, want, u.expect("kubectl_complete-stackset "+line+" 2>/dev/null", 0), line)
	}

	t.Run("through kubectl", func(t *testing.T) {
		if _, err := exec.LookPath("kubectl"); err != nil {
			t.Skip("kubectl is not on PATH")
		}
		for line, want := range map[string]string{
			"kubectl stackset status my-app":       "└─ my-app-v3",
			"kubectl __complete stackset status m": "my-app\n",
		} {
			out, err := u.command(line).CombinedOutput()
			assert.NoError(t, err)
			assert.Contains(t, string(out), want)
		}
	})
}
