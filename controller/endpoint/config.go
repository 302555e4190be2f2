package endpoint

import "path/filepath"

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

func (e *FieldError) Error() string { return e.Field + ": " + e.Message }

// relativeTo returns the config with its relative paths counted from a folder.
func (c Config) relativeTo(folder string) Config {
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
