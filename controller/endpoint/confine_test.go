package endpoint

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestPathsStayBelowTheEndpoint(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "%q", r.RequestURI) })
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
		check(t, at(t, address+test.base), asking(web.Call{Path: test.path, JSONPath: "{$}"}), values(test.want))
	}
	for _, path := range []string{
		"..", "/../x", "a/../../x", "a/..?q", "%2e%2E/x", ".%2e/x", "..%2fx", "%252e%252e/x",
		"%25zz/%25252e./x", "%25%32%65./x", `..\x`, "..%5Cx", "..;a/x", "..%00/x", "..%20/x",
	} {
		check(t, at(t, other+"/api"), asking(web.Call{Path: path}), fails("leaves the endpoint"))
	}
	for path, want := range map[string]string{
		"%zz": "bad escape", "%c0%ae%c0%ae/x": "bad escape", "?a=\r\nHost: b": "control character",
	} {
		check(t, at(t, other+"/api"), asking(web.Call{Path: path}), fails(want))
	}
}

func TestRefusedRequestsAreNotSent(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was sent with %v", r.Method, r.Header)
	})
	endpoints := only(t, Config{URL: address, Headers: map[string]string{"X-Tenant": "shop"}}, "")
	for _, name := range []string{
		"Host", "authorization", "Proxy-Authorization", "Cookie", "X-Forwarded-Host", "X_Forwarded_User",
		"X-Original-URL", "X-Scope-OrgID", "Impersonate-User", "Accept-Encoding", "Connection",
		"Transfer-Encoding", "x_tenant",
	} {
		check(t, endpoints, asking(web.Call{Headers: map[string]string{name: secret}}), fails("may not set"))
	}
	twoLines := map[string]string{"X-A": secret + "\r\nHost: b"}
	check(t, endpoints, asking(web.Call{Headers: twoLines}), fails("one line"))
	check(t, endpoints, asking(web.Call{Headers: map[string]string{"Host ": "b"}}), fails("bad name"))
	check(t, endpoints, asking(web.Call{Method: http.MethodConnect}), fails("method"))
	check(t, endpoints, asking(web.Call{JSONPath: "{.a"}), fails("not one expression"))

	theirs := only(t, Config{URL: address, Namespaces: []string{"other"}}, "")
	check(t, theirs, asking(web.Call{}), fails("has no endpoint"))
	reading := Set(nil).Measure(t.Context(), "shop", &model.MeasurementRequest{Endpoint: "main"})
	if !strings.Contains(reading.Error, "has no endpoint") {
		t.Errorf("without endpoints the reading is %+v", reading)
	}
}

func TestFixedParametersGoWithEveryRequest(t *testing.T) {
	const fixed = "?deny_partial_response=1&extra_label=a%3Db&extra_label=c%3Dd"
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "%q", r.RequestURI) })
	for path, want := range map[string]string{"": "/vm" + fixed, "x?q=1": "/vm/x" + fixed + "&q=1"} {
		check(t, at(t, echo+"/vm"+fixed), asking(web.Call{Path: path, JSONPath: "{$}"}), values(want))
	}
	counting := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, scalar(len(r.URL.Query()["extra_label"])))
	})
	check(t, at(t, counting+fixed), asking(promql.Query("errors; extra_label=1")), values(2.0))
}

func TestATemplateCannotSetAFixedParameter(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent", r.URL) })
	endpoints := at(t, address+"?tenant="+secret)
	for _, path := range []string{"?tenant=b", "x?a=1&%74enant", "?a=1;Tenant=b"} {
		check(t, endpoints, asking(web.Call{Path: path}), fails("is fixed by the endpoint"))
	}
	for contentType, want := range map[string]string{
		"application/x-www-form-urlencoded": "is fixed by the endpoint",
		"multipart/form-data; boundary=a":   "no multipart body",
	} {
		form := web.Call{Method: http.MethodPost, Headers: map[string]string{"Content-Type": contentType}, Body: "tenant=b"}
		check(t, endpoints, asking(form), fails(want))
	}
}
