package endpoint

import (
	"maps"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

// Config is one entry of the operator's file.
type Config struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Namespaces is nil for all.
	Namespaces []string          `json:"namespaces"`
	Headers    map[string]string `json:"headers"`
	// HeaderFiles holds the path of each header's value.
	HeaderFiles     map[string]string `json:"headerFiles"`
	BearerTokenFile string            `json:"bearerTokenFile"`
	BasicAuth       *BasicAuth        `json:"basicAuth"`
	SigV4           *SigV4            `json:"sigv4"`
	OAuth2          *OAuth2           `json:"oauth2"`
	TLS             outbound.TLS      `json:"tls"`
}

// BasicAuth is a user and the place of the password.
type BasicAuth struct {
	Username     string `json:"username"`
	PasswordFile string `json:"passwordFile"`
}

// relativeTo returns the config with its relative paths counted from a folder.
func (c Config) relativeTo(folder string) Config {
	outbound.InFolder(folder, &c.BearerTokenFile)
	c.TLS = c.TLS.InFolder(folder)
	if c.BasicAuth != nil {
		c.BasicAuth = new(*c.BasicAuth)
		outbound.InFolder(folder, &c.BasicAuth.PasswordFile)
	}
	c.HeaderFiles = maps.Clone(c.HeaderFiles)
	for name, path := range c.HeaderFiles {
		outbound.InFolder(folder, &path)
		c.HeaderFiles[name] = path
	}
	if c.SigV4 != nil {
		c.SigV4 = new(*c.SigV4)
		outbound.InFolder(folder, &c.SigV4.AccessKeyFile, &c.SigV4.SecretKeyFile, &c.SigV4.SessionTokenFile)
	}
	if c.OAuth2 != nil {
		c.OAuth2 = new(*c.OAuth2)
		c.OAuth2.TLS = c.OAuth2.TLS.InFolder(folder)
		outbound.InFolder(folder, &c.OAuth2.ClientSecretFile)
		if c.OAuth2.Google != nil {
			c.OAuth2.Google = new(*c.OAuth2.Google)
			outbound.InFolder(folder, &c.OAuth2.Google.KeyFile)
		}
	}
	return c
}
