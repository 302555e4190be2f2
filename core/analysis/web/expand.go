package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis/httprule"
	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/change"
)

// expandPath escapes each value as one segment of the path, or as one value of the query.
func expandPath(path string, scope placeholder.Scope) (string, error) {
	escape := url.PathEscape
	follow := func(text string) string {
		if strings.Contains(text, "?") {
			escape = url.QueryEscape
		}
		return text
	}
	filled, err := placeholder.Expand(path, follow, func(name string) (string, error) {
		value, err := scope.Text(name)
		return escape(value), err
	})
	if err != nil {
		return "", err
	}
	return filled, validatePath(filled)
}

func validatePath(path string) error {
	parsed, err := url.Parse(path)
	switch {
	case err != nil, parsed.Scheme != "", strings.HasPrefix(path, "//"), strings.ContainsAny(path, "# "):
		return errors.New("it must be a path with an optional query, as in /health?deep=1: " +
			"the host is the endpoint's, and spaces and # need escaping")
	case !utf8.ValidString(parsed.Path):
		return errors.New("it has an escape that is not UTF-8: write % as %25")
	case httprule.Climbs(parsed.Path):
		return errors.New("it has a .. segment, which would leave the endpoint's path: remove it")
	}
	return nil
}

// expandBody escapes each value as a part of a JSON string. Outside of strings it allows numbers and booleans.
func expandBody(body string, scope placeholder.Scope) (string, error) {
	var quoting placeholder.Quoting
	filled, err := placeholder.Expand(body, quoting.Follow, func(name string) (string, error) {
		value, err := scope.Text(name)
		if err != nil {
			return "", err
		}
		if err := quoting.CheckNotEscaped(name); err != nil {
			return "", err
		}
		if quoting.Place() != placeholder.Unquoted {
			quoted := change.Encode(value)
			return string(quoted[1 : len(quoted)-1]), nil
		}
		if !isNumberOrBoolean(value) {
			return "", fmt.Errorf("{{%s}} is outside quotes, and its value is no number or boolean: quote it", name)
		}
		return value, nil
	})
	if err != nil {
		return "", err
	}
	if filled != "" && !json.Valid([]byte(filled)) {
		return "", errors.New("it is not JSON: correct it")
	}
	return filled, nil
}

func isNumberOrBoolean(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err == nil || value == "true" || value == "false"
}

// expandHeaders returns errors that start with a field.
func expandHeaders(headers map[string]string, scope placeholder.Scope) (map[string]string, error) {
	filled := make(map[string]string, len(headers))
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if validation.IsHTTPHeaderName(name) != nil || httprule.Reserved(name) {
			return nil, fmt.Errorf("web.headers has %q: use letters, digits and dashes, "+
				"and leave the host, the credentials, the framing and the routing to the endpoint", name)
		}
		value, err := placeholder.Expand(headers[name], placeholder.Verbatim, scope.Text)
		if err != nil {
			return nil, fmt.Errorf("web.headers.%s: %w", name, err)
		}
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("web.headers.%s: it has a control character, which no header may have: remove it",
				name)
		}
		filled[name] = value
	}
	return filled, nil
}
