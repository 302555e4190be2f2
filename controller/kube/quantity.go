package kube

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
)

var (
	hugeExponent = regexp.MustCompile(`^[+-]?[0-9.]+[eE][+-]?[0-9]{4,}$`)
	// quantityFields are the fields that hold a quantity, or a map of them.
	quantityFields = []string{"limits", "requests", "overhead", "average", "sizeLimit", "divisor", "tolerance"}
)

// checkQuantities refuses a quantity like 1e-999999999, which matches
// the schema's pattern and would take hours to parse.
func checkQuantities(raw []byte) error {
	if !hasLongExponent(raw) {
		return nil
	}
	var tree any
	if err := json.Unmarshal(raw, &tree); err != nil {
		return err
	}
	return findHugeExponent(tree, "", false)
}

// hasLongExponent is the quick test that spares most objects a second decoding:
// some string ends in a number, an e, perhaps a sign, and four or more digits.
func hasLongExponent(raw []byte) bool {
	digits := 0
	for i, char := range raw {
		if isDigit(char) {
			digits++
			continue
		}
		if char == '"' && digits >= 4 && endsInExponentMark(raw[:i-digits]) {
			return true
		}
		digits = 0
	}
	return false
}

// endsInExponentMark reports whether text ends in a digit or a point, an e, and perhaps a sign.
func endsInExponentMark(text []byte) bool {
	if len(text) < 3 {
		return false
	}
	at := len(text) - 1
	if text[at] == '-' || text[at] == '+' {
		at--
	}
	return (text[at] == 'e' || text[at] == 'E') && (text[at-1] == '.' || isDigit(text[at-1]))
}

func isDigit(char byte) bool { return char >= '0' && char <= '9' }

// findHugeExponent searches a node of decoded JSON. inQuantity means that the node is below one of quantityFields.
func findHugeExponent(node any, path string, inQuantity bool) error {
	switch node := node.(type) {
	case string:
		if inQuantity && hugeExponent.MatchString(node) {
			return fmt.Errorf("the quantity in %s has an exponent of more than three digits", path[1:])
		}
	case []any:
		for i, item := range node {
			if err := findHugeExponent(item, fmt.Sprintf("%s[%d]", path, i), false); err != nil {
				return err
			}
		}
	case map[string]any:
		return findHugeExponentInFields(node, path, inQuantity)
	}
	return nil
}

// findHugeExponentInFields returns the error whose message sorts first, so that
// every read reports the same one, whatever the order of the map.
func findHugeExponentInFields(fields map[string]any, path string, inQuantity bool) error {
	var first error
	for field, value := range fields {
		if !inQuantity && (field == "metadata" || field == "data") {
			continue // Its keys are the user's, and its values are text.
		}
		err := findHugeExponent(value, path+"."+field, inQuantity || slices.Contains(quantityFields, field))
		if err != nil && (first == nil || err.Error() < first.Error()) {
			first = err
		}
	}
	return first
}
