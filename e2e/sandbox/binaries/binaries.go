// Package binaries finds, installs or builds the two Kubernetes programs that
// the sandbox runs.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// OriginVariable names the environment variable that forces one origin:
// path, conda or source.
const OriginVariable = "STACKSHIFT_KUBERNETES"

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
)

// Paths locates the programs.
type Paths struct {
	APIServer         string
	ControllerManager string
}

// Find returns the programs from PATH, else from conda-forge, else built from
// source. It tells progress about anything that takes time.
func Find(ctx context.Context, progress io.Writer) (Paths, error) {
	switch origin := os.Getenv(OriginVariable); origin {
	case "path":
		return fromPath()
	case "conda":
		return fromConda(ctx, progress)
	case "source":
		return fromSource(ctx, progress)
	case "":
	default:
		return Paths{}, fmt.Errorf("%s is %q: want path, conda or source", OriginVariable, origin)
	}

	if paths, err := fromPath(); err == nil {
		return paths, nil
	}
	paths, err := fromConda(ctx, progress)
	if err == nil || ctx.Err() != nil {
		return paths, err
	}
	if !errors.Is(err, exec.ErrNotFound) {
		fmt.Fprintf(progress, "Cannot use conda-forge: %v\n", err)
	}
	return fromSource(ctx, progress)
}

func fromPath() (Paths, error) {
	server, serverErr := exec.LookPath(apiServer)
	manager, managerErr := exec.LookPath(controllerManager)
	return Paths{APIServer: server, ControllerManager: manager}, errors.Join(serverErr, managerErr)
}

// cached returns the programs in the bin directory of the named cache entry,
// calling fill if the entry is incomplete. A file lock lets several test
// processes share one fill.
func cached(name string, fill func(dir string) error) (Paths, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return Paths{}, err
	}
	dir := filepath.Join(root, "stackshift", fmt.Sprintf("%s-%s-%s", name, runtime.GOOS, runtime.GOARCH))
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return Paths{}, err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return Paths{}, err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return Paths{}, fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	paths := Paths{
		APIServer:         filepath.Join(dir, "bin", apiServer),
		ControllerManager: filepath.Join(dir, "bin", controllerManager),
	}
	// The marker is written last, so an interrupted fill starts over.
	marker := filepath.Join(dir, "complete")
	if _, err := os.Stat(marker); !errors.Is(err, fs.ErrNotExist) {
		return paths, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return Paths{}, err
	}
	if err := fill(dir); err != nil {
		return Paths{}, err
	}
	return paths, os.WriteFile(marker, nil, 0o644)
}

// output runs cmd and returns its standard output. An error carries what the
// program complained about.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, exit.Stderr)
	}
	return out, err
}
