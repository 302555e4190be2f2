package compat

import (
	"encoding/json"
	"maps"
	"slices"
)

// JSONKeys returns the path and type of every value in a document, as in ".stacks[].name string".
// A null has no type to depend on, and is left out.
func JSONKeys(document []byte) ([]string, error) {
	var root any
	if err := json.Unmarshal(document, &root); err != nil {
		return nil, err
	}
	return keysOf("", root), nil
}

func keysOf(path string, value any) []string {
	var keys []string
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			keys = append(keys, keysOf(path+"."+name, value[name])...)
		}
	case []any:
		keys = append(keys, path+" array")
		for _, item := range value {
			keys = append(keys, keysOf(path+"[]", item)...)
		}
	case string:
		keys = append(keys, path+" string")
	case float64:
		keys = append(keys, path+" number")
	case bool:
		keys = append(keys, path+" boolean")
	}
	return keys
}
