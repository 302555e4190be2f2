// Package process runs child processes that cannot outlive their parent.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Group is a process group with a temporary directory. Both go away when the
// group is closed or this process ends, even by SIGKILL.
//
// Two shells see to that, each waiting for the end of a pipe:
//
//	this process ──lifeline──► leader: kills the group
//	every member ──presence──► janitor: removes the directory
//
// The kernel closes a dead process's pipes, so nothing depends on a signal
// handler, and the directory goes only when nobody can write to it any more.
type Group struct {
	dir                string
	leader, janitor    *exec.Cmd
	lifeline, presence *os.File
}

// NewGroup creates an empty group.
func NewGroup() (_ *Group, err error) {
	dir, err := os.MkdirTemp("", "stackshift-")
	if err != nil {
		return nil, err
	}
	g := &Group{dir: dir}
	if g.janitor, g.presence, err = onHangUp(`rm -rf -- "$1"`, dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if g.leader, g.lifeline, err = onHangUp(`kill -s KILL 0`); err != nil {
		return nil, errors.Join(err, g.presence.Close(), g.janitor.Wait())
	}
	return g, nil
}

// onHangUp starts a shell that runs script once every copy of the returned
// file is closed. It leads a process group of its own, out of reach of Ctrl-C.
func onHangUp(script string, args ...string) (*exec.Cmd, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()

	shellArgs := append([]string{"-c", `trap '' HUP INT TERM; read -r line; ` + script, "sandbox"}, args...)
	cmd := exec.Command("/bin/sh", shellArgs...) //nolint:noctx // It must outlive every context.
	cmd.Stdin = r
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, w.Close())
	}
	return cmd, w, nil
}

// Dir returns the group's temporary directory.
func (g *Group) Dir() string { return g.dir }

// Presence returns a file for a process outside the group to inherit. The directory stays until that has ended.
func (g *Group) Presence() *os.File { return g.presence }

// Close kills what still runs and removes the directory.
func (g *Group) Close() error {
	err := errors.Join(g.lifeline.Close(), g.presence.Close())
	_ = g.leader.Wait() // It ends by killing itself.
	if waitErr := g.janitor.Wait(); waitErr != nil {
		return errors.Join(err, fmt.Errorf("remove %s: %w", g.dir, waitErr))
	}
	return err
}
