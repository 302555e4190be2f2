package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

// fill gives the second process all that it needs, as it can neither compile nor read the user's caches.
// It builds in the directory scratch.
func (r Rerun) fill(ctx context.Context, stage userns.Stage, scratch string) error {
	for i, archive := range r.Images {
		if err := stage.Add(filepath.Join(stagedImages, strconv.Itoa(i)), archive); err != nil {
			return fmt.Errorf("read an image archive: %w", err)
		}
	}
	if err := errors.Join(stagePrograms(ctx, stage, r.Output), stageManifests(ctx, stage)); err != nil {
		return err
	}
	source, err := moduleDir(ctx, productModule)
	if err != nil {
		return err
	}
	for _, command := range r.Commands {
		binary, err := compile(ctx, filepath.Join(source, "cmd", command), scratch)
		if err != nil {
			return err
		}
		if err := addAll(stage, userns.Programs, []string{binary}); err != nil {
			return err
		}
	}
	return stageImages(ctx, stage, source, scratch)
}

// compile builds the command in the directory source as a static binary, and returns its path within scratch.
func compile(ctx context.Context, source, scratch string) (string, error) {
	binary := filepath.Join(scratch, filepath.Base(source))
	build := exec.CommandContext(ctx, "go", "build", "-C", source, "-ldflags=-s -w", "-o", binary)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", source, err, out)
	}
	return binary, nil
}

// stagePrograms adds the control plane, and each optional program that is installed and can be moved.
func stagePrograms(ctx context.Context, stage userns.Stage, progress io.Writer) error {
	kubernetes, err := binaries.Find(ctx, progress)
	if err != nil {
		return err
	}
	programs := []string{kubernetes.APIServer, kubernetes.ControllerManager, kubernetes.Scheduler}
	var libraries []string
	for _, program := range binaries.Optional {
		path, err := program.Find()
		if err != nil || program.SystemPackage != "" {
			continue // Whoever needs it says so.
		}
		own, err := program.Libraries()
		if err != nil {
			return err
		}
		programs, libraries = append(programs, path), append(libraries, own...)
	}
	return errors.Join(addAll(stage, userns.Programs, programs), addAll(stage, userns.Libraries, libraries))
}

func addAll(stage userns.Stage, dir string, paths []string) error {
	for _, path := range paths {
		if err := stage.Add(filepath.Join(dir, filepath.Base(path)), path); err != nil {
			return err
		}
	}
	return nil
}

// stageManifests adds the parts of Go modules that a cluster reads, where moduleDir looks for them.
func stageManifests(ctx context.Context, stage userns.Stage) error {
	for module, part := range map[string]string{
		productModule:             "docs",
		routeGroupModule:          routeGroupCRD,
		"sigs.k8s.io/gateway-api": "config/crd/standard",
	} {
		dir, err := moduleDir(ctx, module)
		if err != nil {
			return err
		}
		if err := stage.Add(filepath.Join(module, part), filepath.Join(dir, part)); err != nil {
			return err
		}
	}
	return nil
}
