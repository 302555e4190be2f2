package change

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal reports whether two values of an API type mean the same, in every field that the type has or will have.
// It knows that equal times and quantities may be spelt apart.
func Equal[T any](a, b *T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
