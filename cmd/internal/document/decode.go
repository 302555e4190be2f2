package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	syntax "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	strictjson "sigs.k8s.io/json"
)

// longExponent ends a quantity like 1e-999999999, which would take hours to parse.
var longExponent = regexp.MustCompile(`[0-9.][eE][+-]?[0-9]{4,}\s*"`)

// Decode fills what a pointer points at, as the API server would under strict validation.
// The error has a line for each field that is unknown, repeated or of a wrong type.
func (d Document) Decode(into any) error {
	problems := d.repeatedWithin(d.root, "")
	if longExponent.Match(d.JSON) {
		if found := d.explain(d.JSON, reflect.TypeOf(into), d.root, d.root, ""); found != nil {
			return errors.Join(append(problems, found...)...)
		}
	}
	refusals, err := strictjson.UnmarshalStrict(d.JSON, into)
	if err != nil {
		refusals = append(refusals, err)
	}
	if len(refusals) > 0 {
		problems = append(problems, d.explain(d.JSON, reflect.TypeOf(into), d.root, d.root, "")...)
	}
	if len(problems) == 0 {
		for _, refusal := range refusals {
			problems = append(problems, d.problem(nil, "", refusal.Error()))
		}
	}
	return errors.Join(problems...)
}

// repeated finds the keys that a mapping has twice. They are lost on the way from YAML to JSON.
func (d Document) repeated(mapping *syntax.Node, path string) (problems []error) {
	if mapping == nil || mapping.Kind != syntax.MappingNode {
		return nil
	}
	seen := map[string]*syntax.Node{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		key := entry[0]
		if first := seen[key.Value]; first != nil && key.Tag != "!!merge" {
			problems = append(problems, d.problem(key, fieldPath(path, key.Value), fmt.Sprintf("is already set on line %d: keep one", d.lineOf(first))))
		}
		seen[key.Value] = key
	}
	return problems
}

func (d Document) repeatedWithin(node *syntax.Node, path string) []error {
	if node == nil {
		return nil
	}
	problems := d.repeated(node, path)
	for i, child := range node.Content {
		if node.Kind == syntax.SequenceNode {
			problems = append(problems, d.repeatedWithin(child, itemPath(path, i))...)
		} else if i%2 == 1 {
			problems = append(problems, d.repeatedWithin(child, fieldPath(path, node.Content[i-1].Value))...)
		}
	}
	return problems
}

// explain finds what the decoder has refused. The decoder's own errors stop at the first wrong
// type, leave the positions in lists out of its path, and have no path for a bad duration or quantity.
func (d Document) explain(raw json.RawMessage, t reflect.Type, at, node *syntax.Node, path string) (problems []error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var entries map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case t == reflect.TypeFor[resource.Quantity]() && longExponent.Match(raw):
		return []error{d.problem(at, path, "has an exponent of more than three digits: give a quantity such as 64Mi")}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		if err := json.Unmarshal(raw, reflect.New(t).Interface()); err != nil {
			return []error{d.problem(at, path, fmt.Sprintf("is no %s: %v", t.Name(), err))}
		}
	case (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && json.Unmarshal(raw, &entries) == nil:
		known := fieldsOf(t)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			key, value := field(node, name)
			inner := known[name]
			if t.Kind() == reflect.Map {
				inner = t.Elem()
			}
			if inner == nil {
				problems = append(problems, d.problem(cmp.Or(key, at), fieldPath(path, name), "unknown field: "+suggest(name, slices.Sorted(maps.Keys(known)))))
				continue
			}
			problems = append(problems, d.explain(entries[name], inner, cmp.Or(key, at), value, fieldPath(path, name))...)
		}
	case t.Kind() == reflect.Slice && json.Unmarshal(raw, &items) == nil:
		for i, item := range items {
			problems = append(problems, d.explain(item, t.Elem(), cmp.Or(element(node, i), at), element(node, i), itemPath(path, i))...)
		}
	case json.Unmarshal(raw, reflect.New(t).Interface()) != nil:
		return []error{d.problem(at, path, mismatch(raw, t))}
	}
	return problems
}

// fieldsOf returns the fields of a struct by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields, own := map[string]reflect.Type{}, map[string]reflect.Type{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && name == "":
			maps.Copy(fields, fieldsOf(f.Type))
		case f.IsExported() && name != "-":
			own[cmp.Or(name, f.Name)] = f.Type
		}
	}
	maps.Copy(fields, own)
	return fields
}

// mismatch does not repeat the value, which may be a secret.
func mismatch(raw json.RawMessage, t reflect.Type) string {
	have := cmp.Or(map[byte]string{'{': "a mapping", '[': "a list", '"': "text", 't': "a boolean", 'f': "a boolean"}[raw[0]], "a number")
	var want string
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String && raw[0] != '{' && raw[0] != '[':
		want = "text: put it in quotes"
	case t.Kind() == reflect.String:
		want = "text"
	case t.Kind() == reflect.Bool:
		want = "true or false"
	case zero.CanInt() || zero.CanUint():
		want = "a whole number that fits " + t.Kind().String()
	case zero.CanFloat():
		want = "a number"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		want = "base64"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		want = "a list"
	default:
		want = "a mapping"
	}
	return fmt.Sprintf("is %s, but must be %s", have, want)
}
