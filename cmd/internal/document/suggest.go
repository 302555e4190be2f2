package document

import (
	"fmt"
	"strings"
)

// fewFields is how many fields are still worth listing.
const fewFields = 12

// suggest returns the remedy for an unknown field.
func suggest(name string, known []string) string {
	typed := strings.ToLower(name)
	best, least := "", max(1, len(typed)/3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		edits := distance(typed, lower)
		if min(len(typed), len(lower)) >= 4 && (strings.Contains(lower, typed) || strings.Contains(typed, lower)) {
			edits = min(edits, max(1, len(typed)/3))
		}
		if edits < least || edits == least && len(candidate) < len(best) {
			best, least = candidate, edits
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) > 0 && len(known) <= fewFields:
		return "the fields here are " + strings.Join(known, ", ")
	}
	return "check its spelling and indentation"
}

// Resembles reports whether a name is another, or could be a slip of the hand for it.
func Resembles(name, other string) bool {
	return distance(strings.ToLower(name), strings.ToLower(other)) <= 2
}

// distance counts the letters to add, drop, replace or swap with a neighbour.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(last[j], last[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
