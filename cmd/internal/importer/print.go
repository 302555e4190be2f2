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

// Manifest returns the objects as YAML. Comments above each application's list its omissions, cautions and endpoints.
func (b *Batch) Manifest() (string, error) {
	var out page
	if b.Unrelated != nil {
		out.comment("Imported %d applications.", len(b.Results))
		out.list("Part of none:", b.Unrelated)
	}
	printed := map[string]bool{}
	for _, r := range b.Results {
		if out.Len() > 0 {
			out.WriteString("---\n")
		}
		out.notes(r)
		// The templates come first, so that they exist when the StackSet needs them.
		var objects []json.RawMessage
		for _, template := range r.Templates {
			objects = append(objects, encode(template))
		}
		for _, raw := range append(objects, encode(r.StackSet)) {
			if printed[string(raw)] {
				continue // Several applications use this template.
			}
			printed[string(raw)] = true
			if err := out.object(raw); err != nil {
				return "", err
			}
		}
	}
	return out.String(), nil
}

// Notes counts what the comments list as not carried over, and reports whether they have anything to read.
func (b *Batch) Notes() (omissions int, found bool) {
	omissions = len(b.Unrelated)
	for _, r := range b.Results {
		omissions += len(r.Omissions)
		found = found || len(r.Staying)+len(r.Cautions) > 0
	}
	return omissions, found || omissions > 0
}

// page is a manifest in the making.
type page struct{ strings.Builder }

func (p *page) comment(format string, args ...any) {
	// YAML knows more line breaks than \n, and any of them would end the comment. So print only printable runes.
	p.WriteString(strings.TrimRight("# "+strings.Map(printable, fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) section(title string, entries int) {
	if entries > 0 {
		p.comment("")
		p.comment("%s", title)
	}
}

func (p *page) list(title string, omissions []Omission) {
	p.section(title, len(omissions))
	for _, omission := range omissions {
		p.comment("- %s: %s", strings.TrimSpace(omission.Object+" "+omission.Path), omission.Why)
	}
}

func (p *page) notes(r *Result) {
	p.comment("Imported from %s.", r.From)
	p.list("Not carried over:", r.Omissions)
	p.list("Keep these:", r.Staying)
	p.list("Leave these out of Git:", r.Borrowed)
	p.section("Before you apply:", len(r.Cautions))
	for _, caution := range r.Cautions {
		p.comment("- %s", caution)
	}
	p.section("The controller's --analysis-endpoints file needs:", len(r.Endpoints))
	for i, endpoint := range r.Endpoints {
		if i == 0 {
			p.comment("endpoints:")
		}
		p.comment("- name: %s", endpoint.Name)
		p.comment("  url: %s", endpoint.URL)
	}
}

func (p *page) object(raw json.RawMessage) error {
	var tree any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw, &tree); err != nil {
		return err
	}
	prune(tree)
	text, err := yaml.Marshal(tree)
	p.WriteString("---\n" + string(text))
	return err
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
		if lifecycle, _ := tree["stackLifecycle"].(map[string]any); len(lifecycle) == 0 && tree["workloadRef"] != nil {
			delete(tree, "stackLifecycle") // Only CRDs that know no workloadRef require it.
		}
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
