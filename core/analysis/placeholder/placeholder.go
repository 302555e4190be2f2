// Package placeholder fills in the {{placeholders}} of an analysis template.
//
// A value stays text wherever it lands: it can end no string and add no path segment. So each provider follows
// its own language just far enough to know where a placeholder stands, and escapes the value for that place.
package placeholder

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// ArgsPrefix begins the name of a placeholder for one of the template's arguments.
	ArgsPrefix = "args."
	// RouteIDSuffix ends the name of a placeholder whose value is a regular expression already.
	RouteIDSuffix = ".routeId"

	// maxExpandedBytes bounds a text once its placeholders are filled in.
	maxExpandedBytes = 16 << 10
)

// Values holds the placeholders other than arguments, by name.
type Values map[string]string

// Scope is the placeholders of one analysis. An argument may itself hold any placeholder but another argument.
type Scope struct {
	Values Values
	Args   map[string]string
}

// Text returns a placeholder's value.
func (s Scope) Text(name string) (string, error) { return s.lookup(name, Verbatim) }

// Pattern returns a regular expression that matches a placeholder's value.
func (s Scope) Pattern(name string) (string, error) { return s.lookup(name, regexp.QuoteMeta) }

// Arguments returns the arguments by their bare names, with their own placeholders filled in.
func (s Scope) Arguments() (map[string]string, error) {
	filled := make(map[string]string, len(s.Args))
	for _, name := range slices.Sorted(maps.Keys(s.Args)) {
		value, err := s.Text(ArgsPrefix + name)
		if err != nil {
			return nil, err
		}
		filled[name] = value
	}
	return filled, nil
}

func (s Scope) lookup(name string, quote func(string) string) (string, error) {
	if argument, ok := strings.CutPrefix(name, ArgsPrefix); ok {
		return s.lookupArgument(argument, quote)
	}
	value, known := s.Values[name]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(s.Values)), ", ")
		return "", fmt.Errorf("{{%s}} is unknown or has no value here: use an argument, or one of %s", name, names)
	}
	if strings.HasSuffix(name, RouteIDSuffix) {
		return value, nil
	}
	return quote(value), nil
}

func (s Scope) lookupArgument(argument string, quote func(string) string) (string, error) {
	text, declared := s.Args[argument]
	if !declared {
		return "", fmt.Errorf("{{%s}} is no argument of the template: add it to spec.args, or correct it",
			ArgsPrefix+argument)
	}
	return Expand(text, quote, func(inner string) (string, error) {
		if strings.HasPrefix(inner, ArgsPrefix) {
			return "", fmt.Errorf("the argument %s refers to {{%s}}: write the value out", argument, inner)
		}
		return s.lookup(inner, quote)
	})
}

// Verbatim returns a text as it is.
func Verbatim(text string) string { return text }

// Expand goes through a text in order. It replaces what is between placeholders by what literal returns, and
// each placeholder by what fill returns. It does not look at either again, so a value cannot bring in a placeholder.
func Expand(text string, literal func(string) string, fill func(name string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			return out.String() + literal(text), nil
		}
		for strings.HasPrefix(text[start:], "{{{") {
			start++ // The first brace is a selector's or an object's.
		}
		name, rest, closed := strings.Cut(text[start+len("{{"):], "}}")
		if !closed {
			return "", errors.New("a {{ has no }}: close the placeholder")
		}
		out.WriteString(literal(text[:start]))
		value, err := fill(strings.TrimSpace(name))
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		if out.Len() > maxExpandedBytes {
			return "", fmt.Errorf("it has over %d bytes with its placeholders filled in: shorten it, or the arguments",
				maxExpandedBytes)
		}
		text = rest
	}
}
