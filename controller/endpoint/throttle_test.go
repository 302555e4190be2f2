package endpoint

import (
	"net/http"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"30": 30 * time.Second, "0": time.Second, "": 0, "-1": 0, "soon": 0,
		"Tue, 01 Jan 2030 12:02:00 GMT": 2 * time.Minute,
		"Tue, 01 Jan 2030 11:00:00 GMT": time.Second,
	} {
		reply := model.HTTPReply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {value}}}
		if got := retryAfter(reply, now); got != want {
			t.Errorf("Retry-After: %s gives %s, want %s", value, got, want)
		}
	}
}

func TestOnlyA429PutsAMeasurementOff(t *testing.T) {
	for status, want := range map[int]model.Reading{
		http.StatusTooManyRequests:    {Error: "HTTP 429", RetryAfter: 30 * time.Second},
		http.StatusServiceUnavailable: {Error: "HTTP 503"},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(status)
		})
		check(t, at(t, address), asking(promql.Query("up")), want)
	}
}
