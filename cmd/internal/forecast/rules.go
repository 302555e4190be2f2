package forecast

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/stackshift-io/stackshift/core/change"
)

// celRule is an item of a schema's x-kubernetes-validations.
type celRule struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// celEnvironment needs none of the API server's own functions, as no rule of the built-in CRDs calls one.
var celEnvironment = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.Variable("self", cel.DynType)) })

// rulesOf returns a schema's CEL rules, without those that compare an object with its earlier state.
func rulesOf(schema *spec.Schema) []celRule {
	written, has := schema.Extensions["x-kubernetes-validations"]
	if !has {
		return nil
	}
	var rules []celRule
	_ = json.Unmarshal(change.Encode(written), &rules) // The built-in CRDs are well-formed.
	return slices.DeleteFunc(rules, func(r celRule) bool { return strings.Contains(r.Rule, "oldSelf") })
}

// celPrograms holds the rules that have been compiled, by their text. Only the built-in CRDs supply any.
type celPrograms map[string]cel.Program

func (programs celPrograms) compile(rule string) (cel.Program, error) {
	if program, known := programs[rule]; known {
		return program, nil
	}
	environment, err := celEnvironment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(rule)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := environment.Program(checked)
	if err == nil {
		programs[rule] = program
	}
	return program, err
}

// holds reports whether a value keeps a rule. As on the API server, a rule that ends in an error is broken.
func (programs celPrograms) holds(rule string, value any) bool {
	program, err := programs.compile(rule)
	if err != nil {
		panic(fmt.Sprintf("a rule of a built-in CRD: %v", err))
	}
	result, _, err := program.Eval(map[string]any{"self": value})
	return err == nil && result.Value() == true
}

// check returns the broken rules at and below a value, which must conform to its schema.
func (programs celPrograms) check(m *manifest, schema *spec.Schema, value any, path string) []error {
	var problems []error
	for _, rule := range rulesOf(schema) {
		if !programs.holds(rule.Rule, value) {
			problems = append(problems, m.Errorf(path, "%s", cmp.Or(rule.Message, "breaks the rule "+rule.Rule)))
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			property, _ := propertyOf(schema, name)
			problems = append(problems, programs.check(m, &property, value[name], strings.TrimPrefix(path+"."+name, "."))...)
		}
	case []any:
		if schema.Items == nil || schema.Items.Schema == nil {
			break
		}
		for i, item := range value {
			problems = append(problems, programs.check(m, schema.Items.Schema, item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	}
	return problems
}
