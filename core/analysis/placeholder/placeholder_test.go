package placeholder_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
)

func TestExpand(t *testing.T) {
	scope := placeholder.Scope{
		Values: placeholder.Values{"v": "1.2", "x.routeId": "(a|b).*", "braces": "{{v}}"},
		Args:   map[string]string{"a": "v{{v}}+", "nested": "{{args.a}}", "long": strings.Repeat("x", 9<<10)},
	}
	for _, c := range []struct{ text, asText, asPattern, err string }{
		{text: "none", asText: "none", asPattern: "none"},
		{text: "{{v}}-{{ v }}", asText: "1.2-1.2", asPattern: `1\.2-1\.2`},
		{text: "{{{v}}}", asText: "{1.2}", asPattern: `{1\.2}`},
		{text: "{{args.a}}", asText: "v1.2+", asPattern: `v1\.2\+`},
		{text: "{{x.routeId}}", asText: "(a|b).*", asPattern: "(a|b).*"},
		{text: "{{braces}}", asText: "{{v}}", asPattern: `\{\{v\}\}`},
		{text: "{{v", err: "a {{ has no }}"},
		{text: "{{w}}", err: "use an argument, or one of braces, v, x.routeId"},
		{text: "{{args.b}}", err: "{{args.b}} is no argument of the template"},
		{text: "{{args.nested}}", err: "the argument nested refers to {{args.a}}"},
		{text: "{{args.long}}{{args.long}}", err: "over 16384 bytes"},
	} {
		asText, err := placeholder.Expand(c.text, placeholder.Verbatim, scope.Text)
		asPattern, _ := placeholder.Expand(c.text, placeholder.Verbatim, scope.Pattern)
		rightError := (err != nil) == (c.err != "") && strings.Contains(fmt.Sprint(err), c.err)
		if asText != c.asText || asPattern != c.asPattern || !rightError {
			t.Errorf("%s gives %q and %q (%v), want %+v", c.text, asText, asPattern, err, c)
		}
	}
}

func TestQuotingFollowsStringsAndComments(t *testing.T) {
	for text, want := range map[string]placeholder.Place{
		``:          placeholder.Unquoted,
		`a="b"`:     placeholder.Unquoted,
		`a="b`:      placeholder.InDoubleQuotes,
		`a="\"'#`:   placeholder.InDoubleQuotes,
		`a="\\"`:    placeholder.Unquoted,
		`a='"`:      placeholder.InSingleQuotes,
		"a=`":       placeholder.InBackquotes,
		"a=`\\`":    placeholder.Unquoted,
		`# it's "#`: placeholder.InComment,
		"# \\\n":    placeholder.Unquoted,
	} {
		var quoting placeholder.Quoting
		quoting.Follow(text)
		if quoting.Place() != want {
			t.Errorf("%q ends in %q, want %q", text, quoting.Place(), want)
		}
	}
}
