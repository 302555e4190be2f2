package endpoint

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis/httprule"
)

// problems collects all that is wrong with a Config.
type problems []FieldError

func (p *problems) add(field, format string, args ...any) {
	*p = append(*p, FieldError{field, fmt.Sprintf(format, args...)})
}

// validate returns the parsed URL, and what is wrong with the config. It reads no file.
// It never repeats the URL or a header's value, which may hold a password.
func (c *Config) validate() (*url.URL, []FieldError) {
	var found problems
	if validation.IsDNS1123Label(c.Name) != nil {
		found.add("name", "%q is no name: use 1 to 63 lower-case letters, digits and -", c.Name)
	}
	base := c.validateURL(&found)
	c.validateNamespaces(&found)
	c.validateHeaders(&found)
	c.validateCredentials(&found)
	return base, found
}

func (c *Config) validateURL(found *problems) *url.URL {
	base, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || !slices.Contains([]string{"http", "https"}, base.Scheme) || base.Hostname() == "" {
		found.add("url", "is missing or no HTTP URL: give one like https://prometheus.example.org:9090")
		return nil
	}
	if base.Port() != "" && !isPort(base.Port()) {
		found.add("url", "has no valid port: give one from 1 to 65535")
	}
	if base.User != nil {
		found.add("url", "holds a user or password: use basicAuth")
	}
	if base.Fragment != "" {
		found.add("url", "has a fragment: end it with the path or the query, and write # as %%23")
	}
	if _, err := url.ParseQuery(base.RawQuery); err != nil {
		found.add("url", "has a query that cannot be read: write %% as %%25, and ; as %%3B")
	}
	if httprule.Climbs(base.EscapedPath()) {
		found.add("url", "has .. in its path: give the path that it stands for")
	}
	if base.Scheme != "https" && c.TLS != (TLS{}) {
		found.add("tls", "has no effect on an http URL: use https, or remove it")
	}
	return base
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func (c *Config) validateNamespaces(found *problems) {
	if c.Namespaces != nil && len(c.Namespaces) == 0 {
		found.add("namespaces", "is empty: name some, or remove the field to allow all")
	}
	for i, namespace := range c.Namespaces {
		if validation.IsDNS1123Label(namespace) != nil {
			found.add(fmt.Sprintf("namespaces[%d]", i),
				"%q is no namespace: give each by its exact name, as an item of its own", namespace)
		}
	}
}

func (c *Config) validateHeaders(found *problems) {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if !isHeader(name, c.Headers[name]) {
			found.add("headers", "%q is no header name, or its value is not one line of text", name)
		}
		if httprule.Framing(name) {
			found.add("headers", "%q belongs to the connection: remove it", name)
		}
		if strings.EqualFold(name, "Authorization") {
			found.add("headers", "%q would put a credential in this file: use bearerTokenFile or basicAuth", name)
		}
	}
}

func isHeader(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

func (c *Config) validateCredentials(found *problems) {
	if c.BasicAuth != nil {
		if c.BearerTokenFile != "" {
			found.add("basicAuth", "cannot be used together with bearerTokenFile: remove one")
		}
		if c.BasicAuth.Username == "" || strings.Contains(c.BasicAuth.Username, ":") {
			found.add("basicAuth.username", "is missing or has a colon: give the user's name")
		}
		if c.BasicAuth.PasswordFile == "" {
			found.add("basicAuth.passwordFile", "is missing: name a file that holds the password")
		}
	}
	if c.TLS.CertFile != "" && c.TLS.KeyFile == "" {
		found.add("tls.keyFile", "is missing: name the key of tls.certFile")
	}
	if c.TLS.KeyFile != "" && c.TLS.CertFile == "" {
		found.add("tls.certFile", "is missing: name the certificate of tls.keyFile")
	}
}
