package process_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

const parentVariable = "STACKSHIFT_TEST_PARENT"

func TestMain(m *testing.M) {
	if fifo := os.Getenv(parentVariable); fifo != "" {
		if err := actAsParent(fifo); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(1)
	}
	m.Run()
}

// actAsParent starts a child that ignores SIGTERM and holds a FIFO open for as
// long as it or its own child lives.
func actAsParent(fifo string) error {
	group, err := process.NewGroup()
	if err != nil {
		return err
	}
	child, err := group.Start(shell(group, `trap '' TERM; { echo "$2"; sleep 600; } >"$1"`, fifo, group.Dir()))
	if err != nil {
		return err
	}
	<-child.Exited()
	return group.Close()
}

func shell(group *process.Group, script string, args ...string) process.Command {
	return process.Command{
		Path: "/bin/sh",
		Args: append([]string{"-c", script, "test"}, args...),
		Env:  []string{"PATH=" + os.Getenv("PATH")},
		Log:  filepath.Join(group.Dir(), "log"),
	}
}

func TestKilledParentLeavesNothing(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), parentVariable+"="+fifo)
	require.NoError(t, parent.Start())

	child, err := os.Open(fifo)
	require.NoError(t, err)
	defer child.Close()
	lines := bufio.NewScanner(child)
	require.True(t, lines.Scan())
	dir := lines.Text()
	require.DirExists(t, dir)

	require.NoError(t, parent.Process.Kill())
	require.ErrorContains(t, parent.Wait(), "killed")

	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoDirExists(t, dir) }, time.Minute, 10*time.Millisecond)
	_, err = child.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "the FIFO ends with the last descendant")
}

func TestCloseEndsChildrenAndRemovesTheDirectory(t *testing.T) {
	group, err := process.NewGroup()
	require.NoError(t, err)
	child, err := group.Start(shell(group, "sleep 600"))
	require.NoError(t, err)

	require.NoError(t, group.Close())

	assert.NoDirExists(t, group.Dir())
	assert.ErrorContains(t, child.Wait(t.Context()), "killed")
}
