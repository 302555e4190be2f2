package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/image"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

var realNodeGreeting = regexp.MustCompile(`(?s)Kubeconfig +(\S+)\s+Router +(\S+).*kubectl apply -f (\S+)\n`)

func TestRealNodeWorksFromTheHostAndLeavesNothing(t *testing.T) {
	for _, program := range []string{"make", "kubectl", "curl"} {
		_, err := exec.LookPath(program)
		binaries.SkipFor(t, err)
	}
	binaries.SkipFor(t, sandbox.CheckRealNode(t.Context()))
	group, err := process.NewGroup()
	require.NoError(t, err)
	kill := sync.OnceValue(group.Close)
	t.Cleanup(func() { assert.NoError(t, kill()) })
	running, err := group.Start(process.Command{
		Path: "make",
		Args: []string{"-C", repository, "sandbox", "ARGS=--real-node --image=" + archiveOfApp(t, "own:v1")},
		Env:  os.Environ(),
		Log:  filepath.Join(group.Dir(), "sandbox.log"),
	})
	require.NoError(t, err)
	var printed []string
	require.NoError(t, running.Await(t.Context(), func(context.Context) error {
		printed = realNodeGreeting.FindStringSubmatch(running.Log())
		if printed == nil {
			return errors.New("the sandbox has not printed its addresses")
		}
		return nil
	}))
	kubeconfig, router, example := printed[1], printed[2], printed[3]
	term := terminal{setup: "export KUBECONFIG=" + kubeconfig + "\n" + pinKubectl}

	for _, step := range []struct{ command, want string }{
		{"kubectl apply -f " + example, "my-app"},
		{"kubectl wait --for=condition=Ready stackset/my-app", "condition met"},
		{"curl -sf -H 'Host: my-app.example.org' " + router, "v1"},
		{`kubectl run own --image=own:v1 --restart=Never --override-type=strategic ` +
			`--overrides='{"spec": {"containers": [{"name": "own", "args": ["http://my-app-v1:8080", "v2"]}]}}'`, "created"},
		{"kubectl logs own", `version "v1", not "v2"`},
	} {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			output, err := term.run(t, step.command)
			require.NoError(c, err, "%s\n%s", step.command, output)
			require.Contains(c, output, step.want, step.command)
		}, patience, 300*time.Millisecond)
	}

	require.NoError(t, kill())
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoFileExists(c, kubeconfig) }, patience, time.Second)
	_, err = term.run(t, "curl -s "+router)
	assert.Error(t, err, "the router's port is still open")
}

// archiveOfApp returns the path of an archive with the real node's application, under another name.
func archiveOfApp(t *testing.T, name string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "app")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../sandbox/realnode/app")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	built, err := image.FromBinary(name, binary)
	require.NoError(t, err)
	archive := binary + ".tar"
	require.NoError(t, built.WriteArchive(archive))
	return archive
}
