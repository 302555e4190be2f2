package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
	"github.com/stackshift-io/stackshift/core/model"
)

// An evaluation cannot be interrupted, so its cost is bounded before it begins. Each step goes down the tree, which has no
// more values than the reply has bytes. Only a union or a second .. can come to a value twice, and .. copies it at each level.
const (
	// maxDepth is how deep a reply may be that .. searches.
	maxDepth = 32
	// heavyCost is the cost from which evaluations take turns, as a tree takes many times the memory of its text.
	heavyCost = 64 << 10
)

var heavyTurns = make(chan struct{}, 2)

// find returns what the path matches in a reply, other than nulls.
func find(ctx context.Context, p *webrule.JSONPath, body []byte) ([]any, error) {
	cost := p.Alternatives * len(body)
	if cost > webrule.MaxCost {
		return nil, failure("jsonPath is too costly for a reply of this size: use fewer unions")
	}
	if cost >= heavyCost {
		select {
		case heavyTurns <- struct{}{}:
			defer func() { <-heavyTurns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	var tree any
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &tree) != nil {
		return nil, failure("the reply is not JSON")
	}
	if tree == nil {
		return nil, nil
	}
	if p.Descents > 0 && deeperThan(tree, maxDepth) {
		return nil, failf("jsonPath is too costly for a reply that is nested more than %d deep: do without ..", maxDepth)
	}
	finder := jsonpath.New("").AllowMissingKeys(true)
	if finder.Parse(p.Text) != nil {
		return nil, failure(webrule.ErrJSONPath.Error())
	}
	results, err := finder.FindResults(tree)
	switch {
	case err == nil:
		return decoded(results[0])
	case isMissing(p, err):
		return nil, nil
	}
	return nil, failure("jsonPath does not fit the reply: it indexes, filters or compares a value of another type or length")
}

// isMissing reports whether the library has failed on the only value in question, because that is absent or null. It has no error values.
func isMissing(p *webrule.JSONPath, err error) bool {
	return p.Forks == 0 && strings.HasPrefix(err.Error(), "array index out of bounds") ||
		p.Forks == 1 && strings.HasPrefix(err.Error(), "<nil> is not array")
}

func decoded(matches []reflect.Value) (values []any, _ error) {
	for _, match := range matches {
		switch value := match.Interface().(type) {
		case nil, byte: // To the library, a text is a list of bytes.
		default:
			if values = append(values, value); len(values) > model.MaxValues {
				return nil, errTooMany
			}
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
