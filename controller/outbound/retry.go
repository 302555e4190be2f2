package outbound

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that the header of that name asks for, in seconds or as a date, or else 0.
// It is at least a second, so that no server is asked in a tight loop.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), time.Second)
	}
	return 0
}
