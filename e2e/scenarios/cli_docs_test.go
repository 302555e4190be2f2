package scenarios

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCLIManual(t *testing.T) {
	a := newScenario(t).deploy("my-app")
	u := a.newCLIUser("watch")
	a.ship("v2")
	a.update(version("v3"), podFault(nodes.NeverStart))
	a.awaitStack("v3", zv1.ConditionReconciling)

	page, err := os.ReadFile(a.cluster.Path("docs/cli.md"))
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```console\n\\$ (.*?)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)
	require.Len(t, examples, strings.Count(string(page), "```")/2, "every block is an example")

	times := regexp.MustCompile(`(?m)"\d{4}-\d\d-\d\dT[\d:]+Z"|   (\d+[ms])+$`)
	for _, example := range examples {
		a.awaitPasses(3)
		r := u.shell(example[1])
		require.Zero(t, r.finish(), "%s:\n%s", example[1], r.text())
		got := strings.ReplaceAll(r.text(), a.namespace, "shop")
		require.Equal(t, times.ReplaceAllString(example[2], "TIME"), times.ReplaceAllString(got, "TIME"), example[1])
	}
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
