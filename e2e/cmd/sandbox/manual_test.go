package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/manual"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

const (
	repository = "../../.."
	// patience bounds one command, or the repetitions of one that only looks.
	patience = 90 * time.Second
	// pinKubectl makes kubectl fail if the kubeconfig is missing, where it would otherwise try a default address.
	// It cannot take the flag ahead of a plugin's name.
	pinKubectl = `kubectl() { command kubectl "$@" --kubeconfig "$KUBECONFIG"; }` + "\n"
)

var (
	// guidesWithScenarios need files and rights of their own, and are run in e2e/scenarios.
	guidesWithScenarios = []string{"import.md", "plan.md"}

	printedAddresses = regexp.MustCompile(`Kubeconfig +(\S+)\s+Router +(\S+)\n`)
	// onlyLooks matches the commands that change nothing. A reader repeats them until the cluster has caught up.
	onlyLooks = regexp.MustCompile(`^(for .*; do )?(curl|kubectl get|kubectl stackset status) `)
	times     = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)
	// hashes matches the end of a revision's name, and any padding after it. The
	// controller's and Kubernetes' hashes both depend on the defaults of the API server.
	hashes = regexp.MustCompile(`-h?[0-9a-f]{7,10}\b *`)
)

// withoutChance returns some output without what may differ from run to run.
func withoutChance(output string) string {
	return hashes.ReplaceAllString(times.ReplaceAllString(output, "TIME"), "-HASH ")
}

func TestTutorialAndGuidesPrintWhatTheyShow(t *testing.T) {
	for _, program := range []string{"make", "kubectl", "curl"} {
		_, err := exec.LookPath(program)
		binaries.SkipFor(t, err)
	}
	tutorial := filepath.Join(repository, "docs/getting-started.md")
	term := openTerminal(t, read(t, tutorial))

	guides, err := filepath.Glob(filepath.Join(repository, "docs/guides/*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, guides)
	require.NotEmpty(t, manual.Examples(read(t, tutorial)))
	for _, page := range append([]string{tutorial}, guides...) {
		examples := manual.Examples(read(t, page))
		if examples == nil || slices.Contains(guidesWithScenarios, filepath.Base(page)) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			defer term.clearCluster(t)
			for _, example := range examples {
				term.check(t, example)
			}
		})
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// terminal is the reader's second terminal, in the root of the repository.
type terminal struct {
	// setup sets the variables that the pages' commands use.
	setup string
}

// openTerminal runs the tutorial's first shell block, which starts the sandbox, and fills what that prints into
// the second.
func openTerminal(t *testing.T, tutorial string) terminal {
	t.Helper()
	blocks := manual.Blocks(tutorial, "sh")
	require.GreaterOrEqual(t, len(blocks), 2)
	start, setup := blocks[0], blocks[1]

	group, err := process.NewGroup()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, group.Close()) })
	sandbox, err := group.Start(process.Command{
		Path: "sh",
		Args: []string{"-ec", "cd " + repository + "\n" + start},
		Env:  os.Environ(),
		Log:  filepath.Join(group.Dir(), "sandbox.log"),
	})
	require.NoError(t, err)

	var printed []string
	require.NoError(t, sandbox.Await(t.Context(), func(context.Context) error {
		printed = printedAddresses.FindStringSubmatch(sandbox.Log())
		if printed == nil {
			return errors.New("the sandbox has not printed its addresses")
		}
		return nil
	}))
	samples := map[string]string{"/tmp/stackshift-1234/kubeconfig": printed[1], "http://127.0.0.1:40000": printed[2]}
	for sample, value := range samples {
		require.Contains(t, setup, sample)
		setup = strings.Replace(setup, sample, value, 1)
	}
	return terminal{setup: setup + pinKubectl}
}

// run returns the stdout and stderr of a command line, joined.
func (term terminal) run(t *testing.T, line string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", term.setup+line)
	cmd.Dir = repository
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (term terminal) check(t *testing.T, example manual.Example) {
	t.Helper()
	printsWhatIsShown := func(c require.TestingT) {
		output, err := term.run(t, example.Command)
		require.NoError(c, err, "%s\n%s", example.Command, output)
		require.Equal(c, withoutChance(example.Output), withoutChance(output), example.Command)
	}
	if !onlyLooks.MatchString(example.Command) {
		printsWhatIsShown(t)
		return
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) { printsWhatIsShown(c) }, patience, 300*time.Millisecond)
}

// clearCluster removes what a page has made, since each page starts from an empty cluster.
func (term terminal) clearCluster(t *testing.T) {
	t.Helper()
	const (
		ours = "kubectl delete stacksets,stackexperiments,stackanalysistemplates --all --cascade=foreground"
		// The garbage collector may still be deleting some of these.
		theTeams = "kubectl delete deployments,clonesets,hpa,ingresses,services --ignore-not-found " +
			"--field-selector=metadata.name!=kubernetes"
	)
	output, err := term.run(t, ours+" && "+theTeams)
	assert.NoError(t, err, output)
}
