package promql_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
)

const secret = "hunter2"

func result(kind, value string) string {
	return fmt.Sprintf(`{"status": "success", "data": {"resultType": %q, "result": %s}}`, kind, value)
}

func vector(samples ...string) string {
	for i, value := range samples {
		samples[i] = fmt.Sprintf(`{"metric": {"pod": "%d"}, "value": [1.5, %q]}`, i, value)
	}
	return result("vector", "["+strings.Join(samples, ",")+"]")
}

func TestDecode(t *testing.T) {
	with := func(field, text string) string { return fmt.Sprintf(`{%q: [%q], `, field, text) + vector("1")[1:] }
	refusal := func(kind string) string {
		return fmt.Sprintf(`{"status": "error", "errorType": %q, "error": %q}`, kind, secret)
	}
	ones := func(n int) []string { return slices.Repeat([]string{"1"}, n) }
	const histogram = `[{"metric": {}, "histogram": [1, {"count": "1", "sum": "1"}]}]`
	const noSamples = "no scalar or instant vector"
	for name, test := range map[string]struct {
		status int
		body   string
		want   []any
		err    string
	}{
		"scalar":       {200, result("scalar", `[1.5, "0.25"]`), []any{0.25}, ""},
		"vector":       {200, vector("3", "1e-9"), []any{3.0, 1e-9}, ""},
		"empty vector": {200, vector(), nil, ""},
		"NaN and infinity": {
			200, vector("NaN", "+Inf", "-Inf"), []any{math.NaN(), math.Inf(1), math.Inf(-1)}, "",
		},
		"the most series": {
			200, vector(ones(model.MaxValues)...), slices.Repeat([]any{1.0}, model.MaxValues), "",
		},
		"one more":         {200, vector(ones(model.MaxValues + 1)...), nil, "more than 1000 values"},
		"matrix":           {200, result("matrix", `[]`), nil, "range vector"},
		"string":           {200, result("string", `[1, "`+secret+`"]`), nil, noSamples},
		"histogram":        {200, result("vector", histogram), nil, "native histogram"},
		"null sample":      {200, result("vector", `[null]`), nil, noSamples},
		"no number":        {200, vector(secret), nil, noSamples},
		"partial":          {200, with("warnings", "store "+secret+" is down"), nil, "partial"},
		"marked partial":   {200, `{"isPartial": true, ` + vector("0")[1:], nil, "partial"},
		"marked whole":     {200, `{"isPartial": false, ` + vector("0")[1:], []any{0.0}, ""},
		"a hint":           {200, with("infos", "might not be a counter"), []any{1.0}, ""},
		"an old hint":      {200, with("warnings", "PromQL info: might not be a counter"), []any{1.0}, ""},
		"bad query":        {400, refusal("bad_data"), nil, "invalid"},
		"failed query":     {422, refusal("execution"), nil, "could not execute"},
		"unknown refusal":  {400, refusal(secret), nil, "HTTP 400"},
		"refusal with 200": {200, refusal(secret), nil, noSamples},
		"success with 400": {400, vector("1"), nil, "HTTP 400"},
		"refusal with 503": {503, refusal("execution"), nil, "HTTP 503"},
		"server error":     {500, secret, nil, "HTTP 500"},
		"login page":       {200, "<html>" + secret, nil, noSamples},
		"other JSON":       {200, `{}`, nil, noSamples},
		"no content":       {204, ``, nil, noSamples},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := promql.Query("up").Decode(model.HTTPReply{Status: test.status, Body: []byte(test.body)})
			if difference := cmp.Diff(test.want, got, cmpopts.EquateNaNs()); difference != "" {
				t.Errorf("(-want +got):\n%s", difference)
			}
			text := fmt.Sprint(err)
			if (err != nil) != (test.err != "") || !strings.Contains(text, test.err) || strings.Contains(text, secret) {
				t.Errorf("the error is %s, want %q", text, test.err)
			}
		})
	}
}

// The server's own client does I/O, so the planner cannot use it. It still says what a request has to be.
func TestRequestsAreThoseOfTheOfficialClient(t *testing.T) {
	const query = `up{a="\"b\" & c=d#e+f%20'ü"}`
	at := time.Date(2026, 1, 1, 0, 0, 0, 700_000_123, time.UTC)
	request, err := promql.Query(query).Request(at)
	if err != nil {
		t.Fatal(err)
	}
	describe := func(r *model.HTTPRequest) string {
		return fmt.Sprintln(r.Method, r.Path, r.ContentType, r.Idempotent, r.Body)
	}
	for _, status := range []int{400, 401, 403, 404, 405, 429, 500, 501, 503} {
		official := &recordingClient{status: status}
		if _, _, _, err := promv1.NewAPI(official).Query(t.Context(), query, at); err == nil {
			t.Fatalf("the official client takes HTTP %d for a success", status)
		}
		var want []string
		for _, sent := range official.sent {
			want = append(want, describe(sent))
		}
		got := []string{describe(&request)}
		if slices.Contains(request.FallbackOn, status) {
			got = append(got, describe(request.Fallback))
		}
		if difference := cmp.Diff(want, got); difference != "" {
			t.Errorf("with HTTP %d (-official +ours):\n%s", status, difference)
		}
	}
}

// recordingClient answers the official client with one status, and sends nothing.
type recordingClient struct {
	status int
	sent   []*model.HTTPRequest
}

func (*recordingClient) URL(path string, _ map[string]string) *url.URL { return &url.URL{Path: path} }

func (c *recordingClient) Do(_ context.Context, request *http.Request) (*http.Response, []byte, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	_, idempotent := request.Header["Idempotency-Key"]
	c.sent = append(c.sent, &model.HTTPRequest{
		Method: request.Method, Path: request.URL.RequestURI(), Body: string(body),
		ContentType: request.Header.Get("Content-Type"), Idempotent: idempotent,
	})
	return &http.Response{StatusCode: c.status}, nil, nil
}
