package forecast

import (
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

func TestEveryBuiltInRuleCompiles(t *testing.T) {
	programs := celPrograms{}
	var compile func(schema *spec.Schema)
	compile = func(schema *spec.Schema) {
		for _, rule := range rulesOf(schema) {
			if _, err := programs.compile(rule.Rule); err != nil {
				t.Error(err)
			}
		}
		for _, property := range schema.Properties {
			compile(&property)
		}
		if schema.Items != nil && schema.Items.Schema != nil {
			compile(schema.Items.Schema)
		}
	}
	for kind := range plannedKinds {
		compile(schemas[kind]())
	}
	if len(programs) == 0 {
		t.Error("no rule was found")
	}
}

func TestCELRulesAreCheckedOffline(t *testing.T) {
	for path, valid := range map[string]bool{"/a": true, "a": false} {
		report := plan(t, requestFor(stackSet+
			"  httpRoute: {parentRefs: [{name: edge}], backendPort: 80, rules: [{matches: [{path: {value: "+path+"}}]}]}"))
		if report.Valid != valid || !valid && report.Problems[0].Path != "spec.httpRoute.rules[0].matches[0].path" {
			t.Errorf("the path %s has the problems %+v", path, report.Problems)
		}
	}
}

func TestANameThatStartsWithADigitIsRefused(t *testing.T) {
	report := plan(t, requestFor(strings.Replace(routed, "{name: app}", "{name: 3d-viewer}", 1)))
	if report.Valid || !strings.Contains(report.Problems[0].Message, "must start with a letter") {
		t.Errorf("the problems are %+v", report.Problems)
	}
}
