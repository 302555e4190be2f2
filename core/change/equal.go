package change

import (
	"bytes"
	"reflect"
	"unsafe"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal reports whether two values of an API type mean the same, in every field that the type has or will have.
//
// It tries three comparisons, each slower and more forgiving than the last. A value at rest is usually a plain copy of
// the live one, which the first sees at once. Only the last knows that equal times and quantities may be spelt apart.
func Equal[T any](a, b *T) bool {
	return bytes.Equal(memoryOf(a), memoryOf(b)) || reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}

// memoryOf returns the bytes of a value itself, and not of what it points to. It is empty for nil.
func memoryOf[T any](value *T) []byte {
	if value == nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
