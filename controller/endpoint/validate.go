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
			found.Add("headers", "%q would put a credential in this file: use bearerTokenFile or basicAuth", name)
		}
	}
}

func (c *Config) validateCredentials(found *outbound.Problems) {
	if c.BasicAuth != nil {
		if c.BearerTokenFile != "" {
			found.Add("basicAuth", "cannot be used together with bearerTokenFile: remove one")
		}
		if c.BasicAuth.Username == "" || strings.Contains(c.BasicAuth.Username, ":") {
			found.Add("basicAuth.username", "is missing or has a colon: give the user's name")
		}
		if c.BasicAuth.PasswordFile == "" {
			found.Add("basicAuth.passwordFile", "is missing: name a file that holds the password")
		}
	}
}
