// Package measure takes the measurements that plans ask for, off the loop, from the endpoints that the operator has named.
package measure

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
)

// Config is one entry of the operator's file.
type Config struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Namespaces is nil for all.
	Namespaces      []string          `json:"namespaces"`
	Headers         map[string]string `json:"headers"`
	BearerTokenFile string            `json:"bearerTokenFile"`
	BasicAuth       *BasicAuth        `json:"basicAuth"`
	TLS             TLS               `json:"tls"`
}

// BasicAuth is a user and the place of the password.
type BasicAuth struct {
	Username     string `json:"username"`
	PasswordFile string `json:"passwordFile"`
}

// TLS says whom to trust, and who we are.
type TLS struct {
	CAFile     string `json:"caFile"`
	CertFile   string `json:"certFile"`
	KeyFile    string `json:"keyFile"`
	ServerName string `json:"serverName"`
}

// FieldError is what is wrong with a field of a Config, and the remedy.
type FieldError struct{ Field, Message string }

func (p *FieldError) Error() string { return p.Field + ": " + p.Message }

// within returns the config with its relative paths counted from a folder.
func (c Config) within(folder string) Config {
	paths := []*string{&c.BearerTokenFile, &c.TLS.CAFile, &c.TLS.CertFile, &c.TLS.KeyFile}
	if c.BasicAuth != nil {
		c.BasicAuth = new(*c.BasicAuth)
		paths = append(paths, &c.BasicAuth.PasswordFile)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
	return c
}

// validate reads no file. It never repeats the URL or a header's value, which may hold a password.
func (c *Config) validate() (base *url.URL, problems []FieldError) {
	require := func(holds bool, field, format string, args ...any) {
		if !holds {
			problems = append(problems, FieldError{field, fmt.Sprintf(format, args...)})
		}
	}
	require(validation.IsDNS1123Label(c.Name) == nil, "name", "%q is no name: use 1 to 63 lower-case letters, digits and -", c.Name)

	base, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		require(false, "url", "is missing or no HTTP URL: give one like https://prometheus.example.org:9090")
	} else {
		port, err := strconv.ParseUint(base.Port(), 10, 16)
		require(base.Port() == "" || err == nil && port > 0, "url", "has no valid port: give one from 1 to 65535")
		require(base.User == nil, "url", "holds a user or password: use basicAuth")
		require(base.RawQuery == "" && base.Fragment == "", "url", "has a query or fragment: end it with the path")
		require(!webrule.Climbs(base.EscapedPath()), "url", "has .. in its path: give the path that it stands for")
		require(base.Scheme == "https" || c.TLS == TLS{}, "tls", "has no effect on an http URL: use https, or remove it")
	}

	require(c.Namespaces == nil || len(c.Namespaces) > 0, "namespaces", "is empty: name some, or remove the field to allow all")
	for i, namespace := range c.Namespaces {
		require(validation.IsDNS1123Label(namespace) == nil, fmt.Sprintf("namespaces[%d]", i), "%q is no namespace: give each by its exact name, as an item of its own", namespace)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		require(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(c.Headers[name]), "headers", "%q is no header name, or its value is not one line of text", name)
		require(!webrule.Framing(name), "headers", "%q belongs to the connection: remove it", name)
		require(!strings.EqualFold(name, "Authorization"), "headers", "%q would put a credential in this file: use bearerTokenFile or basicAuth", name)
	}
	if auth := c.BasicAuth; auth != nil {
		require(c.BearerTokenFile == "", "basicAuth", "cannot be used together with bearerTokenFile: remove one")
		require(auth.Username != "" && !strings.Contains(auth.Username, ":"), "basicAuth.username", "is missing or has a colon: give the user's name")
		require(auth.PasswordFile != "", "basicAuth.passwordFile", "is missing: name a file that holds the password")
	}
	require(c.TLS.CertFile == "" || c.TLS.KeyFile != "", "tls.keyFile", "is missing: name the key of tls.certFile")
	require(c.TLS.KeyFile == "" || c.TLS.CertFile != "", "tls.certFile", "is missing: name the certificate of tls.keyFile")
	return base, problems
}
