package endpoint

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

// authenticator is a way to tell an endpoint who asks. Its files are read
// for each request, so that a rotated credential is used at once.
type authenticator interface {
	// check reads the files, and asks no server: an outage must not stop the controller from starting.
	check() *outbound.FieldError
	// authenticate is the last to change a request, as a signature covers the rest.
	authenticate(request *http.Request) error
	// refused is told that the endpoint has answered 401.
	refused()
}

// authenticator returns the one way that a valid config has.
func (c *Config) authenticator() authenticator {
	switch {
	case c.SigV4 != nil:
		return &signer{SigV4: *c.SigV4}
	case c.OAuth2 != nil:
		return &tokenClient{OAuth2: *c.OAuth2, transport: outbound.NewTransport(c.OAuth2.TLS)}
	}
	return fromFile{basic: c.BasicAuth, tokenFile: c.BearerTokenFile}
}

// fromFile is the authenticator for a password or a token, or for neither.
type fromFile struct {
	basic     *BasicAuth
	tokenFile string
}

func (f fromFile) check() *outbound.FieldError {
	_, problem := f.authorization()
	return problem
}

func (fromFile) refused() {}

func (f fromFile) authenticate(request *http.Request) error {
	authorization, problem := f.authorization()
	if problem != nil {
		return problem
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	return nil
}

// authorization returns the value of that header, or nothing.
func (f fromFile) authorization() (string, *outbound.FieldError) {
	switch {
	case f.basic != nil:
		password, problem := outbound.ReadSecret("basicAuth.passwordFile", f.basic.PasswordFile)
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(f.basic.Username+":"+password)), problem
	case f.tokenFile != "":
		token, problem := outbound.ReadLine("bearerTokenFile", f.tokenFile)
		return "Bearer " + token, problem
	}
	return "", nil
}

// setHeaders adds the endpoint's own headers, with their files as they are now.
func (c *Config) setHeaders(header http.Header) *outbound.FieldError {
	for name, value := range c.Headers {
		header.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(c.HeaderFiles)) {
		value, problem := outbound.ReadLine("headerFiles."+name, c.HeaderFiles[name])
		if problem != nil {
			return problem
		}
		header.Set(name, value)
	}
	return nil
}

// ownHeaders returns the headers that are the endpoint's to set, as patterns for httprule.Matches.
// A cloud's own headers choose the operation or the project that pays, under the operator's identity.
func (c *Config) ownHeaders() []string {
	own := slices.AppendSeq(slices.Collect(maps.Keys(c.Headers)), maps.Keys(c.HeaderFiles))
	if c.SigV4 != nil {
		own = append(own, "x-amz-", "x-amzn-")
	}
	if c.OAuth2 != nil && c.OAuth2.Google != nil {
		own = append(own, "x-goog-")
	}
	return own
}
