// Package compat keeps what each release offered and stored, and compares this checkout with it.
//
// A release is a folder of plain files under releases/. The tests of this package check the parts that can be read
// from source and from --help. The upgrade scenarios check those that need a cluster.
package compat

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Release is the folder that holds the record of one release.
type Release string

// Releases returns every release that is recorded in a checkout, of which there must be at least one.
func Releases(checkout string) ([]Release, error) {
	entries, err := os.ReadDir(releasesDir(checkout))
	if err != nil {
		return nil, err
	}
	var releases []Release
	for _, entry := range entries {
		if entry.IsDir() {
			releases = append(releases, Release(filepath.Join(releasesDir(checkout), entry.Name())))
		}
	}
	if len(releases) == 0 {
		return nil, fmt.Errorf("no release is recorded in %s", releasesDir(checkout))
	}
	return releases, nil
}

func releasesDir(checkout string) string {
	return filepath.Join(checkout, "e2e", "compat", "releases")
}

// Name returns the release's tag or commit.
func (r Release) Name() string { return filepath.Base(string(r)) }

// Read returns the lines of one of the release's files. A file without lines would check nothing, and is an error.
func (r Release) Read(file string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(string(r), file))
	if err != nil {
		return nil, err
	}
	text := strings.TrimSpace(string(data))
	if text == "" {
		return nil, fmt.Errorf("%s of release %s is empty", file, r.Name())
	}
	return strings.Split(text, "\n"), nil
}

// Write stores the lines of one of the release's files.
func (r Release) Write(file string, lines []string) error {
	if err := os.MkdirAll(string(r), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(r), file), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// Build is one version of the product.
type Build struct {
	// Checkout is the root of its source.
	Checkout string
	// Binaries is the folder of its commands.
	Binaries string
}

// Command returns the path of one of the build's programs.
func (b Build) Command(name string) string { return filepath.Join(b.Binaries, name) }

// Recording asks the tests to record a build as a release, in place of checking this checkout.
type Recording struct {
	Build
	// Name is empty unless a recording is asked for.
	Name string
}

// RecordingFlags registers the test flags that `make record-release` sets.
func RecordingFlags() *Recording {
	r := new(Recording)
	flag.StringVar(&r.Name, "record", "", "record the release of this name")
	flag.StringVar(&r.Checkout, "record-checkout", "", "the source of the release to record")
	flag.StringVar(&r.Binaries, "record-binaries", "", "the folder that holds the commands of the release to record")
	return r
}

// Into returns where in a checkout the recording goes.
func (r *Recording) Into(checkout string) Release {
	return Release(filepath.Join(releasesDir(checkout), r.Name))
}

// Missing returns the released lines that today's lack.
func Missing(released, today []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool { return slices.Contains(today, line) })
}
