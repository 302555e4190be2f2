package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/quantity"
)

// maxProblems is where the explanation of a mapping or a list stops. Each problem takes a search for its line.
const maxProblems = 100

// Explain returns what Decode would find wrong with the part of the document at a path, if it had the type t.
// It serves documents that have no Go type as a whole.
func (d Document) Explain(path string, part []byte, t reflect.Type) error {
	return errors.Join(d.explain(part, t, d.locate(path))...)
}

// explain walks a value beside its Go type, and returns an error for each field that the decoder would refuse.
// The decoder's own errors are not enough: they stop at the first wrong type, leave list indexes out of the path, and
// have no path for a bad duration or quantity.
func (d Document) explain(raw json.RawMessage, t reflect.Type, at location) []error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	problem := func(message string) []error { return []error{d.problem(at.key, at.path, message)} }
	var entries map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		if refusal, costly := errors.AsType[*quantity.Error](quantity.Check(raw, t)); costly {
			return problem(refusal.Problem)
		}
		if err := json.Unmarshal(raw, reflect.New(t).Interface()); err != nil {
			return problem(fmt.Sprintf("is no %s: %v", t.Name(), err))
		}
	case (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && json.Unmarshal(raw, &entries) == nil:
		return d.explainEntries(entries, t, at)
	case t.Kind() == reflect.Slice && json.Unmarshal(raw, &items) == nil:
		return d.explainItems(items, t.Elem(), at)
	case json.Unmarshal(raw, reflect.New(t).Interface()) != nil:
		return problem(mismatch(raw, t))
	}
	return nil
}

// explainEntries explains each entry of a mapping, whose type t is a struct or a map.
func (d Document) explainEntries(entries map[string]json.RawMessage, t reflect.Type, at location) (problems []error) {
	known := fieldsOf(t)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if len(problems) >= maxProblems {
			break
		}
		entryType := known[name]
		if t.Kind() == reflect.Map {
			entryType = t.Elem()
			if d.explain(entries[name], entryType, location{}) == nil {
				continue // A map may be huge, so only an entry with a problem is searched for.
			}
		}
		entry := at.field(name)
		if entryType == nil {
			remedy := suggest(name, slices.Sorted(maps.Keys(known)))
			problems = append(problems, d.problem(entry.key, entry.path, "unknown field: "+remedy))
			continue
		}
		problems = append(problems, d.explain(entries[name], entryType, entry)...)
	}
	return problems
}

func (d Document) explainItems(items []json.RawMessage, itemType reflect.Type, at location) (problems []error) {
	for i, item := range items {
		if len(problems) >= maxProblems {
			break
		}
		problems = append(problems, d.explain(item, itemType, at.item(i))...)
	}
	return problems
}

// fieldsOf returns the fields of a struct by their names in JSON. A struct's own fields hide those that it embeds.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	own := map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "":
			maps.Copy(fields, fieldsOf(f.Type))
		case f.IsExported() && name != "-":
			own[cmp.Or(name, f.Name)] = f.Type
		}
	}
	maps.Copy(fields, own)
	return fields
}

// mismatch says that a value has the wrong type. It does not repeat the value, which may be a secret.
func mismatch(raw json.RawMessage, t reflect.Type) string {
	want := describeType(t)
	isScalar := raw[0] != '{' && raw[0] != '['
	if t.Kind() == reflect.String && isScalar {
		want += ": put it in quotes"
	}
	return fmt.Sprintf("is %s, but must be %s", describeValue(raw), want)
}

func describeValue(raw json.RawMessage) string {
	switch raw[0] {
	case '{':
		return "a mapping"
	case '[':
		return "a list"
	case '"':
		return "text"
	case 't', 'f':
		return "a boolean"
	default:
		return "a number"
	}
}

func describeType(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt() || zero.CanUint():
		return "a whole number that fits " + t.Kind().String()
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "a list"
	default:
		return "a mapping"
	}
}
