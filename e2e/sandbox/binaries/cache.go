package binaries

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// entry is a directory of the cache, with programs in its bin directory.
type entry string

func entryNamed(name string) (entry, error) {
	root, err := os.UserCacheDir()
	return entry(filepath.Join(root, "stackshift", fmt.Sprintf("%s-%s-%s", name, runtime.GOOS, runtime.GOARCH))), err
}

func (e entry) program(name string) string { return filepath.Join(string(e), "bin", name) }

// marker is written last, so an interrupted fill starts over.
func (e entry) marker() string { return filepath.Join(string(e), "complete") }

// complete is false too for an entry that was filled when fewer programs were needed.
func (e entry) complete(programs ...string) bool {
	for _, name := range programs {
		if _, err := os.Stat(e.program(name)); err != nil {
			return false
		}
	}
	_, err := os.Stat(e.marker())
	return err == nil
}

// ensure calls fill if the entry is incomplete. A file lock lets several test processes share one fill.
func (e entry) ensure(fill func(dir string) error, programs ...string) error {
	dir := string(e)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	if e.complete(programs...) {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		return err
	}
	return os.WriteFile(e.marker(), nil, 0o644)
}
