package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Hash returns a letter and seven hex digits that identify the fields which are set in a value. Hashes are
// stored and are part of names, so the same value must give the same hash in every later version of the controller.
func Hash[T any](value T) string {
	encoded, err := canonical(value)
	if err != nil {
		panic(err) // What was decoded from JSON encodes.
	}
	sum := sha256.Sum256(encoded)
	return "h" + hex.EncodeToString(sum[:4])[:7]
}

// canonical returns a value as JSON with sorted keys and without the fields that are not set.
func canonical[T any](value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return json.Marshal(withoutUnset(tree))
}

// withoutUnset drops what Go's types add to a user's text, which differs between versions of Kubernetes'
// libraries. Other empty objects stay, as an empty selector is not the same as none.
func withoutUnset(node any) any {
	switch node := node.(type) {
	case []any:
		for i := range node {
			node[i] = withoutUnset(node[i])
		}
	case map[string]any:
		for field, value := range node {
			object, isObject := withoutUnset(value).(map[string]any)
			addedByGo := slices.Contains([]string{"metadata", "resources", "spec", "status"}, field)
			if value == nil || isObject && len(object) == 0 && addedByGo {
				delete(node, field)
			}
		}
	}
	return node
}

// Fit makes a name fit for any kind of object, and no longer than a limit. One that has to change ends in its hash.
func Fit(name string, limit int) string {
	if len(name) <= limit && validation.IsDNS1035Label(name) == nil {
		return name
	}
	hash := Hash(name)
	fit := strings.ReplaceAll(name, ".", "-")
	if fit < "a" {
		fit = "x" + fit // A Service's name must start with a letter.
	}
	return strings.TrimRight(fit[:min(len(fit), limit-len(hash)-1)], "-") + "-" + hash
}
