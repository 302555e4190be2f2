package endpoint

import (
	"encoding/base64"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

// authorization returns the value of that header as the files have it now, or nothing.
// The files are read for each request, so that a rotated credential is used at once.
func (c *Config) authorization() (string, *outbound.FieldError) {
	switch {
	case c.BasicAuth != nil:
		return basicAuthorization(c.BasicAuth)
	case c.BearerTokenFile != "":
		return bearerAuthorization(c.BearerTokenFile)
	}
	return "", nil
}

func basicAuthorization(auth *BasicAuth) (string, *outbound.FieldError) {
	password, problem := outbound.ReadSecret("basicAuth.passwordFile", auth.PasswordFile)
	if problem != nil {
		return "", problem
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(auth.Username+":"+password)), nil
}

func bearerAuthorization(file string) (string, *outbound.FieldError) {
	token, problem := outbound.ReadLine("bearerTokenFile", file)
	if problem != nil {
		return "", problem
	}
	return "Bearer " + token, nil
}
