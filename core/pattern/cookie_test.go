package pattern_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/seeded"
	"github.com/stackshift-io/stackshift/core/pattern"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMain(m *testing.M) { seeded.Run(m, 2000) }

func TestCookie(t *testing.T) {
	pinned := regexp.MustCompile(pattern.Cookie("app.version", "app-v2.1"))
	for header, want := range map[string]bool{
		`app.version=app-v2.1`:           true,
		`a=b; app.version=app-v2.1; c=d`: true,
		`a=b;app.version="app-v2.1"`:     true,
		`app.version=app-v2.12`:          false,
		`app.version=app-v2x1`:           false,
		`my-app.version=app-v2.1`:        false,
		`a=app.version=app-v2.1`:         false,
		`a=b app.version=app-v2.1`:       false,
	} {
		if got := pinned.MatchString(header); got != want {
			t.Errorf("%s matches %q: %v, want %v", pinned, header, got, want)
		}
	}
}

func TestCookiesRefuses(t *testing.T) {
	for want, tests := range map[string][]v1.ValueMatch{
		"has 4 cookies":              make([]v1.ValueMatch, 4),
		"the cookie a twice":         {{Name: "a", Value: "x"}, {Name: "a", Regex: "x"}},
		"value that no cookie can":   {{Name: "a", Value: "x; b=y"}},
		"is no RE2 pattern":          {{Name: "a", Regex: "("}},
		"ignores case beyond ASCII":  {{Name: "a", Regex: `(?i)\pL`}},
		"with ^ or $ in its middle":  {{Name: "a", Regex: "x?^y"}},
		"or in a repeat: put them a": {{Name: "a", Regex: "(x$)+"}},
	} {
		if _, err := pattern.Cookies(tests); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", tests, err, want)
		}
	}
}

func TestCookiesAgreesWithTheParserOfNetHTTP(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "ba", "a.", "ab"})
	values := rapid.StringMatching(`[abB=.]{0,3}`)
	atoms := rapid.SampledFrom([]string{
		`a`, `b`, `a`, `=`, `;`, `"`, `.`, `.*`, `[^a]+`, `\W`, `\b`, `\pL`, `(?i:b)`, `(a|b.)`, `(?P<n>a)?`, `(ab){0,2}`,
	})
	branches := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "^", "(?m:^)", "(^|b)"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(atoms, 1, 2).Draw(t, "atoms"), "") +
			rapid.SampledFrom([]string{"", "$", `\z`, "(a|$)"}).Draw(t, "end")
	})
	tests := rapid.Custom(func(t *rapid.T) v1.ValueMatch {
		test := v1.ValueMatch{Name: names.Draw(t, "name"), Value: values.Draw(t, "value")}
		if test.Value == "" || rapid.Bool().Draw(t, "by regex") {
			test.Value, test.Regex = "", strings.Join(rapid.SliceOfN(branches, 1, 2).Draw(t, "branches"), "|")
		}
		return test
	})
	cookies := rapid.Custom(func(t *rapid.T) string {
		quote := rapid.SampledFrom([]string{"", "", `"`}).Draw(t, "quote")
		return names.Draw(t, "name") + "=" + quote + values.Draw(t, "value") + quote
	})
	matched := map[int]int{}
	rapid.Check(t, func(t *rapid.T) {
		asked := rapid.SliceOfNDistinct(tests, 1, pattern.MaxCookies, func(m v1.ValueMatch) string { return m.Name }).
			Draw(t, "tests")
		text, err := pattern.Cookies(asked)
		if err != nil && strings.Contains(err.Error(), "beyond ASCII") {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		compiled := regexp.MustCompile(text)
		for _, sent := range rapid.SliceOfN(rapid.SliceOfN(cookies, 1, 12), 5, 5).Draw(t, "headers") {
			header := strings.Join(sent, rapid.SampledFrom([]string{"; ", ";"}).Draw(t, "separator"))
			got, want := compiled.MatchString(header), passesAll(header, asked)
			if got != want {
				t.Fatalf("%s matches %q: %v, want %v", text, header, got, want)
			}
			if got {
				matched[len(asked)]++
			}
		}
	})
	if len(matched) < pattern.MaxCookies {
		t.Errorf("the matches by number of cookies are %v, want some for each", matched)
	}
}

func passesAll(header string, tests []v1.ValueMatch) bool {
	request := http.Request{Header: http.Header{"Cookie": {header}}}
	return !slices.ContainsFunc(tests, func(test v1.ValueMatch) bool {
		return !slices.ContainsFunc(request.CookiesNamed(test.Name), func(cookie *http.Cookie) bool {
			if test.Regex == "" {
				return cookie.Value == test.Value
			}
			return regexp.MustCompile(test.Regex).MatchString(cookie.Value)
		})
	})
}
