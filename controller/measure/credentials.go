package measure

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readSecret returns a file's text without the line end and byte-order mark that an editor adds. Without a path it is empty.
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
func (c *Config) authorization() (string, *FieldError) {
	if auth := c.BasicAuth; auth != nil {
		password, problem := readSecret("basicAuth.passwordFile", auth.PasswordFile)
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(auth.Username+":"+password)), problem
	}
	token, problem := readSecret("bearerTokenFile", c.BearerTokenFile)
	if token = strings.TrimSpace(token); token == "" {
		return "", problem
	}
	if !httpguts.ValidHeaderFieldValue(token) {
		return "", &FieldError{"bearerTokenFile", c.BearerTokenFile + " is not one line of text: put only the token in it"}
	}
	return "Bearer " + token, nil
}

// certificates is the text of the TLS files.
type certificates struct{ ca, cert, key string }

func (t *TLS) read() (c certificates, problem *FieldError) {
	if c.ca, problem = readSecret("tls.caFile", t.CAFile); problem != nil {
		return c, problem
	}
	if c.cert, problem = readSecret("tls.certFile", t.CertFile); problem != nil {
		return c, problem
	}
	c.key, problem = readSecret("tls.keyFile", t.KeyFile)
	return c, problem
}

// transport returns the connections that go with the TLS files as they are now. After a rotation, none of the old is used again.
func (e *Endpoint) transport() (*http.Transport, *FieldError) {
	files, problem := e.config.TLS.read()
	if problem != nil {
		return nil, problem
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.connections != nil && files == e.certificates {
		return e.connections, nil
	}
	config := &tls.Config{ServerName: e.config.TLS.ServerName, MinVersion: tls.VersionTLS12}
	if files.ca != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(files.ca)) {
			return nil, &FieldError{"tls.caFile", e.config.TLS.CAFile + " holds no certificate: give it in PEM"}
		}
	}
	if files.cert != "" {
		pair, err := tls.X509KeyPair([]byte(files.cert), []byte(files.key))
		if err != nil {
			return nil, &FieldError{"tls.certFile", fmt.Sprintf("%v: give a certificate and, in tls.keyFile, its key, both in PEM", err)}
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if e.connections != nil {
		e.connections.CloseIdleConnections()
	}
	// This is HTTP/1 only, where a time-out closes its connection. A dead HTTP/2 connection would go on being used.
	e.certificates, e.connections = files, &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DialContext: dialer.DialContext, TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: 64 << 10,
	}
	return e.connections, nil
}
