package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	apiSource        = "../pkg/apis/zalando.org/v1"
	changeSource     = "../core/change"
	releaseSource    = "../core/release"
	groupsSource     = "../core/workload/groups"
	experimentSource = "../core/experiment"
)

// referenceTerms returns what the reference pages set in code type.
func referenceTerms(t *testing.T) (terms []string) {
	t.Helper()
	for _, page := range []string{"stackset.md", "stack.md", "releases.md", "analysis.md", "compare.md", "groups.md", "gateway.md"} {
		for _, match := range codeSpan.FindAllStringSubmatch(prose(t, "reference/"+page), -1) {
			terms = append(terms, match[1])
		}
	}
	return terms
}

func TestReferenceNamesEveryConstant(t *testing.T) {
	names := slices.Concat(
		constants(t, apiSource, "Reason"), constants(t, apiSource, "Condition"), constants(t, apiSource, "Metric"),
		constants(t, apiSource, "Annotation"), constants(t, apiSource, "Label"), constants(t, changeSource, "Event"),
		constants(t, apiSource, "Phase"), constants(t, apiSource, "Outcome"), constants(t, releaseSource, "Event"),
		constants(t, apiSource, "Verdict"), constants(t, apiSource, "OnNoData"), constants(t, apiSource, "Side"), constants(t, experimentSource, "Event"),
		constants(t, groupsSource, "Event"),
	)
	for _, topic := range constants(t, changeSource, "Topic") {
		names = append(names, string(change.Topic(topic).Failure()))
	}
	terms := referenceTerms(t)
	for _, name := range names {
		if !slices.Contains(terms, name) {
			t.Errorf("no reference page names `%s`", name)
		}
	}
}

// constants returns the values of a package's string constants whose names have a prefix.
func constants(t *testing.T, dir, prefix string) (values []string) {
	t.Helper()
	for _, path := range glob(t, dir+"/*.go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, read(t, path), parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, is := node.(*ast.ValueSpec)
			if !is || len(spec.Values) != 1 || !strings.HasPrefix(spec.Names[0].Name, prefix) {
				continue
			}
			if literal, is := spec.Values[0].(*ast.BasicLit); is && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value) // The parser has checked it.
				values = append(values, value)
			}
		}
	}
	if values == nil {
		t.Fatalf("%s has no constant %s...", dir, prefix)
	}
	return values
}

func TestReferenceNamesEveryField(t *testing.T) {
	terms, embedded := referenceTerms(t), map[reflect.Type]bool{}
	for _, root := range []reflect.Type{
		reflect.TypeFor[v1.StackSpec](), reflect.TypeFor[v1.StackStatus](),
		reflect.TypeFor[v1.StackSetSpec](), reflect.TypeFor[v1.StackSetStatus](),
		reflect.TypeFor[v1.AnalysisSpec](), reflect.TypeFor[v1.ExperimentSpec](), reflect.TypeFor[v1.ExperimentStatus](),
	} {
		for _, path := range fieldPaths(root, "", embedded) {
			// The plan in the status is a copy of the one in the spec.
			path = strings.Replace(path, ".release.plan.", ".release.", 1)
			// Both runs have the same fields, and a comparison's are described without their prefix.
			path = strings.NewReplacer(".backgroundRun.", ".stepRun.", "[].compare.", "[].", "[].comparison.seen.", "[].", "[].comparison.last.", "[].").Replace(path)
			// The fields of a list's items may have a table of their own, which leaves the list's name out.
			inItem := path[strings.LastIndex(path, "]")+1:]
			if !slices.Contains(terms, path[1:]) && !slices.Contains(terms, inItem[1:]) {
				t.Errorf("no reference page names `%s` of %s", path[1:], root.Name())
			}
		}
	}
}

// fieldPaths returns paths like .traffic[].weight, down to where the types of other APIs begin.
// A struct that is embedded in several places is described once, at the first.
func fieldPaths(typ reflect.Type, path string, embedded map[reflect.Type]bool) (paths []string) {
	item, itemPath := typ, path
	if typ.Kind() == reflect.Slice || typ.Kind() == reflect.Map {
		item, itemPath = typ.Elem(), path+"[]"
	} else if typ.Kind() == reflect.Pointer {
		item = typ.Elem()
	}
	if item.Kind() != reflect.Struct || item.PkgPath() != reflect.TypeFor[v1.Stack]().PkgPath() {
		return []string{path}
	}
	for field := range item.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			paths = append(paths, fieldPaths(field.Type, itemPath+"."+name, embedded)...)
		} else if !embedded[field.Type] {
			embedded[field.Type] = true
			paths = append(paths, fieldPaths(field.Type, itemPath, embedded)...)
		}
	}
	return paths
}
