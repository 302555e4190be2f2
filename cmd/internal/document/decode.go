package document

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	syntax "go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"

	"github.com/stackshift-io/stackshift/core/quantity"
)

// Decode fills what a pointer points at, as the API server would under strict validation.
// The error has a line for each field that is unknown, repeated or of a wrong type.
func (d Document) Decode(into any) error {
	problems := d.repeatedWithin(d.root, "")
	var refusals []error
	err := quantity.Check(d.JSON, reflect.TypeOf(into))
	if err == nil {
		refusals, err = strictjson.UnmarshalStrict(d.JSON, into)
	}
	if err != nil {
		refusals = append(refusals, err)
	}
	if len(refusals) > 0 {
		problems = append(problems, d.explain(d.JSON, reflect.TypeOf(into), d.locate(""))...)
	}
	if len(problems) == 0 {
		for _, refusal := range refusals {
			problems = append(problems, d.problem(nil, "", refusal.Error()))
		}
	}
	return errors.Join(problems...)
}

// repeated reports the keys that a mapping has twice. It reads the YAML tree, as the JSON keeps only one of them.
func (d Document) repeated(mapping *syntax.Node, path string) (problems []error) {
	if mapping == nil || mapping.Kind != syntax.MappingNode {
		return nil
	}
	seen := map[string]*syntax.Node{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		key := entry[0]
		if first, ok := seen[key.Value]; ok && key.Tag != "!!merge" {
			message := fmt.Sprintf("is already set on line %d: keep one", d.lineOf(first))
			problems = append(problems, d.problem(key, FieldPath(path, key.Value), message))
		}
		seen[key.Value] = key
	}
	return problems
}

// repeatedWithin reports the repeated keys of every mapping at or below a node.
func (d Document) repeatedWithin(node *syntax.Node, path string) []error {
	if node == nil {
		return nil
	}
	problems := d.repeated(node, path)
	for i, child := range node.Content {
		if node.Kind == syntax.SequenceNode {
			problems = append(problems, d.repeatedWithin(child, itemPath(path, i))...)
		} else if i%2 == 1 { // The children of a mapping alternate between keys and values.
			problems = append(problems, d.repeatedWithin(child, FieldPath(path, node.Content[i-1].Value))...)
		}
	}
	return problems
}
