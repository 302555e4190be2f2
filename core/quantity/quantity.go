// Package quantity keeps costly quantities from Kubernetes' parser, which needs hours for 1e-999999999 and cannot be
// interrupted. A schema admits such a value, so all JSON that a user may have written is checked before it is decoded.
package quantity

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	jsonfields "k8s.io/apimachinery/third_party/forked/golang/json"
)

// A quantity's parser and arithmetic work on all the digits that it stands for, which these two limits bound.
const (
	MaxDigits   = 1024
	MaxExponent = 999
)

// Error is the refusal of a quantity.
type Error struct {
	// Path is that of the field, such as spec.containers[0].resources.limits.cpu. It is empty for a bare quantity.
	Path string
	// Problem says what is wrong and what to do. It starts with a verb.
	Problem string
}

func (e *Error) Error() string {
	if e.Path == "" {
		return "the quantity " + e.Problem
	}
	return "the quantity in " + e.Path + " " + e.Problem
}

// Check returns an Error for the first quantity beyond the limits that decoding some JSON into a type would parse.
// All other faults of the JSON are left for the decoder, which parses nothing of a text with a syntax error.
func Check(raw []byte, into reflect.Type) error {
	// Nearly every object has no such number anywhere, and is spared the walk.
	if costlyNumberIn(raw) == "" || !json.Valid(raw) {
		return nil
	}
	w := walk{json.NewDecoder(bytes.NewReader(raw))}
	err := w.value(into, raw)
	if refusal, refused := errors.AsType[*Error](err); refused {
		refusal.Path = strings.TrimPrefix(refusal.Path, ".")
	}
	return err
}

// costlyNumberIn says what is wrong with the first costly number in a text, if there is one. It looks at every run of
// the characters of a number, whatever stands around it, as the parser strips quotes and spaces of any kind.
func costlyNumberIn(text []byte) (problem string) {
	start := 0
	for end := 0; end <= len(text); end++ {
		if end < len(text) && inNumber(text[end]) {
			continue
		}
		if end-start >= len("e1000") && !isHexLetter(text, start-1) && !isHexLetter(text, end) {
			if problem := checkNumber(text[start:end]); problem != "" {
				return problem
			}
		}
		start = end + 1
	}
	return ""
}

// isHexLetter tells a part of a UID or a hash, which often has such a run. No quantity has these letters,
// and the parser gives up at them before it computes anything.
func isHexLetter(text []byte, at int) bool {
	return at >= 0 && at < len(text) && text[at] >= 'a' && text[at] <= 'f'
}

func inNumber(char byte) bool {
	return char >= '0' && char <= '9' || char == '.' || char == '+' || char == '-' || char == 'e' || char == 'E'
}

func checkNumber(number []byte) (problem string) {
	if len(number) > MaxDigits {
		return fmt.Sprintf("has more than %d digits: give a quantity such as 64Mi", MaxDigits)
	}
	mark := bytes.LastIndexAny(number, "eE")
	if mark < 0 || len(number[mark+1:]) <= len("999") {
		return ""
	}
	// The parser refuses at once an exponent that this cannot read.
	exponent, err := strconv.ParseInt(string(number[mark+1:]), 10, 64)
	if err == nil && (exponent > MaxExponent || exponent < -MaxExponent) {
		return "has an exponent of more than three digits: give a quantity such as 64Mi"
	}
	return ""
}

// walk reads JSON beside its Go type. It reads tokens and not a tree, because a decoder parses both values of a
// repeated key.
type walk struct{ *json.Decoder }

// value checks the value that comes next. The whole text is needed to see how that value begins.
func (w walk) value(t reflect.Type, whole []byte) error {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	next := bytes.TrimLeft(whole[w.InputOffset():], ",: \t\r\n")[0]
	switch {
	case t == nil || t == reflect.TypeFor[resource.Quantity]():
	case next == '{' && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return w.entries(t, whole)
	case next == '[' && slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array}, t.Kind()):
		return w.items(t.Elem(), whole)
	}
	var raw json.RawMessage
	if err := w.Decode(&raw); err != nil || t != reflect.TypeFor[resource.Quantity]() {
		return err
	}
	if problem := costlyNumberIn(raw); problem != "" {
		return &Error{Problem: problem}
	}
	return nil
}

func (w walk) entries(t reflect.Type, whole []byte) error {
	return w.within(func(int) error {
		key, err := w.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		return below("."+name, w.value(entryType(t, name), whole))
	})
}

func (w walk) items(t reflect.Type, whole []byte) error {
	return w.within(func(i int) error { return below("["+strconv.Itoa(i)+"]", w.value(t, whole)) })
}

// within calls each for every entry or item between the brackets that come next.
func (w walk) within(each func(i int) error) error {
	_, err := w.Token()
	for i := 0; err == nil && w.More(); i++ {
		err = each(i)
	}
	if err == nil {
		_, err = w.Token()
	}
	return err
}

// entryType returns the type of a map's values or of a struct's field, or nil if there is no such field.
// Like the most lenient decoder, it ignores the case of a name.
func entryType(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	field, _, _, _ := jsonfields.LookupPatchMetadataForStruct(t, name)
	return field
}

// below puts a step in front of the path of a refusal.
func below(step string, err error) error {
	if refusal, refused := errors.AsType[*Error](err); refused {
		refusal.Path = step + refusal.Path
	}
	return err
}
