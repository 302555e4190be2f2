package pattern

import "strings"

// Anywhere returns a pattern for the whole of each value in which a valid pattern is found.
func Anywhere(regex string) string { return ".*(?:" + closed(regex) + ").*" }

// closed ends a \Q that runs to the end of a pattern, and would quote what is put after it. Only then is \E valid.
func closed(regex string) string {
	if !strings.Contains(regex, `\Q`) {
		return regex
	}
	if _, err := Check(regex + `\E`); err != nil {
		return regex
	}
	return regex + `\E`
}
