package outbound

import (
	"compress/gzip"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"
)

// Explain words a *FieldError or the error of a connection to a subject, such as "endpoint". The text of an error from
// elsewhere may quote a reply, a credential or an address, and is never passed on.
func Explain(err error, subject string) string {
	if problem, ok := errors.AsType[*FieldError](err); ok {
		return fmt.Sprintf("the %s's %s cannot be used", subject, problem.Field)
	}
	switch {
	case hasType[*net.DNSError](err):
		return "the " + subject + "'s host name cannot be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case hasType[*tls.CertificateVerificationError](err):
		return "the server's certificate is not trusted: check the " + subject + "'s tls.caFile and tls.serverName"
	case hasType[tls.RecordHeaderError](err):
		return "the server does not speak TLS"
	case failedOperation(err) == "remote error":
		return "the server refused the TLS handshake: check the " + subject + "'s tls.certFile"
	case failedOperation(err) == "dial":
		return "the " + subject + " cannot be reached"
	case isAny(err, gzip.ErrHeader, gzip.ErrChecksum):
		return "the reply cannot be decompressed"
	case isAny(err, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE):
		return "the connection was closed before the reply was complete"
	}
	return "the connection failed, or the reply is not HTTP"
}

// failedOperation returns the name of the network operation that an error comes from, if any.
func failedOperation(err error) string {
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Op
	}
	return ""
}

func hasType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
