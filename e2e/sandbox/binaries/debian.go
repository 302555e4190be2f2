package binaries

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// unpackDebian takes the files of one package, without its dependencies. None
// of its scripts runs, so it needs no root and starts no service.
func unpackDebian(ctx context.Context, progress io.Writer, name, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Unpacking Debian's %s into %s\n", name, dir)
	download := exec.CommandContext(ctx, "apt-get", "download", name)
	download.Dir = dir
	if _, err := output(download); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.deb"))
	if err != nil {
		return err
	}
	for _, archive := range archives {
		if _, err := output(exec.CommandContext(ctx, "dpkg-deb", "--extract", archive, dir)); err != nil {
			return err
		}
	}
	return os.Symlink("usr/bin", filepath.Join(dir, "bin"))
}
