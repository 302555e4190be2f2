package analysis

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
	"github.com/stackshift-io/stackshift/core/change"
)

// A value stays text wherever it lands. Each language here is followed just far enough to know where that is.

// quoting follows the strings and comments of PromQL or JSON.
type quoting struct {
	// open is the character that began the present string or comment, or 0.
	open    rune
	escaped bool
	// operator is the last two characters before the present string, spaces aside.
	operator [2]rune
}

func (q *quoting) read(text string) string {
	for _, char := range text {
		switch {
		case q.escaped:
			q.escaped = false
		case q.open == '#' && (char == '\n' || char == '\r'), q.open != '#' && char == q.open:
			q.open = 0
		case q.open != 0:
			q.escaped = char == '\\' && q.open != '`' && q.open != '#'
		case strings.ContainsRune("\"'`#", char):
			q.open = char
		case !unicode.IsSpace(char):
			q.operator = [2]rune{q.operator[1], char}
		}
	}
	return text
}

func (q *quoting) inPattern() bool { return q.open != 0 && q.operator[1] == '~' }

func afterBackslash(name string) error {
	return fmt.Errorf("{{%s}} follows a backslash, which would undo its escaping: remove one of them", name)
}

func (s scope) promQL(query string) (string, error) {
	var q quoting
	return expand(query, q.read, func(name string) (string, error) {
		value, err := s.lookup(name, q.inPattern())
		switch {
		case err != nil || q.open == '#':
			return "", err
		case q.escaped:
			return "", afterBackslash(name)
		case q.open == '`' && strings.Contains(value, "`"):
			return "", fmt.Errorf("the value of {{%s}} has a backquote: put it in double quotes", name)
		case q.open == '`':
			return value, nil
		case q.open == '\'':
			return strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(unwrap(strconv.Quote(value))), nil
		case q.open == '"':
			return unwrap(strconv.Quote(value)), nil
		}
		if !regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?|([0-9]+(ms|[smhdwy]))+)$`).MatchString(value) {
			return "", fmt.Errorf("{{%s}} is outside quotes, and its value is no number or duration: quote it", name)
		}
		return value, nil
	})
}

func unwrap(quoted string) string { return quoted[1 : len(quoted)-1] }

func (s scope) json(body string) (string, error) {
	var q quoting
	filled, err := expand(body, q.read, func(name string) (string, error) {
		value, err := s.lookup(name, false)
		_, notNumber := strconv.ParseFloat(value, 64)
		switch {
		case err != nil:
			return "", err
		case q.escaped:
			return "", afterBackslash(name)
		case q.open != 0:
			return unwrap(string(change.Encode(value))), nil
		case notNumber != nil && value != "true" && value != "false":
			return "", fmt.Errorf("{{%s}} is outside quotes, and its value is no number or boolean: quote it", name)
		}
		return value, nil
	})
	if err == nil && filled != "" && !json.Valid([]byte(filled)) {
		return "", errors.New("it is not JSON: correct it")
	}
	return filled, err
}

func (s scope) path(path string) (string, error) {
	inQuery := false
	filled, err := expand(path, func(text string) string {
		inQuery = inQuery || strings.Contains(text, "?")
		return text
	}, func(name string) (string, error) {
		value, err := s.lookup(name, false)
		if inQuery {
			return url.QueryEscape(value), err
		}
		return url.PathEscape(value), err
	})
	if err != nil {
		return "", err
	}
	parsed, err := url.Parse(filled)
	if err != nil || parsed.Scheme != "" || strings.HasPrefix(filled, "//") || strings.ContainsAny(filled, "# ") {
		return "", errors.New("it must be a path with an optional query, as in /health?deep=1: the host is the endpoint's, and spaces and # need escaping")
	}
	if !utf8.ValidString(parsed.Path) {
		return "", errors.New("it has an escape that is not UTF-8: write % as %25")
	}
	if webrule.Climbs(parsed.Path) {
		return "", errors.New("it has a .. segment, which would leave the endpoint's path: remove it")
	}
	return filled, nil
}

func (s scope) header(text string) (string, error) {
	filled, err := expand(text, func(text string) string { return text }, func(name string) (string, error) { return s.lookup(name, false) })
	if err == nil && strings.ContainsFunc(filled, unicode.IsControl) {
		return "", errors.New("it has a control character, which no header may have: remove it")
	}
	return filled, err
}
