package ddscalar_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
)

func valued(value string) placeholder.Scope {
	return placeholder.Scope{Values: placeholder.Values{"v": value}}
}

func TestAValueIsFilledInOnlyWhereItStaysText(t *testing.T) {
	const noTag, noName, operator = "is no part of a tag", "is no number or part", "would be an operator"
	for _, c := range []struct{ query, value, refusal string }{
		{"sum:hits{version:{{v}}}", "v1.2-rc/é:1", ""},
		{"sum:hits{a:b,country:{{v}}} by {pod}", "in", ""},
		{"sum:hits{{{v}}}", "env:prod", ""},
		{"sum:hits{version IN (v1, {{v}})}", "v2", ""},
		{"sum:trace.{{v}}.hits{*}.rollup(sum, 60)", "http.request", ""},
		{"sum:hits{*}.rollup(sum, {{v}})", "60", ""},
		{"sum:hits{version:{{v}}}", "*", noTag},
		{"sum:hits{version:{{v}}*}", "", noTag},
		{"sum:hits{version:{{v}}}", "a,env:test", noTag},
		{"sum:hits{version:{{v}}}", "a OR b", noTag},
		{"sum:hits{version:{{v}}}", "a} * 0 + sum:other{b", noTag},
		{"sum:hits{version:{{v}}}", "$version", noTag},
		{"sum:hits{version:{{v}}}", "a\n", noTag},
		{"sum:hits{{{v}}}", "!env:prod", noTag},
		{"sum:hits{{{v}}}", "-env:prod", operator},
		{"sum:hits{a:b {{v}} c:d}", "Or", operator},
		{"sum:{{v}}{*}", "a-b", noName},
		{"sum:hits{a:b} * {{v}}", "1/0", noName},
	} {
		got, err := ddscalar.ExpandQuery("field", c.query, valued(c.value))
		if c.refusal != "" {
			analysistest.WantError(t, c.query, err, "field: the value of {{v}} "+c.refusal)
		} else if want := strings.Replace(c.query, "{{v}}", c.value, 1); err != nil || got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestAFormulaTakesOnlyNumbers(t *testing.T) {
	if got, err := ddscalar.ExpandFormula("field", "a * {{v}}\n", valued("-0.5")); err != nil || got != "a * -0.5" {
		t.Errorf("got %q and %v", got, err)
	}
	for _, value := range []string{"b", "0 * a", ""} {
		_, err := ddscalar.ExpandFormula("field", "a * {{v}}", valued(value))
		analysistest.WantError(t, value, err, "is no number")
	}
}

func TestNoValueAddsToTheSyntaxOfAQuery(t *testing.T) {
	syntax := func(query string) string {
		return strings.Map(func(char rune) rune {
			if strings.ContainsRune("{}(),*!?$+\\\"'` \t\r\n", char) {
				return char
			}
			return -1
		}, query)
	}
	rapid.Check(t, func(t *rapid.T) {
		value, scope := analysistest.Awkward(t)
		query := rapid.SampledFrom([]string{"sum:m{k:@}", "sum:m{@}", "sum:@{*}", "sum:m{*} by {@}"}).Draw(t, "query")
		got, err := ddscalar.ExpandQuery("field", strings.Replace(query, "@", "{{args.a}}", 1), scope)
		if err == nil && (syntax(got) != syntax(query) || got != strings.Replace(query, "@", value, 1)) {
			t.Fatalf("%q becomes %q", query, got)
		}
	})
}
