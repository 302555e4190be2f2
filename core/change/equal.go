package change

import (
	"bytes"
	"reflect"
	"unsafe"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal reports whether two values of an API type mean the same, in every field that the type has or will have.
// It knows that equal times and quantities may be spelt apart.
func Equal[T any](a, b *T) bool { return Identical(a, b) || equality.Semantic.DeepEqual(a, b) }

// Identical reports whether two values are the same, down to their spelling. At rest one is usually
// a plain copy of the other, which their bytes show at a fraction of the cost of reflection.
func Identical[T any](a, b *T) bool {
	return bytes.Equal(memoryOf(a), memoryOf(b)) || reflect.DeepEqual(a, b)
}

// memoryOf returns the bytes of a value itself, and not of what it points to. It is empty for nil.
func memoryOf[T any](value *T) []byte {
	if value == nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
