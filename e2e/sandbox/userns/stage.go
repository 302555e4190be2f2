package userns

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The folders of a Stage that are on the child's PATH and LD_LIBRARY_PATH.
const (
	Programs  = "bin"
	Libraries = "lib"
)

const (
	forEveryone = 0o755
	othersMay   = 0o005
)

// Stage is a directory with all that the child needs besides the system's own files. The child's ids may not
// enter the user's home, where the caches and often the checkout are. They can read what is added, and not change it.
type Stage string

// Add puts a file, or a directory with all that it holds, at a path within the stage. What is there already stays.
func (s Stage) Add(name, source string) error {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		relative, err := filepath.Rel(source, path)
		if err != nil {
			return err
		}
		return s.addFile(filepath.Join(name, relative), path)
	})
}

func (s Stage) addFile(name, source string) error {
	target := filepath.Join(string(s), name)
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	if err := s.makeDir(filepath.Dir(name)); err != nil {
		return err
	}
	// A hard link saves copying a large program, but shares its mode, which must not be changed.
	info, err := os.Lstat(source)
	if err == nil && info.Mode().IsRegular() && info.Mode()&fs.FileMode(0o007) == othersMay {
		if os.Link(source, target) == nil {
			return nil
		}
	}
	return copyFile(source, target)
}

// makeDir opens a directory of the stage, and those above it, to everyone, whatever the umask.
func (s Stage) makeDir(name string) error {
	if name != "." {
		if err := s.makeDir(filepath.Dir(name)); err != nil {
			return err
		}
	}
	dir := filepath.Join(string(s), name)
	return errors.Join(os.MkdirAll(dir, forEveryone), os.Chmod(dir, forEveryone))
}

func copyFile(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(forEveryone), to.Close())
}
