package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	secretWords = `(?:password|passwd|secret|token|credentials?|(?:api|access|private|secret)[-_]?key)`
	isWithheld  = "it looks like a credential, and is not printed"
)

var (
	secretName = regexp.MustCompile(`(?i)(` + secretWords + `|authorization|^cookie|[-_]pass)$`)
	// Each alternative has one group, which is the credential.
	secretInText = regexp.MustCompile(`(?i)://[^/\s:@]*:([^/\s@]+)@|\b(?:bearer|authorization["':, ]+basic) +([^\s"']+)|` + secretWords + `=["']?([^\s"'&]+)`)
	secretFlag   = regexp.MustCompile(`(?i)^--?[-\w.]*` + secretWords + `$`)
	// A path, a variable, a placeholder or a switch only points to a credential. A random one may start as they do.
	pointer       = regexp.MustCompile(`^(/[-a-z0-9._/]*$|\$[({]|\$[A-Z][A-Z0-9_]+\b|\{\{|(true|false|-)?$)`)
	anyFlag       = regexp.MustCompile(`^(--[a-z][-a-z0-9._]*|-[a-zA-Z]|-[a-z][-a-z._]*)(=|$)`)
	containerPath = regexp.MustCompile(`ontainers\[\d+\]$`)
	variablePath  = regexp.MustCompile(`ontainers\[\d+\]\.env\[\d+\]$`)
	// The kubelet fills no Secret into probes and hooks.
	probePath = regexp.MustCompile(`\.(exec\.command\[\d+\]|httpGet\.path)$`)
)

// isCredential judges by the name that a text is given under, and by its shape.
func isCredential(name, text string) bool {
	return secretName.MatchString(name) && !pointer.MatchString(text) || credentialsIn(text) != nil
}

// credentialsIn returns the start and end of each credential in a text.
func credentialsIn(text string) (spans [][]int) {
	for _, match := range secretInText.FindAllStringSubmatchIndex(text, -1) {
		for span := range slices.Chunk(match[2:], 2) {
			if span[0] >= 0 && !pointer.MatchString(text[span[0]:span[1]]) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// withoutCredentials copies a value. A container reads its credentials from a Secret instead, and any other is left.
func withoutCredentials(f field) any {
	switch value := f.value.(type) {
	case []any:
		copied := []any{}
		for _, item := range f.items() {
			if kept := withoutCredentials(item); kept != nil {
				copied = append(copied, kept)
			}
		}
		return copied
	case map[string]any:
		name, _ := value["name"].(string)
		if text, _ := value["value"].(string); name != "" && isCredential(name, text) && !variablePath.MatchString(f.path) {
			f.leave(isWithheld)
			return nil
		}
		return mappingWithoutCredentials(f)
	case string:
		if probePath.MatchString(f.path) && credentialsIn(value) != nil {
			f.leave("%s. Write it in place of WITHHELD", isWithheld)
			return "WITHHELD"
		}
	}
	return f.value
}

func mappingWithoutCredentials(f field) map[string]any {
	copied := map[string]any{}
	for _, key := range f.keys() {
		child := f.child(key)
		if text, _ := child.value.(string); strings.HasSuffix(f.path, "annotations") && isCredential(key, text) {
			child.leave(isWithheld)
		} else {
			copied[key] = withoutCredentials(child)
		}
	}
	if containerPath.MatchString(f.path) {
		moveCredentialsToVariables(f, copied)
	}
	return copied
}

// moveCredentialsToVariables has the kubelet fill the credentials of a container's variables and command line in.
func moveCredentialsToVariables(container field, copied map[string]any) {
	variables, _ := copied["env"].([]any)
	name, _ := copied["name"].(string)
	for i, variable := range variables {
		entry, _ := variable.(map[string]any)
		key, _ := entry["name"].(string)
		if text, _ := entry["value"].(string); isCredential(key, text) {
			variables[i] = fromSecret(field{container.object, fmt.Sprintf("%s.env[%d].value", container.path, i), text}, name, key)
		}
	}
	for _, list := range []string{"command", "args"} {
		words, _ := copied[list].([]any)
		previous := ""
		for i, word := range words {
			text, _ := word.(string)
			spans := credentialsIn(text)
			if secretFlag.MatchString(previous) && !pointer.MatchString(text) && !anyFlag.MatchString(text) {
				spans = [][]int{{0, len(text)}}
			}
			previous = text
			if spans == nil {
				continue
			}
			// The whole word moves, so that one key holds it however many credentials it has.
			variable := variableName(fmt.Sprintf("withheld_%s_%d", list, i))
			words[i] = "$(" + variable + ")"
			variables = append(variables, fromSecret(field{container.object, fmt.Sprintf("%s.%s[%d]", container.path, list, i), text}, name, variable))
			copied["env"] = variables
		}
	}
}

func fromSecret(f field, container, variable string) map[string]any {
	key := container + "." + variable
	var expand string
	if strings.Contains(f.text(), "$(") {
		expand = ". Write out each $(VARIABLE) in it, as a Secret's are not expanded"
	}
	f.leave("%s. Put it in the key %s of the Secret %s, or the container cannot start%s", isWithheld, key, f.object.secret, expand)
	return map[string]any{"name": variable, "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": f.object.secret, "key": key}}}
}

func variableName(text string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(text))
}
