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

// Manifest returns the objects as YAML, after comments that hold all else.
func (r *Result) Manifest() (string, error) {
	var out strings.Builder
	comment := func(format string, args ...any) {
		// YAML has more line breaks than \n, and each would end the comment.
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

// prune removes the nulls and empty values that Go's types write. Others, as in emptyDir: {}, mean something.
func prune(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			prune(item)
		}
	case map[string]any:
		for key, value := range tree {
			if slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector", "args"}, key) && value != nil {
				if _, isList := value.([]any); !isList {
					continue // The keys are the user's.
				}
			}
			prune(value)
			mapping, isMapping := value.(map[string]any)
			if value == nil || key == "path" && value == "" || key == "targetPort" && value == int64(0) ||
				isMapping && len(mapping) == 0 && slices.Contains([]string{"metadata", "resources", "securityContext", "service"}, key) {
				delete(tree, key)
			}
		}
	}
}
