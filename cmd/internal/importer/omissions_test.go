package importer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// inert matches the fields whose value rightly has no effect:
// what servers and controllers record, versions of APIs, and names that only tie two places together.
var inert = regexp.MustCompile(`^metadata\.annotations\[".*(revision|last-applied-configuration)"\]$|` +
	`rollouts-pod-template-hash$|Ref\.apiVersion$|managedRoutes|analyses\[\d+\]\.name$|^metadata\.name$|` +
	`route\[\d+\]\.weight$|^spec\.provider$|setHeaderRoute\.name$|templateVariables\.unheardOf$`)

// mutations calls try once with each value changed, and once with a field added to each mapping.
func mutations(value any, path string, put func(any), try func(path string)) {
	switch value := value.(type) {
	case map[string]any:
		value["unheardOf"] = "x"
		try(document.FieldPath(path, "unheardOf"))
		delete(value, "unheardOf")
		for _, key := range (field{value: value}).keys() {
			mutations(value[key], document.FieldPath(path, key), func(v any) { value[key] = v }, try)
		}
		return
	case []any:
		for i := range value {
			mutations(value[i], fmt.Sprintf("%s[%d]", path, i), func(v any) { value[i] = v }, try)
		}
		return
	case string:
		put(value + "x")
	case float64:
		put(value + 1)
	case bool:
		put(!value)
	default:
		return
	}
	try(path)
	put(value)
}

// within reports whether a path is at or below a parent. The empty parent is the whole object.
func within(path, parent string) bool {
	return parent == "" || path == parent || strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[")
}

// The test does not rely on the package's record of taken fields.
// It counts a field as carried over if changing it changes what is printed.
func TestNoFieldIsLostSilently(t *testing.T) {
	for _, file := range samples() {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			documents := must(document.Read(file, nil))
			before := must(convert(documents, Options{}))
			for i, original := range documents {
				var tree map[string]any
				must(0, json.Unmarshal(original.JSON, &tree))
				name := fmt.Sprintf("%s/%s", tree["kind"], tree["metadata"].(map[string]any)["name"])
				listed := regexp.MustCompile(`(?m)^# - `+name+` ?(\S*): `).FindAllStringSubmatch(before, -1)
				mutations(tree, "", nil, func(path string) {
					isListed := slices.ContainsFunc(listed, func(line []string) bool { return within(path, line[1]) })
					if inert.MatchString(path) || isListed {
						return
					}
					documents[i].JSON = encode(tree)
					if after, err := convert(documents, Options{}); err == nil && after == before {
						t.Errorf("%s %s has no effect, and is not listed", name, path)
					}
				})
				documents[i] = original
			}
		})
	}
}
