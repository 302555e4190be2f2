package outbound

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// InFolder makes each relative path count from a folder. An empty one stays empty.
func InFolder(folder string, paths ...*string) {
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
}

// ReadSecret returns a file's text without the line end and byte-order mark that an editor adds.
// Without a path it is empty.
func ReadSecret(field, path string) (string, *FieldError) {
	if path == "" {
		return "", nil
	}
	raw, err := os.ReadFile(path)
	if err == nil {
		raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	if err != nil {
		// The path is left out, as a slip may have put the secret in its place.
		return "", &FieldError{field, fmt.Sprintf(
			"cannot be read (%v): give the path of a mounted file, and not the secret itself", cmp.Or(errors.Unwrap(err), err),
		)}
	}
	if strings.TrimSpace(string(raw)) == "" {
		return "", &FieldError{field, path + " is empty: fill it, or remove the field"}
	}
	return strings.TrimRight(string(raw), "\r\n"), nil
}

// ReadLine is ReadSecret for a token, a key or a URL, which has no space around it and fits a header.
func ReadLine(field, path string) (string, *FieldError) {
	text, problem := ReadSecret(field, path)
	text = strings.TrimSpace(text)
	if !httpguts.ValidHeaderFieldValue(text) {
		return "", &FieldError{field, path + " is not one line of text: put only the value in it"}
	}
	return text, problem
}
