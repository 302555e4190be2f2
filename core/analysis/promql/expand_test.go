package promql_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
)

// firstString reads the PromQL string that a text starts with. PromQL's escapes are Go's.
func firstString(t *rapid.T, text string) (value, rest string) {
	quote := text[0]
	text = text[1:]
	if quote == '`' {
		value, rest, _ = strings.Cut(text, "`")
		return value, rest
	}
	for text[0] != quote {
		char, _, tail, err := strconv.UnquoteChar(text, quote)
		if err != nil || text[0] == '\n' {
			t.Fatalf("%q is no string: %v", text, err)
		}
		value += string(char)
		text = tail
	}
	return value, text[1:]
}

func TestAValueStaysTextInPromQL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, s := analysistest.Awkward(t)
		quote := rapid.SampledFrom([]string{`"`, `'`, "`"}).Draw(t, "quote")
		operator := rapid.SampledFrom([]string{"=", "!=", "=~", "!~ "}).Draw(t, "operator")
		beginnings := []string{"", "# it's \"\n", "# a\r", `a{b=~"\"'#"} + `, "a{b=`\\`} + "}
		before := rapid.SampledFrom(beginnings).Draw(t, "before") + "up{x" + operator
		filled, err := promql.Expand("query", before+quote+"{{args.a}}"+quote+"}", s)
		if quote == "`" && strings.Contains(value, quote) {
			analysistest.WantError(t, value, err, "backquote")
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		got, rest := firstString(t, strings.TrimPrefix(string(filled), before))
		if strings.Contains(operator, "~") {
			value = regexp.QuoteMeta(value)
		}
		if got != value || rest != "}" {
			t.Fatalf("%s holds %q and then %q, want %q", filled, got, rest, value)
		}
	})
}

func TestPlaceholdersInQueries(t *testing.T) {
	s := placeholder.Scope{
		Values: analysistest.Values(),
		Args:   map[string]string{"window": "1m30s", "rate": "-0.5", "route": "{{candidate.routeId}}"},
	}
	for query, want := range map[string]string{
		`rate(a[{{ args.window }}]) > {{args.rate}}`:        `rate(a[1m30s]) > -0.5`,
		`a{v="{{candidate.version}}"}`:                      `a{v="v1.2"}`,
		`a{v=~"{{candidate.version}}-.*"}`:                  `a{v=~"v1\\.2-.*"}`,
		`a{r=~"{{args.route}}",v!="{{candidate.version}}"}`: `a{r=~"(a|b).*",v!="v1.2"}`,
		"a # {{namespace}}\n":                               "a # \n",
	} {
		got, err := promql.Expand("query", query, s)
		if string(got) != want || err != nil {
			t.Errorf("%s gives %s (%v), want %s", query, got, err, want)
		}
	}
}
