package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Manifest returns the objects as YAML. Comments at the top list the omissions, cautions and endpoints.
func (r *Result) Manifest() (string, error) {
	var out strings.Builder
	comment := func(format string, args ...any) {
		// YAML knows more line breaks than \n, and any of them would end the comment. So print only printable runes.
		out.WriteString(strings.TrimRight("# "+strings.Map(printable, fmt.Sprintf(format, args...)), " ") + "\n")
	}
	section := func(title string, entries int) {
		if entries > 0 {
			comment("")
			comment("%s", title)
		}
	}
	comment("Imported from %s.", r.From)
	section("Not carried over:", len(r.Omissions))
	for _, omission := range r.Omissions {
		comment("- %s: %s", strings.TrimSpace(omission.Object+" "+omission.Path), omission.Why)
	}
	section("Before you apply:", len(r.Cautions))
	for _, caution := range r.Cautions {
		comment("- %s", caution)
	}
	section("The controller's --analysis-endpoints file needs:", len(r.Endpoints))
	for i, endpoint := range r.Endpoints {
		if i == 0 {
			comment("endpoints:")
		}
		comment("- name: %s", endpoint.Name)
		comment("  url: %s", endpoint.URL)
	}

	// The templates come first, so that they exist when the StackSet needs them.
	var objects []json.RawMessage
	for _, template := range r.Templates {
		objects = append(objects, encode(template))
	}
	for _, raw := range append(objects, encode(r.StackSet)) {
		var tree any
		if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw, &tree); err != nil {
			return "", err
		}
		prune(tree)
		text, err := yaml.Marshal(tree)
		if err != nil {
			return "", err
		}
		out.WriteString("---\n" + string(text))
	}
	return out.String(), nil
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// prune removes the nulls and empty values that are there only because Go's types always write them.
func prune(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			prune(item)
		}
	case map[string]any:
		for key, value := range tree {
			if hasUserKeys(key, value) {
				continue
			}
			prune(value)
			if isEncodingArtifact(key, value) {
				delete(tree, key)
			}
		}
	}
}

// hasUserKeys reports whether a value is a mapping whose keys the user chose, so that none may be pruned.
// The args of an analysis are such a mapping, but those of a container or a template are a list.
func hasUserKeys(key string, value any) bool {
	_, isList := value.([]any)
	return value != nil && !isList &&
		slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector", "args"}, key)
}

// isEncodingArtifact reports whether an entry is a zero value that means the same as no entry.
// Other empty values must stay, as some have a meaning, such as emptyDir: {}.
func isEncodingArtifact(key string, value any) bool {
	if value == nil {
		return true
	}
	switch key {
	case "path":
		return value == ""
	case "targetPort":
		return value == int64(0)
	case "metadata", "resources", "securityContext", "service":
		mapping, isMapping := value.(map[string]any)
		return isMapping && len(mapping) == 0
	}
	return false
}
