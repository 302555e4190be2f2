package userns

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

func TestOnlyNewNamespacesAreSetUp(t *testing.T) {
	assert.NoError(t, checkContained("         0     200000      65536\n", 1))
	assert.Error(t, checkContained("         0          0 4294967295\n", 1), "the host's ids")
	assert.Error(t, checkContained("         0     200000      65536\n", 812), "not started by the first process")
}

func TestChildIsContained(t *testing.T) {
	if IsChild() {
		assertContained(t, os.Args[len(os.Args)-len(kinds):])
		return
	}
	binaries.SkipFor(t, Check(t.Context()))
	group, err := process.NewGroup()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, group.Close()) })
	args := append([]string{"-test.v", "-test.run=" + t.Name()}, namespaces(t)...)
	child, err := Stage(group.Dir()).Command(t.Context(), args...)
	require.NoError(t, err)

	output, err := child.CombinedOutput()

	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: "+t.Name())
}

var kinds = []string{"user", "mnt", "net", "pid", "uts", "ipc"}

func namespaces(t *testing.T) (identities []string) {
	t.Helper()
	for _, kind := range kinds {
		identity, err := os.Readlink("/proc/self/ns/" + kind)
		require.NoError(t, err)
		identities = append(identities, identity)
	}
	return identities
}

func assertContained(t *testing.T, parents []string) {
	t.Helper()
	require.NoError(t, Enter())

	for _, own := range namespaces(t) {
		assert.NotContains(t, parents, own)
	}
	groups, err := os.Getgroups()
	require.NoError(t, err)
	assert.Empty(t, groups)
	assert.ErrorIs(t, os.WriteFile(Staged("file"), nil, 0o600), os.ErrPermission, "the stage belongs to the parent")
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, each := range interfaces {
		assert.Equal(t, each.Name == "lo", each.Flags&net.FlagUp != 0, each.Name)
	}
}
