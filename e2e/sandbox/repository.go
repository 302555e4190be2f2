package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

const productModule = "github.com/stackshift-io/stackshift"

// moduleDir asks the go command where a dependency of the e2e module is.
// Beside a real node, which cannot read the module cache, it returns the staged part.
func moduleDir(ctx context.Context, module string) (string, error) {
	if userns.IsChild() {
		return userns.Staged(module), nil
	}
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("locate %s (the sandbox must be run from within e2e/): %s", module, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// Path returns the location of a file of the repository, such as "docs/install/rbac.yaml".
func (c *Cluster) Path(name string) string { return filepath.Join(c.repository, name) }

// Build compiles a command of the product, such as "stackset-controller", once
// per cluster, and returns the binary's path.
func (c *Cluster) Build(ctx context.Context, command string) (string, error) {
	if userns.IsChild() {
		return exec.LookPath(command) // Rerun.Commands has named it.
	}
	c.building.Lock()
	defer c.building.Unlock()
	binary := filepath.Join(c.group.Dir(), command)
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	build, err := c.group.Start(process.Command{
		Path: "go",
		Args: []string{"build", "-C", c.repository, "-o", binary, "./cmd/" + command},
		Env:  append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+c.group.Dir()),
		Log:  binary + "-build.log",
	})
	if err != nil {
		return "", err
	}
	defer build.Kill()
	if err := build.Wait(ctx); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", command, err, build.Tail(40))
	}
	return binary, nil
}
