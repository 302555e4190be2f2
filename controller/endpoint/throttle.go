package endpoint

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// throttledError is the error of a call that has met a rate limit.
type throttledError struct {
	// retryAt is zero unless the endpoint has said when to ask again.
	retryAt time.Time
}

func (e *throttledError) Error() string { return e.Unwrap().Error() }

func (*throttledError) Unwrap() error { return model.StatusError(http.StatusTooManyRequests) }

// retryAt returns until when the headers of a 429 ask to be left alone, or zero if they do not say.
func retryAt(header http.Header, now time.Time) time.Time {
	if wait := outbound.RetryAfter(header, now); wait > 0 {
		return now.Add(wait)
	}
	// Datadog gives the seconds to wait, and others a Unix time. No wait is as long as the time since 1970.
	const leastUnixTime = 1e9
	reset, err := strconv.ParseFloat(header.Get("X-RateLimit-Reset"), 64)
	switch readable := err == nil && reset >= 0 && reset <= math.MaxUint32; {
	case !readable:
		return time.Time{}
	case reset >= leastUnixTime:
		return time.Unix(int64(math.Ceil(reset)), 0)
	}
	return now.Add(time.Duration(reset * float64(time.Second)))
}
