package web_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const once = "successCondition: result < 1"
	const webAt = "web: {endpoint: main, "
	for _, c := range []struct{ metric, words string }{
		{webAt + `timeout: 2m}`, "web.timeout is 2m0s"},
		{webAt + `path: /a/%2e%2e/b}`, "web.path: it has a .. segment"},
		{webAt + `path: //localhost/a}`, "web.path: it must be a path"},
		{webAt + `path: "http://localhost/a"}`, "web.path: it must be a path"},
		{webAt + `body: "{"}`, "web.body: it is not JSON"},
		{webAt + `body: "[{{namespace}}]"}`, "web.body: {{namespace}} is outside quotes"},
		{webAt + `headers: {Host: a}}`, `web.headers has "Host"`},
		{webAt + `headers: {X-A: "a\nb"}}`, "web.headers.X-A: it has a control character"},
		{webAt + `jsonPath: "{.a["}, ` + once, "web.jsonPath is not one expression"},
		{webAt + `jsonPath: "{.a}{.b}"}, ` + once, "web.jsonPath is not one expression"},
		{webAt + `jsonPath: "{..a..b}"}, ` + once, "web.jsonPath is too costly"},
		{webAt + `jsonPath: "{.a[*].b[0:2]}"}, ` + once, "web.jsonPath has a slice"},
		{webAt + `headers: {Cookie: a}}`, `web.headers has "Cookie"`},
		{webAt + `headers: {X-Forwarded-For: a}}`, `web.headers has "X-Forwarded-For"`},
		{webAt + `path: /a/%252e%252e/b}`, "web.path: it has a .. segment"},
		{webAt + `path: /a/%ff}`, "web.path: it has an escape"},
		{webAt + `jsonPath: "{{namespace}}"}, ` + once, "web.jsonPath takes no placeholder"},
		{webAt + `jsonPath: a}`, "both missing"},
		{webAt + `path: /a}, ` + once, "web.jsonPath is not set"},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestAReplyIsJudgedByItsStatusAlone(t *testing.T) {
	for status, want := range map[int]v1.Verdict{
		200: v1.VerdictSuccessful, 299: v1.VerdictSuccessful,
		302: v1.VerdictFailed, 404: v1.VerdictFailed, 503: v1.VerdictFailed,
	} {
		values, err := web.Call{}.Decode(model.HTTPReply{Status: status})
		got := analysistest.Observe(analysistest.Metric(t, `web: {endpoint: main}`), values).Measurement
		if err != nil || got.Verdict != want || got.Value != strconv.Itoa(status) {
			t.Errorf("%d gives %+v (%v), want %s", status, got, err, want)
		}
	}
}

func TestRequests(t *testing.T) {
	const jsonType = "application/json"
	for fields, want := range map[string]model.HTTPRequest{
		`}`: {Method: "GET", ReadBody: model.ReadNever},
		`, method: PUT, path: "/{{namespace}}", body: "[{{args.limit}}]", headers: {X-A: "{{namespace}}"}}`: {
			Method: "PUT", Path: "/shop", Body: "[3]", ContentType: jsonType,
			Headers: map[string]string{"X-A": "shop"}, ReadBody: model.ReadNever,
		},
		`, jsonPath: "['a','b']"}, successCondition: result`: {
			Method: "GET", Accept: jsonType, ReadBody: model.ReadOnSuccess, DecodeCost: 2,
		},
	} {
		request, err := web.Provider{}.Request(analysistest.Metric(t, "web: {endpoint: main"+fields))
		if err != nil {
			t.Fatal(err)
		}
		got, err := request.Calls[0].Request(analysistest.Start)
		if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", fields, err, difference)
		}
	}
}
