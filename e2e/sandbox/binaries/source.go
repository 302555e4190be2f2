package binaries

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	kubernetesModule = "k8s.io/kubernetes"
	sourceMinor      = "37"
	sourceVersion    = "v1." + sourceMinor + ".2"
	stagingVersion   = "v0." + sourceMinor + ".2"

	// Without these the programs report v0.0.0 and cannot choose their feature gates.
	versionFlags = "-X k8s.io/component-base/version.gitVersion=" + sourceVersion +
		" -X k8s.io/component-base/version.gitMajor=1" +
		" -X k8s.io/component-base/version.gitMinor=" + sourceMinor
)

// FromSource returns the programs of the newest Kubernetes that the sandbox knows, and builds them on first use.
func FromSource(ctx context.Context, progress io.Writer) (Paths, error) {
	return cached("source-"+sourceVersion, func(dir string) error {
		fmt.Fprintf(progress, "Building Kubernetes %s from source into %s\n", sourceVersion, dir)
		fmt.Fprintln(progress, "This happens once and takes minutes: about ten on two cores.")
		return build(ctx, dir)
	})
}

func build(ctx context.Context, dir string) error {
	goCommand := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		return output(cmd)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}

	out, err := goCommand("list", "-m", "-json", kubernetesModule+"@"+sourceVersion)
	if err != nil {
		return err
	}
	var module struct{ GoMod string }
	if err := json.Unmarshal(out, &module); err != nil {
		return fmt.Errorf("locate %s: %w", kubernetesModule, err)
	}
	upstream, err := os.ReadFile(module.GoMod)
	if err != nil {
		return err
	}
	ours, err := buildModule(upstream)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), ours, 0o644); err != nil {
		return err
	}

	_, err = goCommand("build", "-mod=mod", "-ldflags", "-s -w "+versionFlags, "-o", "bin/",
		kubernetesModule+"/cmd/"+apiServer, kubernetesModule+"/cmd/"+controllerManager, kubernetesModule+"/cmd/"+scheduler)
	return err
}

// buildModule returns a go.mod from which Kubernetes can be built. Kubernetes
// replaces its staging modules with directories that its module leaves out,
// so each is pointed at its published version.
func buildModule(upstream []byte) ([]byte, error) {
	file, err := modfile.Parse("go.mod", upstream, nil)
	if err != nil {
		return nil, err
	}
	module := fmt.Appendf(nil, "module kubernetes-build\n\ngo %s\n\nrequire %s %s\n\n",
		file.Go.Version, kubernetesModule, sourceVersion)
	for _, replace := range file.Replace {
		if strings.HasPrefix(replace.New.Path, "./staging/") {
			module = fmt.Appendf(module, "replace %[1]s => %[1]s %[2]s\n", replace.Old.Path, stagingVersion)
		}
	}
	return module, nil
}
