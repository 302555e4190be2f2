package measure

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// failure is an error whose text may go into a status. The text of any other may quote a reply, a credential or an address.
type failure string

func (f failure) Error() string { return string(f) }

func failf(format string, args ...any) error { return failure(fmt.Sprintf(format, args...)) }

var errTooMany = failf("the result has more than %d values: narrow or aggregate it", model.MaxValues)

func statusFailure(code int) error {
	if name := http.StatusText(code); name != "" {
		return failf("the reply is HTTP %d %s", code, name)
	}
	return failf("the reply is HTTP %d", code)
}

// reason puts an error in words of our own, which are the same each time that it happens.
func reason(ctx context.Context, err error, timeout time.Duration) string {
	if f, is := errors.AsType[failure](err); is {
		return string(f)
	}
	if problem, is := errors.AsType[*FieldError](err); is {
		return fmt.Sprintf("the endpoint's %s cannot be used", problem.Field)
	}
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Sprintf("no reply within %s", timeout)
	case ctx.Err() != nil:
		return "the measurement was cancelled"
	case has[*net.DNSError](err):
		return "the endpoint's host name cannot be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case has[*tls.CertificateVerificationError](err):
		return "the server's certificate is not trusted: check the endpoint's tls.caFile and tls.serverName"
	case has[tls.RecordHeaderError](err):
		return "the server does not speak TLS"
	case operation != nil && operation.Op == "remote error":
		return "the server refused the TLS handshake: check the endpoint's tls.certFile"
	case operation != nil && operation.Op == "dial":
		return "the endpoint cannot be reached"
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return "the reply cannot be decompressed"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "the connection was closed before the reply was complete"
	}
	return "the connection failed, or the reply is not HTTP"
}

func has[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}
