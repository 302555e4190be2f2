package scenarios

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// readFile returns a file of the repository.
func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(shared.Path(name))
	require.NoError(t, err)
	return string(text)
}

// blockOf returns the YAML in a page of the manual that begins with a line.
func blockOf(t *testing.T, page, firstLine string) string {
	t.Helper()
	_, rest, found := strings.Cut(readFile(t, "docs/"+page), "```yaml\n"+firstLine)
	require.True(t, found, "%s has no YAML that begins with %s", page, firstLine)
	block, _, _ := strings.Cut(rest, "```")
	return firstLine + block
}

// kustomize builds an overlay that lies next to a checkout named stackshift.
func kustomize(t *testing.T, kustomization string, beside ...string) []*unstructured.Unstructured {
	t.Helper()
	dir := t.TempDir()
	overlay := filepath.Join(dir, "overlay")
	require.NoError(t, os.Mkdir(overlay, 0o700))
	require.NoError(t, os.Symlink(shared.Path("."), filepath.Join(dir, "stackshift")))
	require.NoError(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(kustomization), 0o600))
	for _, path := range beside {
		require.NoError(t, os.WriteFile(filepath.Join(overlay, filepath.Base(path)), []byte(readFile(t, path)), 0o600))
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), overlay)
	require.NoError(t, err)
	text, err := built.AsYaml()
	require.NoError(t, err)
	objects, err := manifest.Parse(text)
	require.NoError(t, err)
	return objects
}

// components returns the paths of all components, as an overlay gives them.
func components(t *testing.T) (paths []string) {
	t.Helper()
	entries, err := os.ReadDir(shared.Path("docs/install/components"))
	require.NoError(t, err)
	for _, entry := range entries {
		paths = append(paths, "../stackshift/docs/install/components/"+entry.Name())
	}
	return paths
}

// outputOf runs a command and returns its standard output. An error has all that it printed.
func outputOf(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &complaints)
	}
	return string(out), nil
}

// runIn runs a command that must succeed. It may compile, so only the test's timeout bounds it.
func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := outputOf(cmd)
	require.NoError(t, err)
	return strings.TrimSpace(out)
}
