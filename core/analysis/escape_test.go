package analysis

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// awkward draws text that is rich in what some language gives a meaning.
func awkward(t *rapid.T) (string, scope) {
	parts := []string{`"`, `'`, "`", `\`, "{{", "}}", "{{namespace}}", "#", "\n", "\r", "/", "..", "?", "&", "%2e", "$", "$(A)", " ", "|", ".*", "+", "é", ";"}
	value := strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(parts), rapid.StringN(0, 3, -1)), 0, 6).Draw(t, "parts"), "")
	return value, scope{values: Values{"v": value}, args: map[string]string{"a": "{{v}}"}}
}

// firstString reads the PromQL string that a text starts with. PromQL's escapes are Go's.
func firstString(t *rapid.T, text string) (value, rest string) {
	quote, text := text[0], text[1:]
	if quote == '`' {
		value, rest, _ = strings.Cut(text, "`")
		return value, rest
	}
	for text[0] != quote {
		char, _, tail, err := strconv.UnquoteChar(text, quote)
		if err != nil || text[0] == '\n' {
			t.Fatalf("%q is no string: %v", text, err)
		}
		value, text = value+string(char), tail
	}
	return value, text[1:]
}

func TestAValueStaysTextInPromQL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, s := awkward(t)
		quote := rapid.SampledFrom([]string{`"`, `'`, "`"}).Draw(t, "quote")
		operator := rapid.SampledFrom([]string{"=", "!=", "=~", "!~ "}).Draw(t, "operator")
		before := rapid.SampledFrom([]string{"", "# it's \"\n", "# a\r", `a{b=~"\"'#"} + `, "a{b=`\\`} + "}).Draw(t, "before") + "up{x" + operator
		filled, err := s.promQL(before + quote + "{{args.a}}" + quote + "}")
		if quote == "`" && strings.Contains(value, quote) {
			wantError(t, value, err, "backquote")
			return
		} else if err != nil {
			t.Fatal(err)
		}
		got, rest := firstString(t, strings.TrimPrefix(filled, before))
		if strings.Contains(operator, "~") {
			value = regexp.QuoteMeta(value)
		}
		if got != value || rest != "}" {
			t.Fatalf("%s holds %q and then %q, want %q", filled, got, rest, value)
		}
	})
}

func TestAValueStaysTextInARequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, s := awkward(t)

		body, err := s.json(`{"it's \"#":["{{args.a}}"]}`)
		var decoded map[string][]string
		if err != nil || json.Unmarshal([]byte(body), &decoded) != nil || len(decoded) != 1 || !slices.Equal(decoded[`it's "#`], []string{value}) {
			t.Fatalf("the body is %s: %v", body, err)
		}

		if header, err := s.header("a {{args.a}}"); (err != nil) != strings.ContainsFunc(value, unicode.IsControl) || err == nil && header != "a "+value {
			t.Fatalf("the header is %q: %v", header, err)
		}

		path, err := s.path("/a/{{args.a}}/b?c={{args.a}}&d=1")
		if regexp.MustCompile(`(^|[/\\;])\.\.($|[/\\;])`).MatchString(value) {
			wantError(t, value, err, ".. segment")
			return
		}
		parsed, parseErr := url.Parse(path)
		if err != nil || parseErr != nil || parsed.Path != "/a/"+value+"/b" || strings.Count(parsed.EscapedPath(), "/") != 3 ||
			len(parsed.Query()) != 2 || parsed.Query().Get("c") != value {
			t.Fatalf("the path is %q: %v", path, err)
		}
	})
}

func TestAValueStaysTextInAJobsEnvironment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, s := awkward(t)
		variables := (&metric{scope: s}).variables()
		if len(variables) != 2 || variables[0].Name != "ARGS_A" || variables[1].Name != "V" {
			t.Fatalf("the variables are %v", variables)
		}
		// The kubelet turns $$ into $, and $(NAME) into a value.
		if got := strings.NewReplacer("$$", "$", "$(", "expanded").Replace(variables[0].Value); got != value {
			t.Fatalf("the container gets %q, want %q", got, value)
		}
	})
}

func TestPlaceholdersInQueries(t *testing.T) {
	s := scope{someValues(), map[string]string{"window": "1m30s", "rate": "-0.5", "route": "{{candidate.routeId}}"}}
	for query, want := range map[string]string{
		`rate(a[{{ args.window }}]) > {{args.rate}}`:        `rate(a[1m30s]) > -0.5`,
		`a{v="{{candidate.version}}"}`:                      `a{v="v1.2"}`,
		`a{v=~"{{candidate.version}}-.*"}`:                  `a{v=~"v1\\.2-.*"}`,
		`a{r=~"{{args.route}}",v!="{{candidate.version}}"}`: `a{r=~"(a|b).*",v!="v1.2"}`,
		"a # {{namespace}}\n":                               "a # \n",
	} {
		if got, err := s.promQL(query); got != want || err != nil {
			t.Errorf("%s gives %s (%v), want %s", query, got, err, want)
		}
	}
}
