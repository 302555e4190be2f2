package endpoint

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestWhenToAskAgain(t *testing.T) {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		retryAfter, reset string
		// want is zero if the headers do not say.
		want time.Duration
	}{
		{"30", "", 30 * time.Second},
		{"0", "", time.Second},
		{"Tue, 01 Jan 2030 12:02:00 GMT", "", 2 * time.Minute},
		{"Tue, 01 Jan 2030 11:00:00 GMT", "", time.Second},
		{"30", "7", 30 * time.Second},
		{"soon", "7", 7 * time.Second},
		{"", "1.5", 1500 * time.Millisecond},
		{"", strconv.FormatInt(now.Unix()+90, 10), 90 * time.Second},
		{"", "", 0},
		{"-1", "-1", 0},
		{"", "NaN", 0},
		{"", "1e30", 0},
	} {
		got := retryAt(http.Header{"Retry-After": {c.retryAfter}, "X-Ratelimit-Reset": {c.reset}}, now)
		if got.IsZero() != (c.want == 0) || c.want != 0 && got.Sub(now) != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestEvery429PutsAMeasurementOff(t *testing.T) {
	for _, call := range []model.Call{promql.Query("up"), web.Call{}, web.Call{JSONPath: "{.a}"}} {
		for _, body := range []string{scalar(1), secret, strings.Repeat(" ", 2*maxReplyBytes)} {
			endpoints := at(t, serve(t, replying(http.StatusTooManyRequests, body)))
			check(t, endpoints, asking(call), model.Reading{Error: "HTTP 429", Throttled: true})
		}
	}
}

func TestOnlyA429PutsAMeasurementOff(t *testing.T) {
	const reset = 4_000_000_000
	for status, want := range map[int]model.Reading{
		http.StatusTooManyRequests:    {Error: "HTTP 429", Throttled: true, RetryAt: time.Unix(reset, 0)},
		http.StatusServiceUnavailable: fails("HTTP 503"),
		http.StatusOK:                 values(1.0),
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset, 10))
			w.WriteHeader(status)
			_, _ = io.WriteString(w, scalar(1))
		})
		check(t, at(t, address), asking(promql.Query("up")), want)
	}
}
