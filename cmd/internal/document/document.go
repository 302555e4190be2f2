package document

import (
	"fmt"
	"strconv"
	"strings"

	syntax "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
)

// Document is one value of a file.
type Document struct {
	File string
	// Line is where the document begins, from 1.
	Line int
	JSON []byte

	// root is for positions, and may be nil. Its lines count from linesBefore.
	root        *syntax.Node
	linesBefore int
	// listed is the type that the List around the document implies.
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

// Error is something wrong at a place in a file. Path is empty if it is about no one field.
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

// LineOf returns the line of as much of a path like spec.items[2].name as exists.
func (d Document) LineOf(path string) int {
	at, _ := d.locate(path)
	return d.lineOf(at)
}

// locate returns the key and the value at as much of a path as exists.
func (d Document) locate(path string) (at, node *syntax.Node) {
	at, node = d.root, d.root
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		key, value := field(node, step)
		if i, err := strconv.Atoi(step); err == nil && key == nil {
			value = element(node, i)
			key = value
		}
		if key == nil {
			break
		}
		at, node = key, value
	}
	return at, node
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

// fieldPath quotes a name that could be misread, or that could move a terminal's cursor.
func fieldPath(parent, name string) string {
	if quoted := strconv.Quote(name); name == "" || strings.ContainsAny(quoted, `\.[] `) {
		return parent + "[" + quoted + "]"
	}
	return strings.TrimPrefix(parent+"."+name, ".")
}

func itemPath(parent string, i int) string { return fmt.Sprintf("%s[%d]", parent, i) }
