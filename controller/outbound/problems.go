// Package outbound holds what all requests to the operator's servers need: the checks of an entry in the operator's
// file, secrets from files, connections, and words for errors that tell nothing of an address or a credential.
package outbound

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"
)

// FieldError is what is wrong with a field of an entry, and the remedy.
// Its message may hold a path, so it is for the operator. Tenants get the words of Explain.
type FieldError struct{ Field, Message string }

func (e *FieldError) Error() string { return e.Field + ": " + e.Message }

// Problems collects all that is wrong with an entry. It is nil while there is nothing.
type Problems []FieldError

// Add records a problem of a field.
func (p *Problems) Add(field, format string, args ...any) {
	*p = append(*p, FieldError{field, fmt.Sprintf(format, args...)})
}

// Note records a problem, unless it is nil.
func (p *Problems) Note(problem *FieldError) {
	if problem != nil {
		*p = append(*p, *problem)
	}
}

// CheckName checks the field name.
func (p *Problems) CheckName(name string) {
	if validation.IsDNS1123Label(name) != nil {
		p.Add("name", "%q is no name: use 1 to 63 lower-case letters, digits and -", name)
	}
}

// CheckNamespaces checks the field namespaces, which is nil for all.
func (p *Problems) CheckNamespaces(namespaces []string) {
	if namespaces != nil && len(namespaces) == 0 {
		p.Add("namespaces", "is empty: name some, or remove the field to allow all")
	}
	for i, namespace := range namespaces {
		if validation.IsDNS1123Label(namespace) != nil {
			p.Add(fmt.Sprintf("namespaces[%d]", i),
				"%q is no namespace: give each by its exact name, as an item of its own", namespace)
		}
	}
}

// CheckURL parses an HTTP URL, and returns nil if the text is none. It never repeats the text, which may be a secret.
func (p *Problems) CheckURL(field, text string) *url.URL {
	target, err := url.Parse(strings.TrimSpace(text))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		p.Add(field, "is missing or no HTTP URL: give one like https://example.org:8443/path")
		return nil
	}
	if target.Port() != "" && !isPort(target.Port()) {
		p.Add(field, "has no valid port: give one from 1 to 65535")
	}
	if target.User != nil {
		p.Add(field, "holds a user or password: give credentials in a field of their own")
	}
	if target.Fragment != "" {
		p.Add(field, "has a fragment: end it with the path or the query, and write # as %%23")
	}
	return target
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// CheckTLS checks the field tls, for a URL that may be nil. It reads no file.
func (p *Problems) CheckTLS(settings TLS, target *url.URL) {
	if target != nil && target.Scheme != "https" && settings != (TLS{}) {
		p.Add("tls", "has no effect on an http URL: use https, or remove it")
	}
	if settings.CertFile != "" && settings.KeyFile == "" {
		p.Add("tls.keyFile", "is missing: name the key of tls.certFile")
	}
	if settings.KeyFile != "" && settings.CertFile == "" {
		p.Add("tls.certFile", "is missing: name the certificate of tls.keyFile")
	}
}

// IsHeader reports whether a name and a value can be sent as a header.
func IsHeader(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}
