package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/core/quantity"
)

// field is a path in an input object and the value there, which is nil if the object has none.
// Reading a field does not count as handling it: only take, markTaken and the omit methods do.
type field struct {
	object *object
	path   string
	value  any
}

// at returns the field below f at a path of names. It records the names as known, so that a similar name in the input
// is reported as a typo. For keys that the user chooses, such as labels, use child.
func (f field) at(names ...string) field {
	for _, name := range names {
		known := f.object.known[f.path]
		if !slices.Contains(known, name) {
			f.object.known[f.path] = append(known, name)
		}
		f = f.child(name)
	}
	return f
}

// knows records further names that the mapping may have, so that none is taken for a typo of another.
func (f field) knows(names ...string) {
	for _, name := range names {
		f.at(name)
	}
}

func (f field) child(name string) field {
	return field{f.object, document.FieldPath(f.path, name), peek[map[string]any](f)[name]}
}

func (f field) keys() []string { return slices.Sorted(maps.Keys(peek[map[string]any](f))) }

func (f field) items() (items []field) {
	for i, value := range peek[[]any](f) {
		items = append(items, field{f.object, fmt.Sprintf("%s[%d]", f.path, i), value})
	}
	return items
}

// children returns the entries of a mapping or the items of a list, and nothing for any other value.
func (f field) children() (children []field) {
	switch f.value.(type) {
	case []any:
		return f.items()
	case map[string]any:
		for _, key := range f.keys() {
			children = append(children, f.child(key))
		}
	}
	return children
}

func (f field) isSet() bool { return f.value != nil }

func (f field) text() string { return peek[string](f) }

// equalsAny reports whether the field has the same JSON as one of the values.
func (f field) equalsAny(values ...any) bool {
	return slices.ContainsFunc(values, func(value any) bool { return bytes.Equal(encode(value), encode(f.value)) })
}

// markTaken records that the field and all below it need no mention, as they were carried over or have no effect.
func (f field) markTaken() { f.object.taken[f.path] = true }

// omit lists the field, if it is set, as not carried over. If it is omitted twice, the first reason is kept.
func (f field) omit(format string, args ...any) {
	if f.isSet() && !f.isOmitted() {
		f.object.omitted[f.path] = fmt.Sprintf(format, args...)
	}
}

// omitUnless omits the field unless it has one of the values that need no mention, such as its default.
func (f field) omitUnless(why string, harmless ...any) {
	if f.equalsAny(harmless...) {
		f.markTaken()
	} else {
		f.omit("%s", why)
	}
}

// fail records an error in the input. The import goes on to find further errors, and then fails.
func (f field) fail(format string, args ...any) {
	f.object.fail(f.object.Errorf(f.path, format, args...))
}

func (f field) isOmitted() bool {
	_, omitted := f.object.omitted[f.path]
	return omitted
}

// isHandled reports whether the field itself was taken or omitted.
func (f field) isHandled() bool { return f.isOmitted() || f.object.taken[f.path] }

// hasUnhandled reports whether anything at or below the field is neither taken nor omitted.
func (f field) hasUnhandled() bool {
	if f.isHandled() || f.isEmpty() {
		return false
	}
	children := f.children()
	return children == nil || slices.ContainsFunc(children, field.hasUnhandled)
}

// isEmpty reports whether the field has no meaning to lose. An empty mapping can turn a feature on, as emptyDir: {}
// does, so it counts as empty only if it is metadata or the importer knows its fields.
func (f field) isEmpty() bool {
	switch value := f.value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0 && (f.object.known[f.path] != nil || labelsOrAnnotations.MatchString(f.path))
	}
	return f.value == nil
}

// peek returns the value without marking it as taken.
func peek[T any](f field) T {
	value, ok := f.value.(T)
	if !ok && f.isSet() {
		value = decode[T](f, f.value)
	}
	return value
}

// take returns the value without the credentials in it, and marks it as taken.
func take[T any](f field) T {
	f.markTaken()
	return decode[T](f, withoutCredentials(f))
}

func decode[T any](f field, value any) (into T) {
	if value == nil {
		return into
	}
	// An unknown field in a file is an error. In a live object it is only omitted, because the API server has
	// accepted it and may be newer than these Go types.
	if !f.object.live {
		if err := f.object.Explain(f.path, encode(f.value), reflect.TypeFor[T]()); err != nil {
			f.object.fail(err)
			return into
		}
	}
	raw := encode(value)
	if err := quantity.Check(raw, reflect.TypeFor[T]()); err != nil {
		f.fail("%v", err)
		return into
	}
	unknown, err := strictjson.UnmarshalStrict(raw, &into)
	if err != nil {
		f.fail("%v", err)
	}
	for _, refusal := range unknown {
		var named strictjson.FieldError
		if errors.As(refusal, &named) {
			f.object.omitted[strings.ReplaceAll(f.path+"."+named.FieldPath(), ".[", "[")] = noCounterpart
		}
	}
	return into
}

// encode returns a value as JSON. It cannot fail, as all values here came from JSON or are API types.
func encode(value any) []byte {
	raw, _ := json.Marshal(value)
	return raw
}
