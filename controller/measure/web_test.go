package measure

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestWebStatus(t *testing.T) {
	for _, code := range []int{200, 204, 304, 404, 500} {
		check(t, at(t, serve(t, replying(code, secret))), web(model.WebProbe{}), status(code))
	}
	check(t, at(t, serve(t, replying(500, `{"a": "`+secret+`"}`))), web(model.WebProbe{JSONPath: "{.a}"}), fails("HTTP 500"))
}

func TestWebRequestArrivesUnchanged(t *testing.T) {
	const body, note = `{"name": "a \"quoted\" \\ 'name'"}`, `"a"; 'b', c`
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "[%q, %q, %q, %q, %q]", r.Method, sent, r.Header.Get("Content-Type"), r.Header.Get("X-Note"), r.Header.Get("X-Tenant"))
	})
	check(t, only(t, Config{URL: url, Headers: map[string]string{"x-tenant": "shop"}}, ""),
		web(model.WebProbe{Method: "PUT", Body: body, Headers: map[string]string{"x-note": note}, JSONPath: "{[*]}"}),
		values("PUT", body, "application/json", note, "shop"))
}

func TestPathsStayBelowTheEndpoint(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "%q", r.RequestURI) })
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") })
	host := strings.TrimPrefix(other, "http://")
	for _, test := range []struct{ base, path, want string }{
		{"", "", "/"},
		{"/api", "", "/api"},
		{"/api/", "", "/api/"},
		{"/api", "?a=b", "/api?a=b"},
		{"/api", "x", "/api/x"},
		{"/api/", "/x/", "/api/x/"},
		{"/a%2Fb", "c%2Fd e/ü", "/a%2Fb/c%2Fd%20e/%C3%BC"},
		{"/api", "%22a%22/100%25?q=%22../..%22&r=a b#c", "/api/%22a%22/100%25?q=%22../..%22&r=a%20b%23c"},
		{"/api", "v1..2/...", "/api/v1..2/..."},
		{"", other, "/" + other},
		{"", "//" + host, "/" + host},
		{"", "@" + host, "/@" + host},
	} {
		check(t, at(t, url+test.base), web(model.WebProbe{Path: test.path, JSONPath: "{$}"}), values(test.want))
	}
	for _, path := range []string{
		"..", "/../x", "a/../../x", "a/..?q", "%2e%2E/x", ".%2e/x", "..%2fx", "%252e%252e/x", "%25zz/%25252e./x", "%25%32%65./x", `..\x`, "..%5Cx", "..;a/x", "..%00/x", "..%20/x",
	} {
		check(t, at(t, other+"/api"), web(model.WebProbe{Path: path}), fails("leaves the endpoint"))
	}
	for path, want := range map[string]string{"%zz": "bad escape", "%c0%ae%c0%ae/x": "bad escape", "?a=\r\nHost: b": "control character"} {
		check(t, at(t, other+"/api"), web(model.WebProbe{Path: path}), fails(want))
	}
}

func TestRefusedRequestsAreNotSent(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent with %v", r.Method, r.Header) })
	endpoints := only(t, Config{URL: url, Headers: map[string]string{"X-Tenant": "shop"}}, "")
	for _, name := range []string{
		"Host", "authorization", "Proxy-Authorization", "Cookie", "X-Forwarded-Host", "X_Forwarded_User", "X-Original-URL",
		"X-Scope-OrgID", "Impersonate-User", "Accept-Encoding", "Connection", "Transfer-Encoding", "x_tenant",
	} {
		check(t, endpoints, web(model.WebProbe{Headers: map[string]string{name: secret}}), fails("may not set"))
	}
	check(t, endpoints, web(model.WebProbe{Headers: map[string]string{"X-A": secret + "\r\nHost: b"}}), fails("one line"))
	check(t, endpoints, web(model.WebProbe{Headers: map[string]string{"Host ": "b"}}), fails("bad name"))
	check(t, endpoints, web(model.WebProbe{Method: http.MethodConnect}), fails("method"))
	check(t, only(t, Config{URL: url, Namespaces: []string{"other"}}, ""), web(model.WebProbe{}), fails("has no endpoint"))
	if reading := Endpoints(nil).Measure(t.Context(), "shop", &model.Probe{Endpoint: "main"}); !strings.Contains(reading.Error, "has no endpoint") {
		t.Errorf("without endpoints the reading is %+v", reading)
	}
}

func TestJSONPath(t *testing.T) {
	const reply = `{"ok": true, "rate": 0.5, "none": null, "empty": [], "list": [1, 2], "text": "a \"b\"", "a.b": 7,
		"pods": [{"name": "=1)", "code": 200, "errors": []}, {"name": "b", "code": 500, "errors": [3, null, 4]}]}`
	list := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	nested := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for _, test := range []struct {
		path, body string
		want       model.Reading
	}{
		{"{.ok}", reply, values(true)},
		{"{$.rate}", "\uFEFF" + reply, values(0.5)},
		{"{.text}", reply, values(`a "b"`)},
		{`{.a\.b}`, reply, values(7.0)},
		{"{.list}", reply, values([]any{1.0, 2.0})},
		{"{.empty}", reply, values([]any{})},
		{"{.list[*]}", reply, values(1.0, 2.0)},
		{"{.list[-1:]}", reply, values(2.0)},
		{"{['ok','rate']}", reply, values(true, 0.5)},
		{"{..code}", reply, values(200.0, 500.0)},
		{"{.pods[*].errors[*]}", reply, values(3.0, 4.0)},
		{"{.pods[?(@.code >= 500)].name}", reply, values("b")},
		{"{.pods[?(@.code<200.5)].name}", reply, values("=1)")},
		{`{.pods[?(@.name=="=1)")].code}`, reply, values(200.0)},
		{"{.missing.more}", reply, values()},
		{"{.none}", reply, values()},
		{"{.none[0].more}", reply, values()},
		{"{.none[?(@.a==1)]}", reply, values()},
		{"{.empty[0]}", reply, values()},
		{"{.text[*]}", reply, values()},
		{"{[0]}", "null", values()},
		{"{.rate[0]}", reply, fails("does not fit")},
		{"{.pods[*].errors[0]}", reply, fails("does not fit")},
		{"{.pods[*].errors[0:]}", reply, fails("slice")},
		{"{[?(@.a>1)]}", `[{"a": "` + secret + `"}]`, fails("does not fit")},
		{"{.a}", secret, fails("not JSON")},
		{"{.a}", `{"a": 1} {"a": 2}`, fails("not JSON")},
		{"{.a", reply, fails("not one expression")},
		{"ok", reply, fails("not one expression")},
		{"{.ok}{.rate}", reply, fails("not one expression")},
		{"{range .list[*]}", reply, fails("not one expression")},
		{"{[*]}", list(model.MaxValues + 1), fails("more than 1000 values")},
		{"{[-1]}", list(maxReply/2 - 1), values(1.0)},
		{"{..[*]..[*]..[*]}", nested, fails("too costly")},
		{"{..[?(@..a)]}", nested, fails("too costly")},
		{"{..[*]}", nested, fails("too costly")},
		{"{" + strings.Repeat("[0,0]", 100) + "}", nested, fails("too costly")},
	} {
		t.Run(fmt.Sprintf("%.40s", test.path), func(t *testing.T) {
			check(t, at(t, serve(t, replying(200, test.body))), web(model.WebProbe{JSONPath: test.path}), test.want)
		})
	}
}
