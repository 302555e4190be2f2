package netns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const ownNamespace = "/proc/self/ns/net"

func isolated() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		// Only a user namespace's root keeps, past exec, the right to set up the network.
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}

// Check says why this machine cannot make a namespace, if so.
func Check(ctx context.Context) error {
	probe := exec.CommandContext(ctx, "true")
	probe.SysProcAttr = isolated()
	// AppArmor may grant a user namespace and withhold the rights in it.
	probe.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	if err := probe.Run(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

// Command returns this program with other arguments, to be run in a new namespace.
func Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	mark, markErr := ChildVariable()
	if err := errors.Join(Check(ctx), selfErr, markErr); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), mark)
	cmd.SysProcAttr = isolated()
	return cmd, nil
}

// ChildVariable returns the entry for a child's environment that lets it Enter a new namespace.
func ChildVariable() (string, error) {
	own, err := os.Readlink(ownNamespace)
	return parentVariable + "=" + own, err
}

// Enter brings up the loopback interface, with every address of a range besides its own, or with
// none for the zero Prefix. It touches no network but a new one that was made for this process.
func Enter(addresses netip.Prefix) error {
	own, ownErr := os.Readlink(ownNamespace)
	interfaces, listErr := net.Interfaces()
	if err := errors.Join(ownErr, listErr); err != nil {
		return err
	}
	inUse := slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 })
	if err := checkNew(os.Getenv(parentVariable), own, inUse); err != nil {
		return err
	}
	if err := configureLoopback(addresses); err != nil {
		return fmt.Errorf("put %s on the loopback interface: %w", addresses, err)
	}
	entered.Store(true)
	return nil
}

func checkNew(parent, own string, inUse bool) error {
	if parent == "" || parent == own || inUse {
		return fmt.Errorf("this process has no new network namespace: unset %s", parentVariable)
	}
	return nil
}

// configureLoopback relies on Linux treating the whole subnet of a loopback address as local.
func configureLoopback(addresses netip.Prefix) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)

	up, upErr := unix.NewIfreq("lo")
	address, addressErr := unix.NewIfreq("lo:pods")
	mask, maskErr := unix.NewIfreq("lo:pods")
	if err := errors.Join(upErr, addressErr, maskErr); err != nil {
		return err
	}
	up.SetUint16(unix.IFF_UP)
	if !addresses.IsValid() {
		return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up)
	}
	return errors.Join(
		address.SetInet4Addr(addresses.Addr().Next().AsSlice()),
		mask.SetInet4Addr(net.CIDRMask(addresses.Bits(), addresses.Addr().BitLen())),
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up),
		unix.IoctlIfreq(socket, unix.SIOCSIFADDR, address),
		unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, mask),
	)
}
