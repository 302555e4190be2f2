package builtin_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// implementation matches the names of the routers, workloads and providers, and of their kinds.
var implementation = regexp.MustCompile(`(?i:skipper|ingress|routegroup|httproute|grpcroute|gateway|` +
	`istio|virtualservice|deployment|cloneset|kruise|leaderworker)|` +
	`WorkloadGroups|Spec\.Group\b|\.(Prometheus|Datadog|Web|Job)\b|WebRequest|KindJob|(?i:spec|metric)\.Compare\b`)

// released holds the texts that name an implementation and cannot change.
var released = []string{"ingress-source-switch-ttl"}

// exempt reports whether the file at a path may name an implementation.
func exempt(file string) bool {
	// The folders below a seam hold its implementations.
	seams := []string{"core/router", "core/workload", "core/analysis"}
	folders := []string{"core/builtin/", "controller/testing/", "cmd/internal/importer/"}
	return strings.HasSuffix(file, "_test.go") || file == "cmd/internal/plugin/import.go" ||
		slices.Contains(seams, path.Dir(path.Dir(file))) ||
		slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) })
}

// implementationsIn returns the identifiers, selectors and strings of a Go file that name an implementation.
func implementationsIn(t *testing.T, source []byte) (found []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.Ident, *ast.SelectorExpr, *ast.BasicLit:
			text := string(source[node.Pos()-1 : node.End()-1])
			isReleased := slices.ContainsFunc(released, func(name string) bool { return strings.Contains(text, name) })
			if implementation.MatchString(text) && !isReleased {
				found = append(found, text)
				return false
			}
		}
		return true
	})
	return found
}

func TestNoOtherProductFileNamesAnImplementation(t *testing.T) {
	project := os.DirFS("../..")
	for _, top := range []string{"cmd", "controller", "core"} {
		err := fs.WalkDir(project, top, func(file string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(file) != ".go" || exempt(file) {
				return err
			}
			source, err := fs.ReadFile(project, file)
			if err != nil {
				return err
			}
			if found := implementationsIn(t, source); found != nil {
				t.Errorf("%s names %q: ask the seam instead", file, found)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestImplementationsAreFoundInCodeButNotInComments(t *testing.T) {
	const source = `package p
		// An Ingress, for example.
		var _ = []any{spec.HTTPRoute, metric.Web, "a CloneSet", strings.Compare, stack.Spec.Group}`
	want := []string{"spec.HTTPRoute", "metric.Web", `"a CloneSet"`, "stack.Spec.Group"}
	if got := implementationsIn(t, []byte(source)); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
