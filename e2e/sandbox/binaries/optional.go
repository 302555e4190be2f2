package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// SkipNothingVariable names the environment variable that makes a test fail,
// instead of being skipped, when it lacks an optional program.
const SkipNothingVariable = "STACKSHIFT_SKIP_NOTHING"

// Program is one that only some tests need. No test installs it.
type Program struct {
	Name string
	// Tests names those that need it.
	Tests string
	// Conda is a package of conda-forge with its version, and Debian one of Debian. Either may be empty.
	Conda, Debian string
	// DebianDir is where Debian's package has the program, if not in usr/bin.
	DebianDir string
	// DebianLibraries are the packages of the libraries that it needs and a small system lacks.
	DebianLibraries []string
	// CacheOnly is true if a program of that name on PATH must not be taken.
	CacheOnly bool
	// SystemPackage is Debian's package of a program that needs too much of the system to run from the cache.
	SystemPackage string
}

// Prometheus is the server.
var Prometheus = Program{
	Name: "prometheus", Tests: "the scenarios and examples that query Prometheus",
	Conda: "prometheus=2.34.0", Debian: "prometheus",
}

// Traefik is the gateway. Debian has no package of it.
var Traefik = Program{
	Name:  "traefik",
	Tests: "the scenarios and examples that send requests through a gateway",
	Conda: "traefik=3.7.1",
}

// Promtool checks and tests alert rules. conda-forge's package of Prometheus lacks it.
var Promtool = Program{Name: "promtool", Tests: "the tests of the alert rules", Debian: "prometheus"}

// Helm installs the chart.
var Helm = Program{Name: "helm", Tests: "the tests of the Helm chart", Conda: "kubernetes-helm=4.2.0"}

// Kubectl drains nodes.
var Kubectl = Program{Name: "kubectl", Tests: "the tests that run kubectl", Conda: "kubernetes-client=1.34.3"}

// Chromium is the browser.
var Chromium = Program{Name: "chromium", Tests: "the tests of the dashboard in a browser", SystemPackage: "chromium"}

// Optional lists every Program, for CI to install and for `make test` to report.
var Optional = append([]Program{Prometheus, Traefik, Promtool, Helm, Kubectl, Chromium}, RealNode...)

// origin is a package that has a program.
type origin struct {
	entry   string
	name    string
	install func(ctx context.Context, progress io.Writer, name, dir string) error
}

func (p Program) origins() []origin {
	return slices.DeleteFunc([]origin{
		{strings.ReplaceAll(p.Conda, "=", "-"), p.Conda, installConda},
		{p.Debian + "-debian", p.Debian, p.unpackDebian},
	}, func(o origin) bool { return o.name == "" })
}

// Find returns the program's path, from PATH or else from the cache.
func (p Program) Find() (string, error) {
	if path, err := exec.LookPath(p.Name); err == nil && !p.CacheOnly {
		return path, nil
	}
	for _, from := range p.origins() {
		if entry, err := entryNamed(from.entry); err == nil && entry.complete() {
			return entry.program(p.Name), nil
		}
	}
	remedy := "run `go run ./cmd/binaries -optional` in e2e/"
	if p.SystemPackage != "" {
		remedy = "run `apt-get install " + p.SystemPackage + "`"
	}
	if !p.CacheOnly {
		remedy = "put it on PATH, or " + remedy
	}
	return "", fmt.Errorf("%s is not installed: %s", p.Name, remedy)
}

// Install is Find, but puts a missing program into the cache: conda-forge's build, or else Debian's.
// It installs no SystemPackage.
func (p Program) Install(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := p.Find(); err == nil || p.SystemPackage != "" {
		return path, err
	}
	var failures []error
	for _, from := range p.origins() {
		entry, err := entryNamed(from.entry)
		if err == nil {
			err = entry.ensure(func(dir string) error { return from.install(ctx, progress, from.name, dir) })
		}
		if err == nil {
			return entry.program(p.Name), nil
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("install %s: %w", p.Name, errors.Join(failures...))
}

// Test is what Need uses of a testing.T.
type Test interface {
	Helper()
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Need returns the program's path. Without the program it skips the test, or fails it under SkipNothingVariable.
func (p Program) Need(t Test) string {
	t.Helper()
	path, err := p.Find()
	SkipFor(t, err)
	return path
}

// SkipFor skips the test for what this machine lacks, if anything, or fails it under SkipNothingVariable.
func SkipFor(t Test, lack error) {
	t.Helper()
	switch {
	case lack == nil:
	case os.Getenv(SkipNothingVariable) != "":
		t.Fatalf("%s is set, and %v", SkipNothingVariable, lack)
	default:
		t.Skipf("%v", lack)
	}
}
