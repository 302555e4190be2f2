package importer

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	secretWords    = `(?:password|passwd|secret|token|credentials?|(?:api|access|private|secret)[-_]?key)`
	withheldReason = "it looks like a credential, and is not printed"
)

var (
	secretName = regexp.MustCompile(`(?i)(` + secretWords + `|authorization|^cookie|[-_]pass)$`)
	// secretInText matches a password in a URL, an authorization header, and an assignment such as token=VALUE.
	// Each alternative has one group, which is the credential.
	secretInText = regexp.MustCompile(`(?i)://[^/\s:@]*:([^/\s@]+)@` +
		`|\b(?:bearer|authorization["':, ]+basic) +([^\s"']+)` +
		`|` + secretWords + `=["']?([^\s"'&]+)`)
	secretFlag = regexp.MustCompile(`(?i)^--?[-\w.]*` + secretWords + `$`)
	// notSecret matches a value that is no credential even under a name that suggests one: a path, a variable, a
	// placeholder or a boolean. The patterns are narrow, because a random password may also begin with / or $.
	notSecret     = regexp.MustCompile(`^(/[-a-z0-9._/]*$|\$[({]|\$[A-Z][A-Z0-9_]+\b|\{\{|(true|false|-)?$)`)
	anyFlag       = regexp.MustCompile(`^(--[a-z][-a-z0-9._]*|-[a-zA-Z]|-[a-z][-a-z._]*)(=|$)`)
	containerPath = regexp.MustCompile(`ontainers\[\d+\]$`)
	variablePath  = regexp.MustCompile(`ontainers\[\d+\]\.env\[\d+\]$`)
	// probePath matches the texts of probes and lifecycle hooks, into which the kubelet cannot insert a Secret.
	probePath = regexp.MustCompile(`\.(exec\.command\[\d+\]|httpGet\.path)$`)
)

// isCredential reports whether a text looks like a credential, by the name that it is given under or by its content.
func isCredential(name, text string) bool {
	return (secretName.MatchString(name) && !notSecret.MatchString(text)) || containsCredential(text)
}

// containsCredential reports whether a text has a credential in it, such as the password of a URL.
func containsCredential(text string) bool {
	for _, match := range secretInText.FindAllStringSubmatch(text, -1) {
		for _, group := range match[1:] {
			if group != "" && !notSecret.MatchString(group) {
				return true
			}
		}
	}
	return false
}

// withoutCredentials returns a copy of a field's value that is safe to print. A credential in a container's variables
// or command line becomes a reference to a Secret. Any other credential is omitted.
func withoutCredentials(f field) any {
	switch value := f.value.(type) {
	case []any:
		copied := []any{}
		for _, item := range f.items() {
			kept := withoutCredentials(item)
			if kept != nil {
				copied = append(copied, kept)
			}
		}
		return copied
	case map[string]any:
		name, _ := value["name"].(string)
		text, _ := value["value"].(string)
		if name != "" && isCredential(name, text) && !variablePath.MatchString(f.path) {
			f.omit(withheldReason)
			return nil
		}
		return mappingWithoutCredentials(f)
	case string:
		if probePath.MatchString(f.path) && containsCredential(value) {
			f.omit("%s. Write it in place of WITHHELD", withheldReason)
			return "WITHHELD"
		}
	}
	return f.value
}

func mappingWithoutCredentials(f field) map[string]any {
	copied := map[string]any{}
	for _, key := range f.keys() {
		child := f.child(key)
		text, _ := child.value.(string)
		if strings.HasSuffix(f.path, "annotations") && isCredential(key, text) {
			child.omit(withheldReason)
		} else {
			copied[key] = withoutCredentials(child)
		}
	}
	if containerPath.MatchString(f.path) {
		moveCredentialsToVariables(f, copied)
	}
	return copied
}

// moveCredentialsToVariables edits the copy of a container, so that each credential in its variables and its command
// line comes from a variable that the kubelet reads from a Secret.
func moveCredentialsToVariables(container field, copied map[string]any) {
	variables, _ := copied["env"].([]any)
	name, _ := copied["name"].(string)
	for i, variable := range variables {
		entry, _ := variable.(map[string]any)
		key, _ := entry["name"].(string)
		text, _ := entry["value"].(string)
		if isCredential(key, text) {
			path := fmt.Sprintf("%s.env[%d].value", container.path, i)
			variables[i] = fromSecret(field{container.object, path, text}, name, key)
		}
	}
	for _, list := range []string{"command", "args"} {
		words, _ := copied[list].([]any)
		previous := ""
		for i, word := range words {
			text, _ := word.(string)
			isValueOfSecretFlag := secretFlag.MatchString(previous) &&
				!notSecret.MatchString(text) && !anyFlag.MatchString(text)
			previous = text
			if !isValueOfSecretFlag && !containsCredential(text) {
				continue
			}
			// The whole word moves to the Secret, so that it needs one key however many credentials it holds.
			variable := variableName(fmt.Sprintf("withheld_%s_%d", list, i))
			words[i] = "$(" + variable + ")"
			path := fmt.Sprintf("%s.%s[%d]", container.path, list, i)
			variables = append(variables, fromSecret(field{container.object, path, text}, name, variable))
			copied["env"] = variables
		}
	}
}

// fromSecret omits a field that holds a credential, and returns a variable that reads the value from a Secret instead.
func fromSecret(f field, container, variable string) map[string]any {
	key := container + "." + variable
	var expand string
	if strings.Contains(f.text(), "$(") {
		expand = ". Write out each $(VARIABLE) in it, as a Secret's are not expanded"
	}
	f.omit("%s. Put it in the key %s of the Secret %s, or the container cannot start%s",
		withheldReason, key, f.object.secret, expand)
	return map[string]any{
		"name":      variable,
		"valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": f.object.secret, "key": key}},
	}
}

func variableName(text string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(text))
}

// testsCredential reports whether a test of a header has a credential as its value or in its pattern.
// A pattern for Cookie is how routers look for one cookie among several, so only its content counts.
func testsCredential(header, value, pattern string) bool {
	if strings.EqualFold(header, "cookie") && value == "" {
		return containsCredential(pattern)
	}
	return isCredential(header, value+pattern)
}
