package web

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/stackshift-io/stackshift/core/model"
)

const byteOrderMark = "\uFEFF"

// find returns what the path matches in the body of a reply, other than nulls.
func (p *jsonPath) find(body []byte) ([]any, error) {
	if p.alternatives*len(body) > maxCost {
		return nil, model.SafeError("jsonPath is too costly for a reply of this size: use fewer unions")
	}
	var tree any
	if json.Unmarshal(bytes.TrimPrefix(body, []byte(byteOrderMark)), &tree) != nil {
		return nil, model.SafeError("the reply is not JSON")
	}
	if tree == nil {
		return nil, nil
	}
	if p.descents > 0 && deeperThan(tree, maxDepth) {
		return nil, model.SafeErrorf(
			"jsonPath is too costly for a reply that is nested more than %d deep: do without ..", maxDepth)
	}

	finder := jsonpath.New("").AllowMissingKeys(true)
	if finder.Parse(p.text) != nil {
		return nil, errSyntax
	}
	results, err := finder.FindResults(tree)
	switch {
	case err == nil:
		return valuesOf(results[0])
	case p.meansAbsent(err):
		return nil, nil
	}
	return nil, model.SafeError(
		"jsonPath does not fit the reply: it indexes, filters or compares a value of another type or length")
}

// meansAbsent reports whether the library has failed on the only value in question,
// because that is absent or null. The library has no error values, so this goes by the text.
func (p *jsonPath) meansAbsent(err error) bool {
	switch p.forks {
	case 0:
		return strings.HasPrefix(err.Error(), "array index out of bounds")
	case 1:
		return strings.HasPrefix(err.Error(), "<nil> is not array")
	}
	return false
}

func valuesOf(matches []reflect.Value) ([]any, error) {
	var values []any
	for _, match := range matches {
		switch value := match.Interface().(type) {
		case nil, byte: // To the library, a text is a list of bytes.
		default:
			values = append(values, value)
		}
		if len(values) > model.MaxValues {
			return nil, model.ErrTooManyValues
		}
	}
	return values, nil
}

func deeperThan(tree any, levels int) bool {
	switch tree := tree.(type) {
	case map[string]any:
		for _, child := range tree {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	case []any:
		for _, child := range tree {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	}
	return false
}
