package document

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func parseOne(t *testing.T, text string) Document {
	t.Helper()
	documents, err := Parse("f", strings.NewReader(text))
	if err != nil || len(documents) != 1 {
		t.Fatalf("%d documents: %v", len(documents), err)
	}
	return documents[0]
}

func TestDecodeNamesEachBadField(t *testing.T) {
	const metric = "kind: StackAnalysisTemplate\nspec:\n  metrics:\n  - name: a\n  - name: b\n    "
	for _, test := range []struct{ text, want string }{
		{metric + "intervall: 1s", `f:6: spec.metrics[1].intervall: unknown field: did you mean "interval"?`},
		{metric + "dryrun: true", `f:6: spec.metrics[1].dryrun: unknown field: did you mean "dryRun"?`},
		{metric + "wbe: {}", `f:6: spec.metrics[1].wbe: unknown field: did you mean "web"?`},
		{metric + "success: a", `f:6: spec.metrics[1].success: unknown field: did you mean "successCondition"?`},
		{metric + "zzz: 1", `f:6: spec.metrics[1].zzz: unknown field: check its spelling and indentation`},
		{
			metric + "prometheus: {address: a}",
			`f:6: spec.metrics[1].prometheus.address: unknown field: the fields here are endpoint, query`,
		},
		{metric + "name: c", `f:6: spec.metrics[1].name: is already set on line 5: keep one`},
		{metric + "count: '3'", `f:6: spec.metrics[1].count: is text, but must be a whole number that fits int32`},
		{
			metric + "count: 1.5\n    dryRun: []",
			"f:6: spec.metrics[1].count: is a number, but must be a whole number that fits int32\n" +
				"f:7: spec.metrics[1].dryRun: is a list, but must be true or false",
		},
		{metric + "interval: soon", `f:6: spec.metrics[1].interval: is no Duration: time: invalid duration "soon"`},
		{
			"metadata: {labels: {a.b/c: no}}",
			`f:1: metadata.labels["a.b/c"]: is a boolean, but must be text: put it in quotes`,
		},
		{"spec: {args: {name: a}}", `f:1: spec.args: is a mapping, but must be a list`},
		{"apiversion: a", `f:1: apiversion: unknown field: did you mean "apiVersion"?`},
		{`"\e[2Jspec": {}`, `f:1: ["\x1b[2Jspec"]: unknown field: did you mean "spec"?`},
		{"- a", `f:1: is a list, but must be a mapping`},
		{"\n{\"spec\": {},\n\"spec\": {}}", `f:3: spec: is already set on line 2: keep one`},
		{`{"kind": "\ud83d\ude00", "kind": ""}`, `f:1: duplicate field "kind"`},
	} {
		if err := parseOne(t, test.text).Decode(&v1.StackAnalysisTemplate{}); err == nil || err.Error() != test.want {
			t.Errorf("%s\ngives %v\nwant  %s", test.text, err, test.want)
		}
	}
}

func TestErrorfFindsTheLine(t *testing.T) {
	d := parseOne(t, "# a\n---\nlist:\n- a: 1\n- a: 2\n  b: 3\n")
	for path, want := range map[string]string{
		"list[1].b": "f:6: list[1].b: bad",
		"list[1].c": "f:5: list[1].c: bad",
		"":          "f:3: bad",
	} {
		if have := d.Errorf(path, "bad").Error(); have != want {
			t.Errorf("have %s, want %s", have, want)
		}
	}
}

func TestAHugeMappingIsExplainedUpToALimit(t *testing.T) {
	var entries strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&entries, "k%d: a, ", i)
	}
	d := parseOne(t, "metadata: {labels: {"+entries.String()+"}}\nspec: {"+entries.String()+"}")
	defer timebound.Watch(t)()
	err := d.Decode(&v1.StackSet{})
	if lines := strings.Count(fmt.Sprint(err), "unknown field"); lines != maxProblems {
		t.Errorf("%d problems are named, want %d", lines, maxProblems)
	}
}
