package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	apiSource  = "../pkg/apis"
	coreSource = "../core"
)

func TestReferenceNamesEveryConstant(t *testing.T) {
	api := func(prefixes ...string) (values []string) {
		for _, prefix := range prefixes {
			values = append(values, constants(t, apiSource, named(prefix))...)
		}
		return values
	}
	events := constants(t, coreSource, ofType("EventReason"))
	for _, topic := range constants(t, coreSource, ofType("Topic")) {
		events = append(events, string(change.Topic(topic).Failure()))
	}
	for _, test := range []struct{ pages, names []string }{
		{[]string{"conditions.md"}, api("Condition", "Phase")},
		{[]string{"conditions.md", "stackset.md"}, api("Reason")},
		{[]string{"conditions.md", "analysis-template.md"}, api("Verdict", "OnNoData")},
		{[]string{"stackset.md"}, api("Outcome", "Side")},
		{[]string{"stack.md"}, api("Metric")},
		{[]string{"annotations.md"}, api("Annotation", "Label")},
		{[]string{"events.md"}, events},
	} {
		var text strings.Builder
		for _, page := range test.pages {
			text.WriteString(prose(t, "reference/"+page))
		}
		for _, name := range test.names {
			if !strings.Contains(text.String(), "`"+name+"`") {
				t.Errorf("`%s` is missing from reference/%s", name, test.pages[0])
			}
		}
	}
}

func TestEveryReasonOfTroubleHasARemedy(t *testing.T) {
	good := []v1.Reason{
		v1.ReasonReady, v1.ReasonScaledDown, v1.ReasonCompleted,
		v1.ReasonAllGroupsReady, v1.ReasonPromoted, v1.ReasonServing, v1.ReasonRestartAsked,
	}
	remedied := reasonsWithRemedy(prose(t, "reference/conditions.md"))
	for _, reason := range constants(t, apiSource, named("Reason")) {
		if !slices.Contains(good, v1.Reason(reason)) && !slices.Contains(remedied, reason) {
			t.Errorf("reference/conditions.md has no remedy for `%s`", reason)
		}
	}
}

// reasonsWithRemedy returns the names in the first column of the tables whose last column is "Remedy".
func reasonsWithRemedy(page string) (reasons []string) {
	for paragraph := range strings.SplitSeq(page, "\n\n") {
		header, rows, _ := strings.Cut(paragraph, "\n")
		if !strings.HasSuffix(header, "| Remedy |") {
			continue
		}
		for row := range strings.Lines(rows) {
			cells := strings.Split(strings.TrimSpace(row), "|")
			if remedy := cells[len(cells)-2]; strings.TrimSpace(remedy) == "" {
				continue
			}
			for _, match := range codeSpan.FindAllStringSubmatch(cells[1], -1) {
				reasons = append(reasons, match[1])
			}
		}
	}
	return reasons
}

func named(prefix string) func(*ast.ValueSpec) bool {
	return func(spec *ast.ValueSpec) bool { return strings.HasPrefix(spec.Names[0].Name, prefix) }
}

// ofType selects the constants of a type, whether or not they name its package.
func ofType(name string) func(*ast.ValueSpec) bool {
	return func(spec *ast.ValueSpec) bool {
		switch typ := spec.Type.(type) {
		case *ast.Ident:
			return typ.Name == name
		case *ast.SelectorExpr:
			return typ.Sel.Name == name
		default:
			return false
		}
	}
}

// constants returns the values of the wanted string constants in all packages below root.
func constants(t *testing.T, root string, wanted func(*ast.ValueSpec) bool) (values []string) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, read(t, path), parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		values = append(values, stringConstants(file, wanted)...)
		return nil
	})
	if err != nil || values == nil {
		t.Fatalf("found none of the wanted constants below %s: %v", root, err)
	}
	return values
}

func stringConstants(file *ast.File, wanted func(*ast.ValueSpec) bool) (values []string) {
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || len(spec.Values) != 1 || !wanted(spec) {
			continue
		}
		if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value) // The parser has checked it.
			values = append(values, value)
		}
	}
	return values
}
