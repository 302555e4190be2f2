package placeholder

import (
	"fmt"
	"strings"
	"unicode"
)

// Place is where in a text a placeholder stands. Its value is the character with which that place begins.
type Place rune

// The places.
const (
	Unquoted       Place = 0
	InDoubleQuotes Place = '"'
	InSingleQuotes Place = '\''
	InBackquotes   Place = '`'
	InComment      Place = '#'
)

// Quoting follows the strings and comments of a text, for a language that writes them as PromQL or JSON does.
// The zero value is at the start of a text.
type Quoting struct {
	place Place
	// escaped means that the last character was a backslash, which acts on the next.
	escaped bool
	// preceding is the last character outside of strings and comments, spaces aside.
	preceding rune
}

// Follow moves on over a text, and returns it unchanged. It is meant as the literal function of Expand.
func (q *Quoting) Follow(text string) string {
	for _, char := range text {
		q.step(char)
	}
	return text
}

func (q *Quoting) step(char rune) {
	switch {
	case q.escaped:
		q.escaped = false
	case q.place == Unquoted:
		if strings.ContainsRune("\"'`#", char) {
			q.place = Place(char)
		} else if !unicode.IsSpace(char) {
			q.preceding = char
		}
	case q.place == InComment:
		if char == '\n' || char == '\r' {
			q.place = Unquoted
		}
	case Place(char) == q.place:
		q.place = Unquoted
	default:
		q.escaped = char == '\\' && q.place != InBackquotes
	}
}

// Place returns where the text has got to.
func (q *Quoting) Place() Place { return q.place }

// Preceding returns the last character before the present string or comment, spaces aside.
func (q *Quoting) Preceding() rune { return q.preceding }

// CheckNotEscaped refuses a placeholder that directly follows a backslash in a string.
func (q *Quoting) CheckNotEscaped(name string) error {
	if q.escaped {
		return fmt.Errorf("{{%s}} follows a backslash, which would undo its escaping: remove one of them", name)
	}
	return nil
}
