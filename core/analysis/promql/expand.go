package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
)

// numberOrDuration is all that a placeholder may hold outside of quotes.
var numberOrDuration = regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?|([0-9]+(ms|[smhdwy]))+)$`)

// Expand fills in the placeholders of a query. The error starts with the given field.
func Expand(field, text string, scope placeholder.Scope) (Query, error) {
	if text == "" {
		return "", errors.New(field + ": it is empty: give PromQL")
	}
	var quoting placeholder.Quoting
	filled, err := placeholder.Expand(text, quoting.Follow, func(name string) (string, error) {
		return fill(name, scope, &quoting)
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return Query(filled), nil
}

func fill(name string, scope placeholder.Scope, quoting *placeholder.Quoting) (string, error) {
	lookup := scope.Text
	// The string after =~ or !~ is a regular expression.
	if quoting.Place() != placeholder.Unquoted && quoting.Preceding() == '~' {
		lookup = scope.Pattern
	}
	value, err := lookup(name)
	if err != nil {
		return "", err
	}
	if err := quoting.CheckNotEscaped(name); err != nil {
		return "", err
	}
	return escape(name, value, quoting.Place())
}

func escape(name, value string, place placeholder.Place) (string, error) {
	switch place {
	case placeholder.InComment:
		return "", nil
	case placeholder.InDoubleQuotes:
		return escapeAsGo(value), nil
	case placeholder.InSingleQuotes:
		return strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(escapeAsGo(value)), nil
	case placeholder.InBackquotes:
		if strings.Contains(value, "`") {
			return "", fmt.Errorf("the value of {{%s}} has a backquote: put it in double quotes", name)
		}
		return value, nil
	default:
		if !numberOrDuration.MatchString(value) {
			return "", fmt.Errorf("{{%s}} is outside quotes, and its value is no number or duration: quote it", name)
		}
		return value, nil
	}
}

// escapeAsGo returns the inside of a string in double quotes. PromQL's escapes are Go's.
func escapeAsGo(value string) string {
	quoted := strconv.Quote(value)
	return quoted[1 : len(quoted)-1]
}
