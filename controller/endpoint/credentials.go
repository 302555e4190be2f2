package endpoint

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readSecret returns a file's text without the line end and byte-order mark that an editor adds.
// Without a path it is empty.
func readSecret(field, path string) (string, *FieldError) {
	if path == "" {
		return "", nil
	}
	raw, err := os.ReadFile(path)
	if err == nil {
		raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	if err != nil {
		return "", &FieldError{field, fmt.Sprintf("%v: mount the file there, or correct the path", err)}
	}
	if strings.TrimSpace(string(raw)) == "" {
		return "", &FieldError{field, path + " is empty: fill it, or remove the field"}
	}
	return strings.TrimRight(string(raw), "\r\n"), nil
}

// authorization returns the value of that header as the files have it now, or nothing.
// The files are read for each request, so that a rotated credential is used at once.
func (c *Config) authorization() (string, *FieldError) {
	switch {
	case c.BasicAuth != nil:
		return basicAuthorization(c.BasicAuth)
	case c.BearerTokenFile != "":
		return bearerAuthorization(c.BearerTokenFile)
	}
	return "", nil
}

func basicAuthorization(auth *BasicAuth) (string, *FieldError) {
	password, problem := readSecret("basicAuth.passwordFile", auth.PasswordFile)
	if problem != nil {
		return "", problem
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(auth.Username+":"+password)), nil
}

func bearerAuthorization(file string) (string, *FieldError) {
	token, problem := readSecret("bearerTokenFile", file)
	if problem != nil {
		return "", problem
	}
	token = strings.TrimSpace(token)
	if !httpguts.ValidHeaderFieldValue(token) {
		return "", &FieldError{"bearerTokenFile", file + " is not one line of text: put only the token in it"}
	}
	return "Bearer " + token, nil
}
