package binaries

import (
	"context"
	"fmt"
	"io"
	"os/exec"
)

const condaVersion = "1.34.3"

func fromConda(ctx context.Context, progress io.Writer) (Paths, error) {
	return cached("conda-"+condaVersion, func(dir string) error {
		return installConda(ctx, progress, "kubernetes-server="+condaVersion, dir)
	})
}

func installConda(ctx context.Context, progress io.Writer, spec, dir string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Installing %s from conda-forge into %s\n", spec, dir)
	_, err = output(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", spec))
	return err
}
