package model

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Lendable describes the user's objects of one kind that spec.workloadRef may involve.
type Lendable struct {
	Kind Kind
	// Fields are those that may be borrowed.
	Fields []Field
	// Follows, if set, returns the workload that an object scales or belongs to, or the zero Key.
	Follows func(Object) Key
	// Outline, if set, returns what is kept of an object before it is borrowed. That has no labels or
	// annotations but those of Fields, so a write that is planned from it may only add some.
	Outline func(obj Object, identity metav1.ObjectMeta) Object
}

// Field returns the field of a name, or nil. The receiver may be nil.
func (l *Lendable) Field(name FieldName) *Field {
	for i := 0; l != nil && i < len(l.Fields); i++ {
		if l.Fields[i].Name == name {
			return &l.Fields[i]
		}
	}
	return nil
}

// FieldName is what messages and stored loans call a field. It must not change between controllers.
type FieldName string

// Field is one that the controller may borrow. Its values are text, which is empty while it is not set.
type Field struct {
	Name FieldName
	// Path leads to the field in a manifest, if it is not the name split at its dots.
	Path []string
	Get  func(Object) string
	// Set changes a deep copy.
	Set func(obj Object, value string)
	// Merged means that the controller only adds to the field, which a client-side apply leaves alone.
	Merged bool
	// Defaulted means that the API server fills the field in, so that its manager may never have named it.
	Defaulted bool
	// Remedy is what to do if a deploy tool applies the field, unless that is to leave it out of the manifest.
	Remedy string
}

// Getter turns a function for one Go type into a Field.Get.
func Getter[T Object](get func(T) string) func(Object) string {
	return func(obj Object) string {
		if typed, is := obj.(T); is {
			return get(typed)
		}
		return ""
	}
}

// Setter turns a function for one Go type into a Field.Set.
func Setter[T Object](set func(T, string)) func(Object, string) {
	return func(obj Object, value string) {
		if typed, is := obj.(T); is {
			set(typed, value)
		}
	}
}

// CountText and CountOf convert the value of a field that is a number.
func CountText(count int32) string { return strconv.Itoa(int(count)) }

// CountOf returns 0 for text that is no number.
func CountOf(text string) int32 {
	count, _ := strconv.ParseInt(text, 10, 32)
	return int32(count)
}
