package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// connectTimeout ends the attempts to connect, which outlive the requests that began them.
const connectTimeout = 15 * time.Second

// TLS says whom to trust, and who we are.
type TLS struct {
	CAFile     string `json:"caFile"`
	CertFile   string `json:"certFile"`
	KeyFile    string `json:"keyFile"`
	ServerName string `json:"serverName"`
}

// InFolder returns the settings with their relative paths counted from a folder.
func (t TLS) InFolder(folder string) TLS {
	InFolder(folder, &t.CAFile, &t.CertFile, &t.KeyFile)
	return t
}

// tlsFiles is the text of the TLS files at one moment.
type tlsFiles struct{ ca, cert, key string }

// Transport holds the connections to one server. Used without an http.Client,
// it follows no redirect, and its errors do not quote the URL.
type Transport struct {
	settings TLS

	// mutex guards the connections, and the files that they were made from.
	mutex       sync.Mutex
	connections *http.Transport
	files       tlsFiles
}

// NewTransport returns a transport that has read no file yet.
func NewTransport(settings TLS) *Transport { return &Transport{settings: settings} }

// Check reports what is wrong with the TLS files as they are now.
func (t *Transport) Check() *FieldError {
	_, problem := t.current()
	return problem
}

// RoundTrip implements http.RoundTripper. It fails with a *FieldError if a TLS file cannot be used.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	connections, problem := t.current()
	if problem != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, problem
	}
	return connections.RoundTrip(request)
}

// CloseIdleConnections leaves the requests in flight alone.
func (t *Transport) CloseIdleConnections() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connections != nil {
		t.connections.CloseIdleConnections()
	}
}

// current returns the connections that go with the TLS files as they are now.
// After a rotation, none of the old connections is used again.
func (t *Transport) current() (*http.Transport, *FieldError) {
	files, problem := t.settings.read()
	if problem != nil {
		return nil, problem
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connections != nil && files == t.files {
		return t.connections, nil
	}
	config, problem := t.settings.clientConfig(files)
	if problem != nil {
		return nil, problem
	}
	if t.connections != nil {
		t.connections.CloseIdleConnections()
	}
	t.files = files
	t.connections = newConnections(config)
	return t.connections, nil
}

// newConnections speaks HTTP/1 only, where a time-out closes its connection.
// A dead HTTP/2 connection would go on being used.
func newConnections(config *tls.Config) *http.Transport {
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

func (t TLS) read() (tlsFiles, *FieldError) {
	ca, problem := ReadSecret("tls.caFile", t.CAFile)
	if problem != nil {
		return tlsFiles{}, problem
	}
	cert, problem := ReadSecret("tls.certFile", t.CertFile)
	if problem != nil {
		return tlsFiles{}, problem
	}
	key, problem := ReadSecret("tls.keyFile", t.KeyFile)
	return tlsFiles{ca: ca, cert: cert, key: key}, problem
}

func (t TLS) clientConfig(files tlsFiles) (*tls.Config, *FieldError) {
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
