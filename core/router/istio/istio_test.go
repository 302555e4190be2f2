package istio

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/controller/testing/seeded"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMain(m *testing.M) { seeded.Run(m, 500) }

func overlay[T any](text string, value T) T {
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// newRoute returns that of the StackSet app in the namespace shop, with app-v1 and app-v2 and some fields of a block.
func newRoute(fields string, live *VirtualService) *route {
	c := &model.Container{StackSet: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app"}}}
	feature := Router{}.Feature()
	c.Options = &model.Options{Kinds: model.NewKinds(feature), Flags: model.DefaultValues(feature.Flags)}
	block := v1.VirtualService{Hosts: []string{"app"}, BackendPort: 80}
	c.StackSet.Spec.VirtualService = new(overlay("{"+fields+"}", block))
	for _, name := range []string{"app-v1", "app-v2"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}
		c.Stacks = append(c.Stacks, model.Stack{Stack: stack, ServiceName: name})
	}
	return readRoute(&router.Input{Container: c, Backends: make([]router.Backend, 2)}, live, traffic.Weights{0, 0})
}

// wantWords checks an error's text. No words stand for no error.
func wantWords(t *testing.T, input string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%.120s gives %v, want %q", input, err, words)
	}
}

func TestHostsInTheMeshAreTheNamespacesOwnServices(t *testing.T) {
	const full = "api.shop.svc.cluster.local"
	for host, want := range map[string]string{
		"api": full, "api.shop": full, "api.shop.svc": full, full: full,
		"shop": "shop.shop.svc.cluster.local",

		"api.bank": "", "api.bank.svc.cluster.local": "", "api.shop.svc.example.org": "", "api.shop.example.org": "",
		"example.org": "", "a.api.shop.svc.cluster.local": "", "api.shop.svc.cluster.local.": "", "10.0.0.1": "",
		"*": "", "*.shop": "", "*.shop.svc.cluster.local": "", "*api": "", "": "", ".shop": "", "API": "", "api:80": "",
	} {
		for _, gateways := range []string{"[]", "[mesh]", "[edge/public, mesh]"} {
			spec, err := newRoute(fmt.Sprintf("hosts: [%q], gateways: %s", host, gateways), nil).specOfBlock()
			if got := strings.Join(spec.Hosts, " "); got != want || (err == nil) != (want != "") {
				t.Errorf("%q on %s gives %q and %v, want %q", host, gateways, got, err, want)
			}
		}
	}
}

func TestNamesAreWrittenInFull(t *testing.T) {
	r := newRoute(`hosts: [api, api.shop, "*.example.org", 10.0.0.1], gateways: [a, ./a, shop/a, ./mesh, edge/mesh]`, nil)
	r.naming.suffix = "k8s.test"
	got, err := r.specOfBlock()
	want := Spec{
		Hosts:    []string{"api.shop.svc.k8s.test", "api.shop", "*.example.org", "10.0.0.1"},
		Gateways: []string{"shop/a", "shop/mesh", "edge/mesh"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestBlocksThatAreRefused(t *testing.T) {
	match := func(text string) string { return "rules: [{match: [" + text + "]}]" }
	reserved := "metadata: {annotations: {" + v1.AnnotationAwaited + ": a}}"
	for fields, want := range map[string]string{
		`hosts: []`:                                "hosts is empty",
		`backendPort: 0`:                           "backendPort is 0",
		`gateways: [a.b]`:                          `gateways[0] is "a.b"`,
		`gateways: [a/b/c]`:                        "use NAMESPACE/NAME",
		`gateways: [a], hosts: ["*"]`:              "",
		`gateways: [a], hosts: ["a.test:80"]`:      "with no port",
		`gateways: [a], hosts: [a.1]`:              "use a DNS name",
		`gateways: [a], hosts: ["*.test", a.test]`: `"*.test", which covers "a.test"`,
		`metadata: {labels: {a: "b c"}}`:           "metadata.labels",
		reserved:                                   "is the controller's",

		`rules: [{}, {timeout: 1s}]`:                         "rules[0] takes every request",
		`rules: [{timeout: 0s}]`:                             `rules[0].timeout is "0s"`,
		`rules: [{timeout: 1500us}]`:                         "whole milliseconds",
		`rules: [{rewrite: {}}]`:                             "rewrite is empty",
		`rules: [{retries: {attempts: 0}}]`:                  "",
		`rules: [{retries: {attempts: 0, retryOn: reset}}]`:  "no attempts",
		`rules: [{retries: {attempts: 1, retryOn: "a, b"}}]`: "only commas",
		`rules: [{retries: {attempts: 1, retryOn: "600"}}]`:  "retryOn",

		match(`{}`):                                               "match[0] is empty",
		match(`{uri: {}}`):                                        "uri is empty",
		match(`{uri: {exact: /, prefix: /}}`):                     "more than one",
		match(`{uri: {regex: "("}}`):                              "uri.regex is no RE2",
		match(`{headers: {x-a: {}}}`):                             "",
		match(`{headers: {X-A: {}}}`):                             "lower-case",
		match(`{headers: {method: {exact: GET}}}`):                "Istio ignores",
		match(strings.Repeat(`{uri: {regex: a}},`, maxRegexes+1)): "65 regexes",
	} {
		_, err := newRoute(fields, nil).specOfBlock()
		wantWords(t, fields, err, want)
	}
}

func TestMatchesThatAreRefused(t *testing.T) {
	regex := func(size int) string { return "{headers: [{name: a, regex: " + strings.Repeat("a", size) + "}]}" }
	for match, want := range map[string]string{
		`{headers: [{name: A, value: a}, {name: a, value: b}]}`:                 "match[0] tests the header a twice",
		`{headers: [{name: Cookie, value: a}], cookies: [{name: a, value: b}]}`: "the header cookie twice",
		`{headers: [{name: Authority, value: a}]}`:                              "Istio ignores",
		`{headers: [{name: X-Rule, value: a}]}`:                                 "rules[0] both test the header x-rule",
		`{headers: [{name: a, regex: '\Qa'}]}`:                                  "",
		`{cookies: [{name: a, value: "b;"}]}`:                                   "no cookie can have",
		`{cookies: [{name: a, value: ` + strings.Repeat("a", 1000) + `}]}`:      "Istio allows 1024",
		regex(1016): "",
		regex(1017): "1025 bytes",
	} {
		asked := router.MatchAndMirror{Candidate: 1, Match: []v1.Match{overlay(match, v1.Match{})}}
		wantWords(t, match, newRoute(`rules: [{match: [{headers: {x-rule: {}}}]}]`, nil).CheckMatchAndMirror(asked), want)
	}
	sticky := router.MatchAndMirror{Candidate: 1, Sticky: router.Sticky{Cookie: "a"}}
	wantWords(t, "sticky", newRoute(`rules: [{match: [{headers: {cookie: {}}}]}]`, nil).CheckMatchAndMirror(sticky),
		"spec.release.sticky and")
}

func TestWeightsAreReadAsIstioDoes(t *testing.T) {
	to := func(host string, weight int) string {
		return fmt.Sprintf("{destination: {host: %s}, weight: %d},", host, weight)
	}
	for targets, want := range map[string]string{
		to("app-v2", 0):                                     "[0 100] false",
		to("app-v1", 0) + to("app-v2", 7):                   "[0 100] false",
		to("app-v1", 1) + to("app-v2.shop.svc.k8s.test", 3): "[25 75] false",
		to("app-v1", 1) + to("app-v2.shop", 3):              "[100 0] true",
		to("app-v1", 1) + to("app-v2.bank.svc.k8s.test", 3): "[100 0] true",
		to("app-v1", 1<<31-1) + to("app-v2", 1<<31-1):       "[50 50] false",
	} {
		entries := "{http: [{name: match, route: [" + to("app-v1", 100) + "]}, {route: [" + targets + "]}]}"
		r := newRoute("", &VirtualService{Spec: overlay(entries, Spec{})})
		if got := fmt.Sprint(router.WeightsOf(r.split.Shares), r.split.Dangling); got != want {
			t.Errorf("%s gives %s, want %s", targets, got, want)
		}
	}
}

func TestFlagsAreChecked(t *testing.T) {
	for text, want := range map[string]string{"10s": "", "0s": "from 1s", "10": "no duration", "2h": "to 1h"} {
		wantWords(t, text, checkPushTime(text), want)
	}
	for text, want := range map[string]string{"cluster.local": "", "": "no DNS domain", ".local": "no DNS domain"} {
		wantWords(t, text, checkDomainSuffix(text), want)
	}
}

// The entries are held against Istio's rules: a request keeps its rule, and goes where the step and its cookie say.
func TestEveryRequestGoesWhereItIsMeantTo(t *testing.T) {
	rules := rapid.SliceOfN(rapid.SampledFrom([]string{
		``, `match: [{uri: {prefix: /a}}],`, `match: [{uri: {exact: /ab}}, {headers: {x-rule: {}}}],`,
		`match: [{uri: {regex: "/.b"}, headers: {x-rule: {prefix: b}}}],`,
	}), 1, 3)
	matches := rapid.SliceOfN(rapid.SampledFrom([]string{
		`{headers: [{name: X-A, value: b}]}`, `{headers: [{name: x-a, regex: "^a|c"}]}`,
		`{headers: [{name: X-A, regex: b}], cookies: [{name: k, regex: "^b$"}]}`, `{cookies: [{name: k, value: ab}]}`,
	}), 0, 2)
	values := rapid.SampledFrom([]string{"", "b", "ab", "ba", "bcb"})
	rapid.Check(t, func(t *rapid.T) {
		var fields strings.Builder
		for i, rule := range rules.Draw(t, "rules") {
			if fmt.Fprintf(&fields, "{%s timeout: %ds},", rule, i+1); rule == "" {
				break
			}
		}
		r := newRoute("rules: ["+fields.String()+"]", nil)
		asked := router.MatchAndMirror{Candidate: 1, Mirror: rapid.SampledFrom([]traffic.Weight{0, 50}).Draw(t, "mirror")}
		asked.Match = overlay("["+strings.Join(matches.Draw(t, "match"), ",")+"]", []v1.Match{})
		if rapid.Bool().Draw(t, "sticky") {
			asked.Sticky = router.Sticky{Cookie: "pin", MaxAgeSeconds: 1, Attempt: 2}
		}
		if err := r.CheckMatchAndMirror(asked); err != nil {
			t.Fatal(err)
		}
		plain, tried := proxyFor(t, r, router.MatchAndMirror{}), proxyFor(t, r, asked)
		for range 10 {
			pin := rapid.SampledFrom([]string{"app-v1.2", "app-v2.2", "app-v2.1", "app-v2.21"}).Draw(t, "pin")
			request := &http.Request{Header: http.Header{"Cookie": {"k=" + values.Draw(t, "k") + "; pin=" + pin}}}
			for _, name := range []string{"X-A", "X-Rule"} {
				if value := values.Draw(t, name); value != "" {
					request.Header.Set(name, value)
				}
			}
			path := "/" + values.Draw(t, "path")
			want := meant(plain.Serve(path, request.Header), asked, request, pin)
			if diff := cmp.Diff(want, tried.Serve(path, request.Header), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s with %v (-want +got):\n%s", path, request.Header, diff)
			}
		}
	})
}

func proxyFor(t *rapid.T, r *route, asked router.MatchAndMirror) *invariants.VirtualService {
	spec, invalid := r.specOfBlock()
	tried, err := trialOf(asked)
	if invalid != nil || err != nil {
		t.Fatal(invalid, err)
	}
	spec.HTTP = r.entries(r.block.Rules, traffic.Weights{7500, 2500}, tried)
	proxy := invariants.ReadVirtualService(&VirtualService{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: spec})
	if err := proxy.Refusal(); err != nil {
		t.Fatal(err)
	}
	return proxy
}

// meant returns what should become of a request that would get an answer at 75 to 25 if nothing were asked.
func meant(plain invariants.Answer, asked router.MatchAndMirror, request *http.Request, pin string) invariants.Answer {
	if plain.Shares == nil {
		return plain
	}
	want := invariants.Answer{Timeout: plain.Timeout, Shares: map[string]float64{"app-v1": 75, "app-v2": 25}}
	matched := slices.ContainsFunc(asked.Match, func(match v1.Match) bool { return fits(match, request) })
	if matched || asked.Sticky.On() && pin == "app-v2.2" {
		want.Shares = map[string]float64{"app-v2": 100}
		return want
	}
	if asked.Mirror > 0 {
		want.Mirrors = map[string]float64{"app-v2": 0.5}
	}
	if asked.Sticky.On() && pin == "app-v1.2" {
		want.Shares = map[string]float64{"app-v1": 100}
	} else if asked.Sticky.On() {
		want.Cookies = map[string]string{
			"app-v1": asked.Sticky.SetCookie("app-v1"), "app-v2": asked.Sticky.SetCookie("app-v2"),
		}
	}
	return want
}

func fits(match v1.Match, request *http.Request) bool {
	fails := func(test v1.ValueMatch, value string) bool {
		return test.Regex == "" && value != test.Value || !regexp.MustCompile(test.Regex).MatchString(value)
	}
	return !slices.ContainsFunc(match.Headers, func(test v1.ValueMatch) bool {
		return fails(test, request.Header.Get(test.Name))
	}) && !slices.ContainsFunc(match.Cookies, func(test v1.ValueMatch) bool {
		return fails(test, request.CookiesNamed(test.Name)[0].Value)
	})
}
