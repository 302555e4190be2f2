package endpoint

import (
	"net/http"
	"strconv"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// throttledError is the error of a call whose endpoint has said when to ask again.
type throttledError struct {
	cause error
	wait  time.Duration
}

func (e *throttledError) Error() string { return e.cause.Error() }

func (e *throttledError) Unwrap() error { return e.cause }

// retryAfter returns the wait that a 429 asks for, in seconds or as a date, or else 0.
// It is at least a second, so that no endpoint is asked in a tight loop.
func retryAfter(reply model.HTTPReply, now time.Time) time.Duration {
	if reply.Status != http.StatusTooManyRequests {
		return 0
	}
	value := http.Header(reply.Header).Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), time.Second)
	}
	return 0
}
