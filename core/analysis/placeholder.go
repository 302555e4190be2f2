package analysis

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Values holds the placeholders other than arguments, by name.
type Values map[string]string

// RouteIDField ends the name of a placeholder whose value is a regular expression already.
const RouteIDField = ".routeId"

const argsPrefix = "args."

// maxExpanded bounds a text once its placeholders are filled in.
const maxExpanded = 16 << 10

// scope is the placeholders of one analysis. An argument may itself hold any placeholder but another argument.
type scope struct {
	values Values
	args   map[string]string
}

// lookup returns a placeholder's value, as a regular expression that matches it if asPattern is set.
func (s scope) lookup(name string, asPattern bool) (string, error) {
	literal := func(text string) string { return text }
	if asPattern {
		literal = regexp.QuoteMeta
	}
	if argument, isArgument := strings.CutPrefix(name, argsPrefix); isArgument {
		text, declared := s.args[argument]
		if !declared {
			return "", fmt.Errorf("{{%s}} is no argument of the template: add it to spec.args, or correct it", name)
		}
		return expand(text, literal, func(inner string) (string, error) {
			if strings.HasPrefix(inner, argsPrefix) {
				return "", fmt.Errorf("the argument %s refers to {{%s}}: write the value out", argument, inner)
			}
			return s.lookup(inner, asPattern)
		})
	}
	value, known := s.values[name]
	switch {
	case !known:
		return "", fmt.Errorf("{{%s}} is unknown or has no value here: use an argument, or one of %s", name, strings.Join(slices.Sorted(maps.Keys(s.values)), ", "))
	case strings.HasSuffix(name, RouteIDField):
		return value, nil
	}
	return literal(value), nil
}

// arguments returns the arguments with their own placeholders filled in.
func (s scope) arguments() (map[string]string, error) {
	filled := make(map[string]string, len(s.args))
	for _, name := range slices.Sorted(maps.Keys(s.args)) {
		var err error
		if filled[name], err = s.lookup(argsPrefix+name, false); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

// expand passes the parts of a text, in order, through literal and fill. What they return is not looked at again.
func expand(text string, literal func(string) string, fill func(name string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			return out.String() + literal(text), nil
		}
		for strings.HasPrefix(text[start:], "{{{") {
			start++ // The first brace is a selector's or an object's.
		}
		name, rest, closed := strings.Cut(text[start+2:], "}}")
		if !closed {
			return "", errors.New("a {{ has no }}: close the placeholder")
		}
		out.WriteString(literal(text[:start]))
		value, err := fill(strings.TrimSpace(name))
		if err != nil {
			return "", err
		}
		if out.WriteString(value); out.Len() > maxExpanded {
			return "", fmt.Errorf("it has over %d bytes with its placeholders filled in: shorten it, or the arguments", maxExpanded)
		}
		text = rest
	}
}
