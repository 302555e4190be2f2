// Package binaries finds, installs or builds the programs that the sandbox
// runs: three of Kubernetes, and optional ones that only some tests need.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// OriginVariable names the environment variable that forces one origin:
// path, conda or source.
const OriginVariable = "STACKSHIFT_KUBERNETES"

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
)

// Paths locates the programs.
type Paths struct {
	APIServer         string
	ControllerManager string
	Scheduler         string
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
		return FromSource(ctx, progress)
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
	return FromSource(ctx, progress)
}

func fromPath() (Paths, error) {
	server, serverErr := exec.LookPath(apiServer)
	manager, managerErr := exec.LookPath(controllerManager)
	placer, placerErr := exec.LookPath(scheduler)
	paths := Paths{APIServer: server, ControllerManager: manager, Scheduler: placer}
	return paths, errors.Join(serverErr, managerErr, placerErr)
}

// cached returns the programs in the bin directory of the named cache entry.
func cached(name string, fill func(dir string) error) (Paths, error) {
	entry, err := entryNamed(name)
	if err != nil {
		return Paths{}, err
	}
	paths := Paths{
		APIServer:         entry.program(apiServer),
		ControllerManager: entry.program(controllerManager),
		Scheduler:         entry.program(scheduler),
	}
	return paths, entry.ensure(fill, apiServer, controllerManager, scheduler)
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
