package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	syntax "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
)

// Document is one YAML document or JSON value of a file.
type Document struct {
	File string
	// Line is where the document begins, from 1.
	Line int
	JSON []byte

	// root is the YAML tree, which is used only to find lines. It is nil for JSON that is not valid YAML.
	// Its line numbers are relative: the file has linesBefore lines ahead of the text that it was parsed from.
	root        *syntax.Node
	linesBefore int
	// listed is the type that an enclosing List implies for its items, such as Stack for a StackList.
	listed metav1.TypeMeta
}

// Position returns FILE:LINE.
func (d Document) Position() string { return fmt.Sprintf("%s:%d", d.File, d.Line) }

// Type returns the apiVersion and kind of a Kubernetes object. They are empty if the document has none.
func (d Document) Type() metav1.TypeMeta {
	var own metav1.TypeMeta
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(d.JSON, &own) // Decode tells what is wrong.
	if own.Kind == "" && d.listed.Kind != "" {
		return d.listed
	}
	return own
}

// Error is a problem at a line of a file. Path is empty if the problem is not about a single field.
type Error struct {
	File          string
	Line          int
	Path, Message string
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", e.File, e.Line, e.Path, e.Message)
}

// Errorf returns an *Error about the field at a path.
func (d Document) Errorf(path, format string, args ...any) error {
	return &Error{d.File, d.LineOf(path), path, fmt.Sprintf(format, args...)}
}

// LineOf returns the line of the field at a path such as spec.items[2].name.
// If the document lacks the field, it returns the line of the nearest parent that exists.
func (d Document) LineOf(path string) int {
	return d.lineOf(d.locate(path).key)
}

// location is a field's path and its nodes in the YAML tree.
type location struct {
	path string
	// key is the node whose line an error names. For a field that the tree lacks, it is the nearest parent's.
	key *syntax.Node
	// value is the node in which to look for the field's children. It may be nil.
	value *syntax.Node
}

func (l location) field(name string) location {
	key, value := field(l.value, name)
	return location{path: FieldPath(l.path, name), key: cmp.Or(key, l.key), value: value}
}

func (l location) item(i int) location {
	item := element(l.value, i)
	return location{path: itemPath(l.path, i), key: cmp.Or(item, l.key), value: item}
}

// locate follows a path as far as it exists in the YAML tree.
func (d Document) locate(path string) location {
	found := location{path: path, key: d.root, value: d.root}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		key, value := field(found.value, step)
		if i, err := strconv.Atoi(step); err == nil && key == nil {
			value = element(found.value, i)
			key = value
		}
		if key == nil {
			break
		}
		found.key, found.value = key, value
	}
	return found
}

func (d Document) problem(at *syntax.Node, path, message string) error {
	return &Error{d.File, d.lineOf(at), path, message}
}

func (d Document) lineOf(node *syntax.Node) int {
	if node == nil {
		return d.Line
	}
	return d.linesBefore + node.Line
}

// field returns the nodes of a mapping's entry, or nils.
func field(mapping *syntax.Node, name string) (key, value *syntax.Node) {
	if mapping != nil && mapping.Kind == syntax.MappingNode {
		for i := 0; i < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == name {
				return mapping.Content[i], mapping.Content[i+1]
			}
		}
	}
	return nil, nil
}

// element returns the node of a sequence's item, or nil.
func element(sequence *syntax.Node, i int) *syntax.Node {
	if sequence == nil || sequence.Kind != syntax.SequenceNode || i < 0 || i >= len(sequence.Content) {
		return nil
	}
	return sequence.Content[i]
}

// FieldPath returns the path of a field, as errors spell it. It quotes a name that could be misread as several
// steps of the path, or that has control characters which a terminal would act on.
func FieldPath(parent, name string) string {
	quoted := strconv.Quote(name)
	if name == "" || strings.ContainsAny(quoted, `\.[] `) {
		return parent + "[" + quoted + "]"
	}
	return strings.TrimPrefix(parent+"."+name, ".")
}

func itemPath(parent string, i int) string { return fmt.Sprintf("%s[%d]", parent, i) }
