package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// field is a place in an object, which may be empty. Looking at it leaves it
// unaccounted for: only the methods that say so take it or leave it.
type field struct {
	object *object
	path   string
	value  any
}

// at descends, and so declares the names as known ones.
func (f field) at(names ...string) field {
	for _, name := range names {
		if known := f.object.known[f.path]; !slices.Contains(known, name) {
			f.object.known[f.path] = append(known, name)
		}
		f = f.child(name)
	}
	return f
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

func (f field) set() bool { return f.value != nil }

func (f field) text() string { return peek[string](f) }

func (f field) is(values ...any) bool {
	return slices.ContainsFunc(values, func(value any) bool { return string(encode(value)) == string(encode(f.value)) })
}

// done accounts for the field and all below it as carried over.
func (f field) done() { f.object.taken[f.path] = true }

// leave lists the field, if it is set, as not carried over. The first reason stands.
func (f field) leave(format string, args ...any) {
	if _, left := f.object.left[f.path]; f.set() && !left {
		f.object.left[f.path] = fmt.Sprintf(format, args...)
	}
}

// leaveUnless leaves the field unless it has one of the values that need no mention, such as its default.
func (f field) leaveUnless(why string, usual ...any) {
	if f.is(usual...) {
		f.done()
	} else {
		f.leave("%s", why)
	}
}

func (f field) fail(format string, args ...any) {
	f.object.fail(f.object.Errorf(f.path, format, args...))
}

// unread reports whether anything at or below the field is neither taken nor left.
func (f field) unread() bool {
	if _, left := f.object.left[f.path]; left || f.object.taken[f.path] || f.empty() {
		return false
	}
	children := f.children()
	return children == nil || slices.ContainsFunc(children, field.unread)
}

// empty is for what says nothing. An empty mapping may be a switch, unless a rule has looked into it or it is metadata.
func (f field) empty() bool {
	switch value := f.value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0 && (f.object.known[f.path] != nil || labelsOrAnnotations.MatchString(f.path))
	}
	return f.value == nil
}

// peek returns the value without accounting for it.
func peek[T any](f field) T {
	value, is := f.value.(T)
	if !is && f.set() {
		value = decode[T](f, f.value)
	}
	return value
}

// take returns the value without the credentials in it, and accounts for it.
func take[T any](f field) T {
	f.done()
	return decode[T](f, withoutCredentials(f))
}

func decode[T any](f field, value any) (into T) {
	if value == nil {
		return into
	}
	// A cluster has checked the names, and may be newer than these types.
	if !f.object.live {
		if err := f.object.Explain(f.path, encode(f.value), reflect.TypeFor[T]()); err != nil {
			f.object.fail(err)
			return into
		}
	}
	unknown, err := strictjson.UnmarshalStrict(encode(value), &into)
	if err != nil {
		f.fail("%v", err)
	}
	for _, refusal := range unknown {
		var named strictjson.FieldError
		if errors.As(refusal, &named) {
			f.object.left[strings.ReplaceAll(f.path+"."+named.FieldPath(), ".[", "[")] = noCounterpart
		}
	}
	return into
}

// encode cannot fail, as all values here came from JSON or are API types.
func encode(value any) []byte {
	raw, _ := json.Marshal(value)
	return raw
}
