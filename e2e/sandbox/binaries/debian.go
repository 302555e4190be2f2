package binaries

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// unpackDebian takes the files of one package and of DebianLibraries, without other
// dependencies. No script runs, so it needs no root and starts no service.
func (p Program) unpackDebian(ctx context.Context, progress io.Writer, name, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Unpacking Debian's %s into %s\n", name, dir)
	download := exec.CommandContext(ctx, "apt-get", append([]string{"download", name}, p.DebianLibraries...)...)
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
	return os.Symlink(cmp.Or(p.DebianDir, "usr/bin"), filepath.Join(dir, "bin"))
}
