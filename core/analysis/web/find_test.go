package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestJSONPath(t *testing.T) {
	const reply = `{"ok": true, "rate": 0.5, "none": null, "empty": [], "list": [1, 2],
		"text": "a \"b\"", "a.b": 7,
		"pods": [{"name": "=1)", "code": 200, "errors": []}, {"name": "b", "code": 500, "errors": [3, null, 4]}]}`
	const secret = "hunter2"
	list := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	nested := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for _, test := range []struct {
		path, body string
		want       []any
		err        string
	}{
		{"{.ok}", reply, []any{true}, ""},
		{"{$.rate}", "\uFEFF" + reply, []any{0.5}, ""},
		{"{.text}", reply, []any{`a "b"`}, ""},
		{`{.a\.b}`, reply, []any{7.0}, ""},
		{"{.list}", reply, []any{[]any{1.0, 2.0}}, ""},
		{"{.empty}", reply, []any{[]any{}}, ""},
		{"{.list[*]}", reply, []any{1.0, 2.0}, ""},
		{"{.list[-1:]}", reply, []any{2.0}, ""},
		{"{['ok','rate']}", reply, []any{true, 0.5}, ""},
		{"{..code}", reply, []any{200.0, 500.0}, ""},
		{"{.pods[*].errors[*]}", reply, []any{3.0, 4.0}, ""},
		{"{.pods[?(@.code >= 500)].name}", reply, []any{"b"}, ""},
		{"{.pods[?(@.code<200.5)].name}", reply, []any{"=1)"}, ""},
		{`{.pods[?(@.name=="=1)")].code}`, reply, []any{200.0}, ""},
		{"{.missing.more}", reply, nil, ""},
		{"{.none}", reply, nil, ""},
		{"{.none[0].more}", reply, nil, ""},
		{"{.none[?(@.a==1)]}", reply, nil, ""},
		{"{.empty[0]}", reply, nil, ""},
		{"{.text[*]}", reply, nil, ""},
		{"{[0]}", "null", nil, ""},
		{"{.rate[0]}", reply, nil, "does not fit"},
		{"{.pods[*].errors[0]}", reply, nil, "does not fit"},
		{"{.pods[*].errors[0:]}", reply, nil, "slice"},
		{"{[?(@.a>1)]}", `[{"a": "` + secret + `"}]`, nil, "does not fit"},
		{"{.a}", secret, nil, "not JSON"},
		{"{.a}", `{"a": 1} {"a": 2}`, nil, "not JSON"},
		{"{.a", reply, nil, "not one expression"},
		{"ok", reply, nil, "not one expression"},
		{"{.ok}{.rate}", reply, nil, "not one expression"},
		{"{range .list[*]}", reply, nil, "not one expression"},
		{"{[*]}", list(model.MaxValues + 1), nil, "more than 1000 values"},
		{"{[-1]}", list(1<<19 - 1), []any{1.0}, ""},
		{"{..[*]..[*]..[*]}", nested, nil, "too costly"},
		{"{..[?(@..a)]}", nested, nil, "too costly"},
		{"{[0,1,2]}", list(1<<19 - 1), nil, "too costly for a reply of this size"},
		{"{..[*]}", nested, nil, "too costly"},
		{"{" + strings.Repeat("[0,0]", 100) + "}", nested, nil, "too costly"},
	} {
		t.Run(fmt.Sprintf("%.40s", test.path), func(t *testing.T) {
			reply := model.HTTPReply{Status: http.StatusOK, Body: []byte(test.body)}
			got, err := web.Call{JSONPath: test.path}.Decode(reply)
			if difference := cmp.Diff(test.want, got); difference != "" {
				t.Errorf("(-want +got):\n%s", difference)
			}
			text := fmt.Sprint(err)
			if (err != nil) != (test.err != "") || !strings.Contains(text, test.err) || strings.Contains(text, secret) {
				t.Errorf("the error is %s, want %q", text, test.err)
			}
		})
	}
}

func FuzzAJSONPathIsEvaluatedOrRefusedQuickly(f *testing.F) {
	for _, seed := range []string{
		"{.a[*].b}", "{..b}", "{.a[?(@.b>1)].c[0,1]}", "{.a[1:0]}", "{.a[::0]}", "{.a[-9223372036854775808:]}",
		"{" + strings.Repeat("['a','a']", 100) + "}", "{" + strings.Repeat(".a[?(@", 100) + strings.Repeat(")]", 100) + "}",
	} {
		f.Add(seed)
	}
	body := []byte(`{"a": [` + strings.Repeat(`{"b": 2, "c": [[1], "text", null], "a": {"a": [{}]}},`, 200) + `7]}`)
	f.Fuzz(func(t *testing.T, path string) {
		defer timebound.Watch(t)()
		values, err := web.Call{JSONPath: path}.Decode(model.HTTPReply{Status: http.StatusOK, Body: body})
		if len(values) > model.MaxValues || err != nil && values != nil {
			t.Errorf("%d values, with the error %v", len(values), err)
		}
	})
}
