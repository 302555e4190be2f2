package endpoint

import (
	"net/http"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// throttledError is the error of a call whose endpoint has said when to ask again.
type throttledError struct {
	cause error
	wait  time.Duration
}

func (e *throttledError) Error() string { return e.cause.Error() }

func (e *throttledError) Unwrap() error { return e.cause }

// retryAfter returns the wait that a 429 asks for, or else 0.
func retryAfter(reply model.HTTPReply, now time.Time) time.Duration {
	if reply.Status != http.StatusTooManyRequests {
		return 0
	}
	return outbound.RetryAfter(reply.Header, now)
}
