package scenarios

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// manualPart is the heading of a section of docs/reference/cli.md that has an application of its own, or stands for all others.
type manualPart string

const (
	manualOnReleases manualPart = "Releases"
	manualOnAnalysis manualPart = "Analysis"
	manualOnGroups   manualPart = "Groups"
	restOfManual     manualPart = ""
)

// runManual runs the examples of a part of docs/reference/cli.md in order.
func (u *cliUser) runManual(part manualPart, settle func()) {
	u.t.Helper()
	page, err := os.ReadFile(u.cluster.Path("docs/reference/cli.md"))
	require.NoError(u.t, err)
	parts := map[manualPart]string{}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		if heading, _, _ := strings.Cut(section, "\n"); slices.Contains([]manualPart{manualOnReleases, manualOnAnalysis, manualOnGroups}, manualPart(heading)) {
			parts[manualPart(heading)] = section
		} else {
			parts[restOfManual] += section
		}
	}
	text := parts[part]
	blocks := regexp.MustCompile("(?s)```console\n\\$ (.*?)```").FindAllStringSubmatch(text, -1)
	require.NotEmpty(u.t, blocks)
	require.Len(u.t, blocks, strings.Count(text, "```")/2, "every block is an example")

	times := regexp.MustCompile(`(?m)\d{4}-\d\d-\d\dT[\d:]+Z|   (\d+[ms])+$`)
	for _, block := range blocks {
		for _, example := range regexp.MustCompile(`(?m)^\$ `).Split(block[1], -1) {
			line, want, _ := strings.Cut(example, "\n")
			settle()
			r := u.shell(line)
			require.Zero(u.t, r.finish(), "%s:\n%s", line, r.text())
			got := strings.ReplaceAll(r.text(), u.namespace, "shop")
			require.Equal(u.t, times.ReplaceAllString(want, "TIME"), times.ReplaceAllString(got, "TIME"), line)
		}
	}
}

func TestCLIManual(t *testing.T) {
	a := newScenario(t).deploy("my-app")
	u := a.newCLIUser("watch")
	a.ship("v2")
	a.update(version("v3"), podFault(nodes.NeverStart))
	a.awaitStack("v3", zv1.ConditionReconciling)

	u.runManual(restOfManual, func() { a.awaitPasses(3) })
	a.awaitWeights(weights{"v1": 67, "v2": 33})

	// The manual has made the link.
	for line, want := range map[string]string{
		"status m":                "my-app\n:4\n",
		"traffic my-app ''":       "v1\nv2\nv3\n:4\n",
		"traffic my-app my-":      "my-app-v1\nmy-app-v2\nmy-app-v3\n:4\n",
		"traffic my-app v1=50 ''": "v2=\nv3=\n:6\n",
		"traffic my-app v1 ''":    ":4\n",
		"list --context ''":       "sandbox\n:4\n",
	} {
		assert.Equal(t, want, u.expect("kubectl_complete-stackset "+line+" 2>/dev/null", 0), line)
	}

	t.Run("through kubectl", func(t *testing.T) {
		if _, err := exec.LookPath("kubectl"); err != nil {
			t.Skip("kubectl is not on PATH")
		}
		for line, want := range map[string]string{"kubectl stackset status my-app": "└─ my-app-v3", "kubectl __complete stackset status m": "my-app\n"} {
			out, err := u.command(line).CombinedOutput()
			assert.NoError(t, err)
			assert.Contains(t, string(out), want)
		}
	})
}
