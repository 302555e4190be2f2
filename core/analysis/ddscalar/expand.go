package ddscalar

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
)

// Datadog's language has no escapes. A value stays text only if it has nothing with a meaning, so others are refused.
var (
	tagText  = regexp.MustCompile(`^[\pL\pN_./:-]+$`)
	nameText = regexp.MustCompile(`^[A-Za-z0-9_.]+$`)
	number   = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
	// operator matches the values that act on other tags, unless they stand after a tag's colon.
	operator = regexp.MustCompile(`(?i)^(-.*|and|or|not|in)$`)
)

// ExpandQuery fills in the placeholders of a query. The error starts with the given field.
func ExpandQuery(field, text string, scope placeholder.Scope) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New(field + ": it is empty: give a query for metrics")
	}
	var at position
	return expand(field, text, scope, at.follow, at.check)
}

// ExpandFormula fills in the placeholders of a formula, which must be numbers. The error starts with the given field.
func ExpandFormula(field, text string, scope placeholder.Scope) (string, error) {
	return expand(field, text, scope, placeholder.Verbatim, func(value string) error {
		if !number.MatchString(value) {
			return errors.New("is no number, which is all that a formula takes: correct it")
		}
		return nil
	})
}

func expand(
	field, text string, scope placeholder.Scope, follow func(string) string, check func(value string) error,
) (string, error) {
	filled, err := placeholder.Expand(text, follow, func(name string) (string, error) {
		value, err := scope.Text(name)
		if err != nil {
			return "", err
		}
		if err := check(value); err != nil {
			return "", fmt.Errorf("the value of {{%s}} %w", name, err)
		}
		return value, nil
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return strings.TrimSpace(filled), nil
}

// position follows the template's own text of a query. The zero value is at its start.
type position struct {
	inBraces bool
	// afterColon means that the text is in the value of a tag.
	afterColon bool
}

func (p *position) follow(text string) string {
	for _, char := range text {
		switch char {
		case '{', '}':
			*p = position{inBraces: char == '{'}
		case ':':
			p.afterColon = true
		case ',', '(', ')', ' ', '\t', '\r', '\n':
			p.afterColon = false
		}
	}
	return text
}

// check says why a value would not stay text at the position.
func (p *position) check(value string) error {
	switch {
	case !p.inBraces && !nameText.MatchString(value):
		return errors.New("is no number or part of a metric's name: give letters, digits, dots and _ only")
	case !p.inBraces:
		return nil
	case !tagText.MatchString(value):
		return errors.New("is no part of a tag, and Datadog has no escapes: give letters, digits and _ - . / : only")
	case !p.afterColon && operator.MatchString(value):
		return errors.New("would be an operator there: put it after a tag's name and colon")
	}
	return nil
}
