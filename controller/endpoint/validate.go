package endpoint

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/analysis/httprule"
)

// validate returns the parsed URL, and what is wrong with the config. It reads no file.
// It never repeats the URL or a header's value, which may hold a password.
func (c *Config) validate() (*url.URL, outbound.Problems) {
	var found outbound.Problems
	found.CheckName(c.Name)
	base := c.validateURL(&found)
	found.CheckNamespaces(c.Namespaces)
	found.CheckTLS(c.TLS, base)
	c.validateHeaders(&found)
	c.validateHeaderFiles(&found)
	c.validateOneIdentity(&found)
	c.validateCredentials(&found)
	return base, found
}

func (c *Config) validateURL(found *outbound.Problems) *url.URL {
	base := found.CheckURL("url", c.URL)
	if base == nil {
		return nil
	}
	if _, err := url.ParseQuery(base.RawQuery); err != nil {
		found.Add("url", "has a query that cannot be read: write %% as %%25, and ; as %%3B")
	}
	if httprule.Climbs(base.EscapedPath()) {
		found.Add("url", "has .. in its path: give the path that it stands for")
	}
	return base
}

func (c *Config) validateHeaders(found *outbound.Problems) {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if !outbound.IsHeader(name, c.Headers[name]) {
			found.Add("headers", "%q is no header name, or its value is not one line of text", name)
		}
		if httprule.Framing(name) {
			found.Add("headers", "%q belongs to the connection: remove it", name)
		}
		if strings.EqualFold(name, "Authorization") {
			found.Add("headers", "%q would put a credential in this file: use bearerTokenFile or headerFiles", name)
		}
	}
}

func (c *Config) validateHeaderFiles(found *outbound.Problems) {
	taken := slices.Collect(maps.Keys(c.Headers))
	for _, name := range slices.Sorted(maps.Keys(c.HeaderFiles)) {
		switch {
		case !outbound.IsHeader(name, ""):
			found.Add("headerFiles", "%q is no header name", name)
		case httprule.Framing(name):
			found.Add("headerFiles", "%q belongs to the connection: remove it", name)
		case httprule.Matches(name, taken...):
			found.Add("headerFiles."+name, "is set twice, here or in headers: remove one")
		case c.HeaderFiles[name] == "":
			found.Add("headerFiles."+name, "has no path: name a file that holds the header's value")
		}
		taken = append(taken, name)
	}
}

// validateOneIdentity allows one of the fields that set the header Authorization.
func (c *Config) validateOneIdentity(found *outbound.Problems) {
	first := ""
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"bearerTokenFile", c.BearerTokenFile != ""},
		{"basicAuth", c.BasicAuth != nil},
		{"sigv4", c.SigV4 != nil},
		{"oauth2", c.OAuth2 != nil},
		{"headerFiles.Authorization", httprule.Matches("Authorization", slices.Collect(maps.Keys(c.HeaderFiles))...)},
	} {
		if field.set && first != "" {
			found.Add(field.name, "cannot be used together with %s: remove one", first)
		} else if field.set {
			first = field.name
		}
	}
}

func (c *Config) validateCredentials(found *outbound.Problems) {
	if c.SigV4 != nil {
		c.SigV4.validate(found)
	}
	if c.OAuth2 != nil {
		c.OAuth2.validate(found)
	}
	if c.BasicAuth != nil {
		if c.BasicAuth.Username == "" || strings.Contains(c.BasicAuth.Username, ":") {
			found.Add("basicAuth.username", "is missing or has a colon: give the user's name")
		}
		if c.BasicAuth.PasswordFile == "" {
			found.Add("basicAuth.passwordFile", "is missing: name a file that holds the password")
		}
	}
}
