package docs_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// kinds has the Go type of each CRD in install/crds. A struct that several kinds share is described by the first.
var kinds = []struct {
	plural string
	typ    reflect.Type
}{
	{"stacks", reflect.TypeFor[v1.Stack]()},
	{"stacksets", reflect.TypeFor[v1.StackSet]()},
	{"stackanalysistemplates", reflect.TypeFor[v1.StackAnalysisTemplate]()},
	{"clusterstackanalysistemplates", reflect.TypeFor[v1.ClusterStackAnalysisTemplate]()},
	{"stackexperiments", reflect.TypeFor[v1.StackExperiment]()},
}

// fieldRow matches a row of a table of fields. Its groups are the field's path and its meaning.
var fieldRow = regexp.MustCompile("(?m)^\\| `([^`]+)` \\|[^|]*\\| (.*) \\|$")

// fieldTables writes the tables of fields. The Go types say where one struct ends and the next begins, and the CRDs
// give each field's type and bounds.
type fieldTables struct {
	// structs has every struct of the API, by name.
	structs map[string]apiStruct
	// places has the page and heading of each struct that has a table of its own.
	places map[string]place
}

type apiStruct struct {
	typ    reflect.Type
	schema schema
}

type place struct{ page, anchor string }

// field is one row of a table.
type field struct {
	path     string
	typ      reflect.Type
	schema   schema
	required bool
}

// A table lists all that is below its struct and has no table of its own. So every field is in some table if nothing
// is left over below each kind's spec and status.
func TestEveryFieldIsInATable(t *testing.T) {
	tables := newFieldTables(t)
	if crds := glob(t, "install/crds/*.yaml"); len(crds) != len(kinds) {
		t.Errorf("there are %d CRDs, but the test knows %d kinds", len(crds), len(kinds))
	}
	for _, kind := range kinds {
		for _, f := range tables.fields(kind.typ, tables.structs[kind.typ.Name()].schema, "") {
			if strings.HasPrefix(f.path, "spec.") || strings.HasPrefix(f.path, "status.") {
				t.Errorf("no table of fields has %s of %s", f.path, kind.typ.Name())
			}
		}
	}
}

func newFieldTables(t *testing.T) *fieldTables {
	t.Helper()
	tables := &fieldTables{structs: map[string]apiStruct{}, places: map[string]place{}}
	for _, kind := range kinds {
		tables.addStructs(kind.typ, readSchema(t, "install/crds/"+kind.plural+".yaml"))
	}
	for _, page := range glob(t, "reference/*.md") {
		text := prose(t, page)
		for _, at := range generatedPart.FindAllStringIndex(text, -1) {
			part := generatedPart.FindStringSubmatch(text[at[0]:at[1]])
			if kind, subject := part[2], part[3]; kind == "fields" {
				above := heading.FindAllStringSubmatch(text[:at[0]], -1)
				tables.places[subject] = place{page, anchor(above[len(above)-1][1])}
			}
		}
	}
	return tables
}

// addStructs records typ and the structs below it, each with the first schema that describes it.
func (ft *fieldTables) addStructs(typ reflect.Type, s schema) {
	if _, known := ft.structs[typ.Name()]; known || !isAPIStruct(typ, s) {
		return
	}
	ft.structs[typ.Name()] = apiStruct{typ, s}
	for f := range typ.Fields() {
		if name := jsonName(f); name != "" {
			ft.addStructs(itemType(f.Type), s.Properties[name].item())
		} else {
			ft.addStructs(f.Type, s)
		}
	}
}

// fields returns the rows of typ, with those of the structs below it that have no table of their own.
func (ft *fieldTables) fields(typ reflect.Type, s schema, prefix string) (rows []field) {
	for f := range typ.Fields() {
		name := jsonName(f)
		if name == "" {
			rows = append(rows, ft.nestedFields(f.Type, s, prefix)...)
			continue
		}
		row := field{path: prefix + name, typ: f.Type, schema: s.Properties[name], required: s.requires(name)}
		// A struct that only wraps labels and annotations needs no row beside theirs.
		if name != "metadata" || !isAPIStruct(f.Type, row.schema) {
			rows = append(rows, row)
		}
		below := row.path + "."
		if f.Type.Kind() == reflect.Slice || f.Type.Kind() == reflect.Map {
			below = row.path + "[]."
		}
		rows = append(rows, ft.nestedFields(itemType(f.Type), row.schema.item(), below)...)
	}
	return rows
}

func (ft *fieldTables) nestedFields(typ reflect.Type, s schema, prefix string) []field {
	if _, hasTable := ft.places[typ.Name()]; hasTable || !isAPIStruct(typ, s) {
		return nil
	}
	return ft.fields(typ, s, prefix)
}

// render returns the table of the named struct. It keeps the meanings of the present table, since the CRDs have to
// drop many descriptions to stay small, and a page can link where a description cannot.
func (ft *fieldTables) render(t *testing.T, page, name, present string) string {
	t.Helper()
	described, known := ft.structs[name]
	if !known {
		t.Fatalf("%s has a table of %s, which is no struct of the CRDs", page, name)
	}
	meanings := map[string]string{}
	for _, row := range fieldRow.FindAllStringSubmatch(present, -1) {
		meanings[row[1]] = row[2]
	}
	var table strings.Builder
	table.WriteString("| Field | Type | Meaning |\n|---|---|---|\n")
	for _, f := range ft.fields(described.typ, described.schema, "") {
		meaning := cmp.Or(meanings[f.path], strings.ReplaceAll(f.schema.Description, "\n", " "))
		if meaning == "" {
			t.Errorf("%s gives no meaning for `%s` of %s: write one in its last column", page, f.path, name)
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", f.path, ft.typeCell(page, f), meaning)
	}
	return table.String()
}

func (ft *fieldTables) typeCell(page string, f field) string {
	name := ft.typeName(page, itemType(f.typ), f.schema.item())
	if f.schema.Items != nil {
		name = "list of " + name
	} else if f.schema.AdditionalProperties != nil {
		name = "map of " + name
	}
	parts := append([]string{name}, f.schema.bounds()...)
	if f.required {
		parts = append(parts, "required")
	}
	return strings.Join(parts, ", ")
}

// typeName names a single value, and links to its table if it has one.
func (ft *fieldTables) typeName(page string, typ reflect.Type, s schema) string {
	if at, hasTable := ft.places[typ.Name()]; hasTable && typ.PkgPath() == apiPackage {
		file := filepath.Base(at.page)
		if at.page == page {
			file = ""
		}
		return fmt.Sprintf("[%s](%s#%s)", typ.Name(), file, at.anchor)
	}
	switch {
	case typ.Name() == "Duration" || typ.Name() == "Quantity":
		return strings.ToLower(typ.Name())
	case typ.PkgPath() != apiPackage && s.Properties != nil:
		return typ.Name()
	default:
		return s.plainType()
	}
}

var apiPackage = reflect.TypeFor[v1.Stack]().PkgPath()

// isAPIStruct reports whether typ is one of this API's structs, and the CRD spells out its fields.
func isAPIStruct(typ reflect.Type, s schema) bool {
	return typ.Kind() == reflect.Struct && typ.PkgPath() == apiPackage && s.Properties != nil
}

// itemType returns the type that a pointer, list or map holds, or else typ itself.
func itemType(typ reflect.Type) reflect.Type {
	if typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice || typ.Kind() == reflect.Map {
		return typ.Elem()
	}
	return typ
}

// jsonName is empty for an embedded struct, whose fields stand beside those of its parent.
func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
