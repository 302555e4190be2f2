package document

import (
	"fmt"
	"strings"
)

// maxListedFields is the largest number of known fields that a suggestion lists in full.
const maxListedFields = 12

// suggest returns the remedy for an unknown field.
func suggest(name string, known []string) string {
	typed := strings.ToLower(name)
	maxEdits := max(1, len(typed)/3)
	best, least := "", maxEdits+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		edits := distance(typed, lower)
		// A name that is part of another, as success is of successCondition, is close however many letters differ.
		if min(len(typed), len(lower)) >= 4 && (strings.Contains(lower, typed) || strings.Contains(typed, lower)) {
			edits = min(edits, maxEdits)
		}
		if edits < least || edits == least && len(candidate) < len(best) {
			best, least = candidate, edits
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) > 0 && len(known) <= maxListedFields:
		return "the fields here are " + strings.Join(known, ", ")
	}
	return "check its spelling and indentation"
}

// Misspelt returns the known name that a name is most likely a typo for, if any is close enough.
func Misspelt(name string, known []string) (meant string, found bool) {
	least := min(len(name)/4, 2) + 1
	for _, candidate := range known {
		edits := distance(strings.ToLower(name), strings.ToLower(candidate))
		if edits < least {
			meant, least = candidate, edits
		}
	}
	return meant, meant != ""
}

// Resembles reports whether a name equals another or could be a typo for it, ignoring case.
func Resembles(name, other string) bool {
	return distance(strings.ToLower(name), strings.ToLower(other)) <= 2
}

// distance returns the edit distance: how many letters must be added, dropped, replaced or swapped with a neighbour.
// It keeps only the last three rows of the usual table.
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
