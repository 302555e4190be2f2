package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"time"
)

// connectTimeout ends the attempts to connect, which outlive the requests that began them.
const connectTimeout = 15 * time.Second

// tlsFiles is the text of the TLS files at one moment.
type tlsFiles struct{ ca, cert, key string }

// currentTransport returns the connections that go with the TLS files as they are now.
// After a rotation, none of the old connections is used again.
func (e *Endpoint) currentTransport() (*http.Transport, *FieldError) {
	files, problem := e.config.TLS.read()
	if problem != nil {
		return nil, problem
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.transport != nil && files == e.tlsFiles {
		return e.transport, nil
	}
	config, problem := e.config.TLS.clientConfig(files)
	if problem != nil {
		return nil, problem
	}
	if e.transport != nil {
		e.transport.CloseIdleConnections()
	}
	e.tlsFiles = files
	e.transport = newTransport(config)
	return e.transport, nil
}

// newTransport speaks HTTP/1 only, where a time-out closes its connection.
// A dead HTTP/2 connection would go on being used.
func newTransport(config *tls.Config) *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialer.DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

func (t *TLS) read() (tlsFiles, *FieldError) {
	ca, problem := readSecret("tls.caFile", t.CAFile)
	if problem != nil {
		return tlsFiles{}, problem
	}
	cert, problem := readSecret("tls.certFile", t.CertFile)
	if problem != nil {
		return tlsFiles{}, problem
	}
	key, problem := readSecret("tls.keyFile", t.KeyFile)
	return tlsFiles{ca: ca, cert: cert, key: key}, problem
}

func (t *TLS) clientConfig(files tlsFiles) (*tls.Config, *FieldError) {
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if files.ca != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(files.ca)) {
			return nil, &FieldError{"tls.caFile", t.CAFile + " holds no certificate: give it in PEM"}
		}
	}
	if files.cert != "" {
		pair, err := tls.X509KeyPair([]byte(files.cert), []byte(files.key))
		if err != nil {
			message := fmt.Sprintf("%v: give a certificate and, in tls.keyFile, its key, both in PEM", err)
			return nil, &FieldError{"tls.certFile", message}
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
