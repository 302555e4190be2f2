package document

import (
	"errors"
	"reflect"
	"strings"
)

// Explain returns what Decode would find wrong with the part at a path, for a document that has no type as a whole.
func (d Document) Explain(path string, part []byte, t reflect.Type) error {
	at, node := d.locate(path)
	return errors.Join(d.explain(part, t, at, node, path)...)
}

// FieldPath returns the path of a field, as errors spell it.
func FieldPath(parent, name string) string { return fieldPath(parent, name) }

// Misspelt returns the known name that is only a slip of the hand away, if there is one.
func Misspelt(name string, known []string) (meant string, found bool) {
	least := min(len(name)/4, 2) + 1
	for _, candidate := range known {
		if edits := distance(strings.ToLower(name), strings.ToLower(candidate)); edits < least {
			meant, least = candidate, edits
		}
	}
	return meant, meant != ""
}
