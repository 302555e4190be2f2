package endpoint

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// explain puts an error in words of our own, which are the same each time that it happens.
// The text of an error from elsewhere may quote a reply, a credential or an address, and is never passed on.
func explain(ctx context.Context, err error, timeout time.Duration) string {
	if safe, ok := errors.AsType[model.SafeError](err); ok {
		return safe.Error()
	}
	if status, ok := errors.AsType[model.StatusError](err); ok {
		return strings.TrimSpace(status.Error() + " " + http.StatusText(int(status)))
	}
	if problem, ok := errors.AsType[*FieldError](err); ok {
		return fmt.Sprintf("the endpoint's %s cannot be used", problem.Field)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("no reply within %s", timeout)
	}
	if ctx.Err() != nil {
		return "the measurement was cancelled"
	}
	return explainConnection(err)
}

func explainConnection(err error) string {
	switch {
	case hasType[*net.DNSError](err):
		return "the endpoint's host name cannot be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case hasType[*tls.CertificateVerificationError](err):
		return "the server's certificate is not trusted: check the endpoint's tls.caFile and tls.serverName"
	case hasType[tls.RecordHeaderError](err):
		return "the server does not speak TLS"
	case failedOperation(err) == "remote error":
		return "the server refused the TLS handshake: check the endpoint's tls.certFile"
	case failedOperation(err) == "dial":
		return "the endpoint cannot be reached"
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
