package model

// TrueFirst is a comparison for sorting, which puts the item for which something holds before the other.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
