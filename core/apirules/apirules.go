// Package apirules finds what the API server would refuse in the parts of objects that users write, so that a Stack
// whose objects cannot exist is never made. It covers common mistakes, and docs/reference/plan.md lists what it leaves
// to the cluster. Where versions or feature gates of Kubernetes differ, a rule follows the most lenient of them.
//
// Each function takes the path of the field that it checks. It returns the first fault, which starts with the path of
// the field at fault and ends with the remedy.
package apirules

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Each checks the items of a list.
func Each[T any](path string, items []T, check func(path string, item *T) error) error {
	for i := range items {
		if err := check(fmt.Sprintf("%s[%d]", path, i), &items[i]); err != nil {
			return err
		}
	}
	return nil
}

// IfSet checks an optional field.
func IfSet[T any](path string, value *T, check func(path string, value *T) error) error {
	if value == nil {
		return nil
	}
	return check(path, value)
}

// IfNotZero checks a field that does not have its zero value, which stands for a default.
func IfNotZero[T comparable](path string, value T, check func(path string, value T) error) error {
	var unset T
	if value == unset {
		return nil
	}
	return check(path, value)
}

// Refuse returns the fault of a field if it is wrong. The text goes on from the field's path.
func Refuse(wrong bool, path, text string) error {
	if !wrong {
		return nil
	}
	return fmt.Errorf("%s %s", path, text)
}

// Required refuses an empty text.
func Required(path, value string) error { return Refuse(value == "", path, "is missing: add it") }

// Format refuses a text if one of Kubernetes' validators has found faults in it.
func Format(path, value string, faults []string, remedy string) error {
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("%s is %.80q: %s", path, value, remedy)
}

// OneOf refuses a value that is set, and is none of the allowed ones.
func OneOf[T ~string](path string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %.80q: use one of %q", path, value, allowed)
}

// Between refuses a number outside two inclusive bounds.
func Between[T int32 | int64](path string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("%s is %d: give %d to %d", path, value, least, most)
}

// AtLeast refuses a number that is set, and is below a bound.
func AtLeast[T int32 | int64](path string, value *T, least T) error {
	if value == nil || *value >= least {
		return nil
	}
	return fmt.Errorf("%s is %d: give %d or more", path, *value, least)
}

// Unique refuses a value that has been seen before, and else adds it to those that have.
func Unique(path, value string, seen sets.Set[string]) error {
	if seen.Has(value) {
		return fmt.Errorf("%s is %.80q, as is an earlier one: change or remove one of them", path, value)
	}
	seen.Insert(value)
	return nil
}

// DNSLabel checks the name of a container, a volume or the like.
func DNSLabel(path, name string) error {
	return Format(path, name, validation.IsDNS1123Label(name),
		"use 1 to 63 lower-case letters, digits and dashes, with no dash at either end")
}

// ObjectName checks a DNS name, as most kinds of objects have.
func ObjectName(path, name string) error {
	return Format(path, name, validation.IsDNS1123Subdomain(name),
		"use 1 to 253 lower-case letters, digits, dashes and dots, with a letter or digit at each end")
}

// QualifiedName checks the key of a label, or a text of the same form.
func QualifiedName(path, name string) error {
	return Format(path, name, validation.IsQualifiedName(name), qualifiedNameRemedy)
}

const qualifiedNameRemedy = "use 1 to 63 letters, digits, dashes, underscores and dots, " +
	"with a letter or digit at each end, after an optional prefix such as example.org/"

// LabelValue checks the value of a label.
func LabelValue(path, value string) error {
	return Format(path, value, validation.IsValidLabelValue(value),
		"use at most 63 letters, digits, dashes, underscores and dots, with a letter or digit at each end")
}

// ConfigKey checks a key of a ConfigMap or Secret.
func ConfigKey(path, key string) error {
	return Format(path, key, validation.IsConfigMapKey(key), "use 1 to 253 letters, digits, dashes, underscores and dots")
}

// Labels checks labels, or a selector that has their form.
func Labels(path string, labels map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if len(validation.IsQualifiedName(key)) > 0 {
			return fmt.Errorf("%s has the key %.80q: %s", path, key, qualifiedNameRemedy)
		}
		if err := LabelValue(fmt.Sprintf("%s[%q]", path, key), labels[key]); err != nil {
			return err
		}
	}
	return nil
}

// Annotations checks the keys and the size of annotations.
func Annotations(path string, annotations map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if !IsAnnotationKey(key) {
			return fmt.Errorf("%s has the key %.80q: %s", path, key, qualifiedNameRemedy)
		}
	}
	tooLarge := apivalidation.ValidateAnnotationsSize(annotations) != nil
	return Refuse(tooLarge, path, "has more than 256 KiB: move the data into a ConfigMap")
}

// IsAnnotationKey reports whether an annotation may have a key. Unlike a label's, its prefix may be in upper case.
func IsAnnotationKey(key string) bool {
	return len(validation.IsQualifiedName(strings.ToLower(key))) == 0
}

// Metadata checks the labels and annotations below a path.
func Metadata(path string, labels, annotations map[string]string) error {
	return cmp.Or(Labels(path+".labels", labels), Annotations(path+".annotations", annotations))
}

// PortNumber checks the number of a port.
func PortNumber(path string, port int32) error { return Between(path, port, 1, 65535) }

// PortName checks the name of a container's port.
func PortName(path, name string) error {
	return Format(path, name, validation.IsValidPortName(name), "a port's name has 1 to 15 lower-case letters, digits "+
		"and single inner dashes, with one letter at least: rename it, or write a number without quotes")
}

// Port checks a reference to a port by its number or name.
func Port(path string, port intstr.IntOrString) error {
	if port.Type == intstr.String {
		return PortName(path, port.StrVal)
	}
	return PortNumber(path, port.IntVal)
}

// alternatives counts the pointers that are set in a struct which is a union of them.
func alternatives[T any](union T) int {
	count := 0
	for _, field := range reflect.ValueOf(union).Fields() {
		if field.Kind() == reflect.Pointer && !field.IsNil() {
			count++
		}
	}
	return count
}
