package scenarios

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

func TestDistArchiveRunsARelease(t *testing.T) {
	t.Parallel()
	const stamp = "v1.2.3"
	dist := t.TempDir()
	runIn(t, shared.Path("."), "make", "dist", "DIST="+dist, "VERSION="+stamp,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)

	name := fmt.Sprintf("stackshift_%s_%s_%s", stamp, runtime.GOOS, runtime.GOARCH)
	archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%x  %s.tar.gz", sha256.Sum256(archive), name),
		runIn(t, dist, "cat", "stackshift_"+stamp+"_checksums.txt"))
	runIn(t, dist, "tar", "-xzf", name+".tar.gz")
	unpacked := filepath.Join(dist, name)
	runIn(t, unpacked, "cmp", "LICENSE", shared.Path("LICENSE"))
	runIn(t, unpacked, "diff", "-r", "-x", "Chart.yaml", "install", shared.Path("docs/install"))

	runsARelease(t, unpacked, stamp)

	t.Run("its chart names its image", func(t *testing.T) {
		h := newHelm(t, shared, "stackshift")
		h.chart = filepath.Join(unpacked, "install/chart")
		assert.Equal(t, "registry.example.org/stackset-controller:"+stamp, podOf(t, h.render()).Containers[0].Image)
		assert.Contains(t, h.run("show", "chart", h.chart), "\nversion: 1.2.3\n")
	})
}

// The clone has what is committed, so this also finds a file that was never added.
func TestDistFromACloneRunsARelease(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(shared.Path(".git")); err != nil {
		t.Skipf("There is nothing to clone: %v", err)
	}
	dir := t.TempDir()
	clone, built := filepath.Join(dir, "clone"), filepath.Join(dir, "bin")
	runIn(t, dir, "git", "clone", "--depth=1", "file://"+shared.Path("."), clone)
	stamp := runIn(t, clone, "git", "describe", "--tags", "--always")
	runIn(t, clone, "env", "-u", "VERSION", "-u", "MAKEFLAGS", "make", "build")
	require.NoError(t, os.Rename(filepath.Join(clone, ".build"), built))
	require.NoError(t, os.RemoveAll(clone))

	runsARelease(t, built, stamp)
}

func TestDistRefusesBadInputBeforeItBuilds(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"VERSION=v1/2":    "VERSION is 'v1/2'",
		"PLATFORMS=linux": "PLATFORMS has 'linux'",
		"PLATFORMS=":      "at least one platform",
	} {
		_, err := outputOf(exec.CommandContext(patiently(t), "make", "-C", shared.Path("."), "dist", "DIST="+t.TempDir(),
			setting))
		assert.ErrorContains(t, err, want)
	}
}

// runsARelease uses only the three commands in dir, and none has the checkout as its working directory.
func runsARelease(t *testing.T, dir, stamp string) {
	t.Helper()
	s := newNamespace(t, shared)
	launcher := filepath.Join(dir, "launch")
	require.NoError(t,
		os.WriteFile(launcher, []byte("#!/bin/sh\ncd \"${0%/*}\" && exec ./stackset-controller \"$@\"\n"), 0o700))
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Binary: launcher}))
	u := s.newCLIUser("watch", "patch")
	for _, tool := range []string{"kubectl-stackset", "traffic"} {
		require.NoError(t, os.Rename(filepath.Join(dir, tool), filepath.Join(u.home, tool)))
	}

	a := s.deployReleased(`steps: [{weight: 25, approve: true}]`)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	u.expect("traffic app", 0, "app-v2", "25.0%")
	u.expect("kubectl stackset approve app", 0)
	a.awaitStable("v2")
	a.assertAnswers("v2", nil)

	s.awaitLog("version=" + stamp)
	u.expect("kubectl stackset version", 0, stamp)
}
