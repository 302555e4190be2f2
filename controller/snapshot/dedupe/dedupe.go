// Package dedupe saves the memory of values that repeat parts of each other.
package dedupe

import (
	"maps"
	"math/bits"
	"reflect"
)

// maxRelatives is how many relatives Share takes.
const maxRelatives = 4

// relatives holds the values that stand at one place in each relative. One that lacks the place has the zero Value.
type relatives [maxRelatives]reflect.Value

// matches has a bit for each relative that is equal at some place.
type matches uint8

// Share has a value use a relative's copy of each string, slice, map and pointer that is equal at the same place.
// The value and the relatives are pointers. A relative that is nil or of another type is passed over.
//
// No content changes, but the value is written to, so it must share no memory with anything yet. The
// relatives are only read. None of them may ever be changed afterwards.
func Share[T any](value T, others ...T) {
	fresh := reflect.ValueOf(value)
	var known relatives
	for i, other := range others {
		if relative := reflect.ValueOf(other); relative.IsValid() && relative.Type() == fresh.Type() {
			known[i] = relative.Elem()
		}
	}
	walk(fresh.Elem(), known)
}

// walk shares within a value, and then the value itself if it can. It looks at all relatives in one go,
// because a part that has been shared with one must not be written to for the sake of another.
func walk(fresh reflect.Value, known relatives) matches {
	var equal matches
	switch fresh.Kind() {
	case reflect.Struct:
		return walkStruct(fresh, known)
	case reflect.Pointer:
		equal = walkPointer(fresh, known)
	case reflect.Slice:
		equal = walkSlice(fresh, known)
	case reflect.Map:
		equal = known.where(func(other reflect.Value) bool { return sameMap(fresh, other) })
	case reflect.String:
		equal = known.where(fresh.Equal)
	case reflect.Interface:
		return known.where(func(other reflect.Value) bool { return deepEqual(fresh, other) })
	default:
		return known.where(fresh.Equal)
	}
	if equal != 0 && !fresh.IsZero() {
		fresh.Set(known[bits.TrailingZeros8(uint8(equal))])
	}
	return equal
}

func walkStruct(fresh reflect.Value, known relatives) matches {
	equal := known.where(func(reflect.Value) bool { return true })
	if equal == 0 {
		return 0
	}
	for i := range fresh.NumField() {
		field := fresh.Field(i)
		if !field.CanSet() {
			// A time or a quantity is private to its package, and is compared whole.
			return known.where(func(other reflect.Value) bool { return deepEqual(fresh, other) })
		}
		var fields relatives
		for r := range known {
			if known[r].IsValid() {
				fields[r] = known[r].Field(i)
			}
		}
		equal &= walk(field, fields)
	}
	return equal
}

func walkPointer(fresh reflect.Value, known relatives) matches {
	if fresh.IsNil() {
		return known.where(reflect.Value.IsNil)
	}
	var targets relatives
	for r := range known {
		if known[r].IsValid() {
			targets[r] = known[r].Elem()
		}
	}
	return walk(fresh.Elem(), targets)
}

func walkSlice(fresh reflect.Value, known relatives) matches {
	equal := known.where(func(other reflect.Value) bool {
		return other.Len() == fresh.Len() && other.IsNil() == fresh.IsNil()
	})
	for i := range fresh.Len() {
		var items relatives
		for r := range known {
			if known[r].IsValid() && i < known[r].Len() {
				items[r] = known[r].Index(i)
			}
		}
		equal &= walk(fresh.Index(i), items)
	}
	return equal
}

func (known *relatives) where(holds func(reflect.Value) bool) (found matches) {
	for r := range known {
		if known[r].IsValid() && holds(known[r]) {
			found |= 1 << r
		}
	}
	return found
}

// sameMap spares labels and annotations the reflection, which copies each key and value.
func sameMap(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.IsNil() != b.IsNil() {
		return false
	}
	if texts, is := reflect.TypeAssert[map[string]string](a); is {
		others, _ := reflect.TypeAssert[map[string]string](b)
		return maps.Equal(texts, others)
	}
	return a.Len() == 0 || deepEqual(a, b)
}

func deepEqual(a, b reflect.Value) bool {
	return reflect.DeepEqual(a.Addr().Interface(), b.Addr().Interface())
}
