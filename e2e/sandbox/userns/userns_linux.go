package userns

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
)

const (
	// The ids from 0 to idCount within the namespaces are those from firstHostID outside.
	firstHostID = 200000
	idCount     = 65536

	hostname = "node"
	// initScript is the first process of the pid namespace. A shell collects the orphans that it inherits while it
	// waits, which a Go program does not. Its end is the end of every other process there.
	initScript = `"$@"; exit $?`
)

func isolated() *syscall.SysProcAttr {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstHostID, Size: idCount}}
	return &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
			unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		UidMappings:                ids,
		GidMappings:                ids,
		GidMappingsEnableSetgroups: true,
		// Without this the child would keep the caller's own ids and groups.
		Credential: &syscall.Credential{Uid: 0, Gid: 0},
		Pdeathsig:  syscall.SIGKILL,
	}
}

// Check says why the namespaces cannot be made, if so.
func Check(ctx context.Context) error {
	if os.Geteuid() != 0 {
		return fmt.Errorf("%w: only root may give them a range of ids", ErrUnavailable)
	}
	// A container's masks over parts of /proc forbid this mount.
	probe := exec.CommandContext(ctx, "mount", "--no-mtab", "--types", "proc", "proc", "/proc")
	probe.Dir, probe.SysProcAttr = "/", isolated()
	if out, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %w %s", ErrUnavailable, err, out)
	}
	return nil
}

// Command returns this program with other arguments, to be run in new namespaces. It inherits no environment.
// Its home and temporary directory is the one part of the stage that it may write to.
func (s Stage) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	mark, markErr := netns.ChildVariable()
	if err := errors.Join(Check(ctx), selfErr, markErr); err != nil {
		return nil, err
	}
	const name = "self"
	if err := s.Add(name, self); err != nil {
		return nil, err
	}
	dir := string(s)
	home := filepath.Join(dir, "home")
	if err := errors.Join(os.Mkdir(home, 0o700), os.Chown(home, firstHostID, firstHostID)); err != nil {
		return nil, err
	}
	shellArgs := append([]string{"-c", initScript, "init", filepath.Join(dir, name)}, args...)
	cmd := exec.CommandContext(ctx, "/bin/sh", shellArgs...)
	cmd.Dir, cmd.SysProcAttr = dir, isolated()
	cmd.Env = []string{
		mark,
		stageVariable + "=" + dir,
		"PATH=" + filepath.Join(dir, Programs) + ":/usr/sbin:/usr/bin:/sbin:/bin",
		"LD_LIBRARY_PATH=" + filepath.Join(dir, Libraries),
		"HOME=" + home,
		"TMPDIR=" + home,
	}
	return cmd, nil
}

// Enter gives the child a loopback interface, a host name, its own /proc, and empty directories in memory where
// a node writes. It refuses to act anywhere but in namespaces that Command has just made.
func Enter() error {
	ids, err := os.ReadFile("/proc/self/uid_map")
	if err != nil {
		return err
	}
	if err := checkContained(string(ids), os.Getppid()); err != nil {
		return err
	}
	if err := netns.Enter(netip.Prefix{}); err != nil {
		return err
	}
	if err := mountPrivately(); err != nil {
		return err
	}
	return unix.Sethostname([]byte(hostname))
}

func checkContained(idMap string, parent int) error {
	wanted := []string{"0", strconv.Itoa(firstHostID), strconv.Itoa(idCount)}
	if !slices.Equal(strings.Fields(idMap), wanted) || parent != 1 {
		return fmt.Errorf("this process has no new namespaces: unset %s", stageVariable)
	}
	return nil
}

func mountPrivately() error {
	type mount struct {
		kind, target string
		flags        uintptr
	}
	for _, m := range []mount{
		{"", "/", unix.MS_REC | unix.MS_PRIVATE},
		{"proc", "/proc", unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC},
		{"tmpfs", "/run", 0},
		{"tmpfs", "/var/lib", 0},
		{"tmpfs", "/var/log", 0},
		{"tmpfs", "/opt", 0},
		// The kubelet shares its mounts with containers. The first step has cut every tie to the host's.
		{"", "/", unix.MS_REC | unix.MS_SHARED},
	} {
		if err := unix.Mount(m.kind, m.target, m.kind, m.flags, ""); err != nil {
			return fmt.Errorf("mount %s: %w", m.target, err)
		}
	}
	return nil
}
