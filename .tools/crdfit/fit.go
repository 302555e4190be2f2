package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// object is decoded JSON. It is left untyped so that keywords unknown to this tool pass through.
type object = map[string]any

// description is one droppable text, and the schema that holds it.
type description struct {
	schema object
	depth  int
	// size is what dropping it saves: the key, the value and one comma.
	size int
}

// fit drops descriptions, deepest first and then longest first, until crd has at most
// budget bytes as JSON. It changes nothing else.
func fit(crd object, budget int) error {
	spec, _ := crd["spec"].(object)
	versions, _ := spec["versions"].([]any)
	if len(versions) == 0 {
		return errors.New("the input is not a CRD: it has no spec.versions")
	}
	var found []description
	for _, item := range versions {
		version, _ := item.(object)
		validation, _ := version["schema"].(object)
		found = collect(found, validation["openAPIV3Schema"], 0)
	}
	slices.SortStableFunc(found, func(a, b description) int {
		return cmp.Or(cmp.Compare(b.depth, a.depth), cmp.Compare(b.size, a.size))
	})

	size := jsonSize(crd)
	for _, next := range found {
		if size <= budget {
			break
		}
		delete(next.schema, "description")
		size -= next.size
	}
	// Measure again, as the running size is only an estimate.
	size = jsonSize(crd)
	if size > budget {
		return fmt.Errorf("the CRD has %d bytes without descriptions, and only %d fit", size, budget)
	}
	return nil
}

// collect appends the descriptions at and below a schema to found. It follows only schema keywords, so it never
// mistakes a property that is named "description" for one.
func collect(found []description, node any, depth int) []description {
	schema, ok := node.(object)
	if !ok {
		return found
	}
	if text, ok := schema["description"].(string); ok {
		found = append(found, description{schema, depth, len(`"description":,`) + jsonSize(text)})
	}
	properties, _ := schema["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		found = collect(found, properties[name], depth+1)
	}
	found = collect(found, schema["items"], depth+1)
	return collect(found, schema["additionalProperties"], depth+1)
}

func jsonSize(decoded any) int {
	text, err := json.Marshal(decoded)
	if err != nil {
		panic(err) // What was decoded from JSON can be encoded.
	}
	return len(text)
}
