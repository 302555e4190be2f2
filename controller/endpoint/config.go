package endpoint

import "github.com/stackshift-io/stackshift/controller/outbound"

// Config is one entry of the operator's file.
type Config struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Namespaces is nil for all.
	Namespaces      []string          `json:"namespaces"`
	Headers         map[string]string `json:"headers"`
	BearerTokenFile string            `json:"bearerTokenFile"`
	BasicAuth       *BasicAuth        `json:"basicAuth"`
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
	return c
}
