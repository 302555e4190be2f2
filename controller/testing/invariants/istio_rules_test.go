package invariants

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func virtualServiceOf(t *testing.T, spec string) *VirtualService {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte("{metadata: {namespace: shop}, spec: {"+spec+"}}"), &object); err != nil {
		t.Fatal(err)
	}
	return ReadVirtualService(object)
}

func TestRequestsFollowIstiosRules(t *testing.T) {
	const toA, toB = `route: [{destination: {host: a}}]`, `route: [{destination: {host: b}}]`
	matching := func(match string) string { return `{match: [` + match + `], ` + toA + `}, {` + toB + `}` }
	for entries, want := range map[string]string{
		`{route: [{destination: {host: a}, weight: 0}]}`:                                      "map[a:100]",
		`{route: [{destination: {host: a}, weight: 0}, {destination: {host: b}, weight: 3}]}`: "map[b:100]",
		`{route: [{destination: {host: a}, weight: 1}, {destination: {host: b}, weight: 3}]}`: "map[a:25 b:75]",
		`{route: [{destination: {host: a.shop.svc.cluster.local}}]}`:                          "map[a:100]",
		`{route: [{destination: {host: a.shop}}]}`:                                            "map[a.shop:100]",
		`{` + toB + `}, {match: [{uri: {exact: /x}}], ` + toA + `}`:                           "map[b:100]",
		`{match: [{uri: {exact: /}}], ` + toA + `}`:                                           "map[]",

		matching(`{headers: {x-a: {regex: bet}}}`):                     "map[b:100]",
		matching(`{headers: {x-a: {regex: "bet."}}}`):                  "map[a:100]",
		matching(`{headers: {X-A: {exact: beta}}}`):                    "map[b:100]",
		matching(`{headers: {x-a: {}}}`):                               "map[a:100]",
		matching(`{headers: {x-b: {}}}`):                               "map[b:100]",
		matching(`{headers: {method: {exact: none}}}`):                 "map[a:100]",
		matching(`{uri: {prefix: /y}, headers: {x-a: {prefix: b}}}`):   "map[b:100]",
		matching(`{uri: {prefix: /y}}, {headers: {x-a: {prefix: b}}}`): "map[a:100]",
	} {
		got := virtualServiceOf(t, "http: ["+entries+"]").Serve("/x", http.Header{"X-A": {"beta"}}).Shares
		if fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, want %s", entries, got, want)
		}
	}
}

func TestIstiosWebhookRefuses(t *testing.T) {
	const toA = `route: [{destination: {host: a}}]`
	scope := func(text string) string { return text + `, http: [{` + toA + `}]` }
	entry := func(text string) string { return `hosts: [a], http: [{` + text + `}]` }
	uri := func(test string) string { return entry(toA + `, match: [{uri: {` + test + `}}]`) }
	for spec, want := range map[string]string{
		scope(`hosts: ["*"], gateways: [edge/public]`): "",
		scope(`hosts: []`):                     "no host",
		scope(`hosts: ["*"]`):                  `the host "*"`,
		scope(`hosts: ["a.test:80"]`):          "the host",
		scope(`hosts: ["*.test", a.test]`):     "duplicate hosts",
		scope(`hosts: [a], gateways: [a/b/c]`): "the gateway",
		`hosts: [a]`:                           "no route",

		entry(``): "without a destination",
		entry(`route: [{destination: {host: a}}, {destination: {host: b}}]`):           "total weight of 0",
		entry(`route: [{destination: {host: a}, weight: -1}]`):                         "negative weight",
		entry(`route: [{destination: {host: a, port: {number: 0}}}]`):                  "port",
		entry(toA + `, mirror: {host: b}, mirrors: [{destination: {host: b}}]`):        "both",
		entry(toA + `, mirrors: [{destination: {host: b}, percentage: {value: 101}}]`): "percentage",
		entry(toA + `, timeout: 1500us`):                                               "duration",
		entry(toA + `, retries: {attempts: 0, retryOn: reset}`):                        "no retries",

		uri(`regex: ` + strings.Repeat("a", 1024)): "",
		uri(`regex: ` + strings.Repeat("a", 1025)): "regex",
		uri(`regex: ""`):           "regex",
		uri(`regex: "("`):          "regex",
		uri(`exact: a, prefix: a`): "two sorts",
	} {
		err := virtualServiceOf(t, spec).Refusal()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s gives %v, want %q", spec, err, want)
		}
	}
}
