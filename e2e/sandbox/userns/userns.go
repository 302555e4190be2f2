// Package userns runs a program again in new user, mount, network, pid, UTS and IPC namespaces. There it is root,
// and can run containers. Outside it has ids with no privilege, so it cannot change the host's files, cgroups,
// sysctls or network.
package userns

import (
	"errors"
	"os"
	"path/filepath"
)

// ErrUnavailable means that this machine or this user cannot make the namespaces.
var ErrUnavailable = errors.New("cannot make the namespaces of a real node")

// stageVariable tells a process made by Stage.Command where its stage is.
const stageVariable = "STACKSHIFT_STAGE"

// IsChild reports whether Stage.Command made this process. If so, it must call Enter before it uses the network
// or writes a file.
func IsChild() bool { return os.Getenv(stageVariable) != "" }

// Staged returns where the child finds a file that its parent has added to the stage.
func Staged(name string) string { return filepath.Join(os.Getenv(stageVariable), name) }
