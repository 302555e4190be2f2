package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestNarrowedFields(t *testing.T) {
	const pair = `{properties: {x: {type: string}, z: {type: string}}}`
	tests := []struct{ name, was, is, want string }{
		{"a new optional field", `properties: {a: {}}`, `properties: {a: {}, b: {required: [c]}}`, ""},
		{"another description", `description: a`, `description: b`, ""},
		{"a new enum value", `enum: [a]`, `enum: [a, b]`, ""},
		{"wider limits", `{minimum: 1, maximum: 2}`, `{minimum: 0, maximum: 3}`, ""},
		{"a further alternative in a pattern", `pattern: ^a$`, `pattern: ^a$|^b$`, ""},
		{"dropped rules", `{required: [a], enum: [a], pattern: a, maxLength: 1}`, `{}`, ""},

		{"a removed field", `properties: {a: {}}`, `{}`, "K.a is gone"},
		{"a field removed from items", `items: {properties: {a: {}}}`, `items: {}`, "K[].a is gone"},
		{
			"a field removed from one of two equal schemas",
			`properties: {a: ` + pair + `, b: ` + pair + `}`,
			`properties: {a: ` + pair + `, b: {properties: {x: {type: string}}}}`,
			"K.b.z is gone",
		},
		{
			"another type of values",
			`additionalProperties: {type: number}`, `additionalProperties: {type: integer}`,
			`K{}: type was "number", and is "integer"`,
		},
		{"a newly required field", `required: [a]`, `required: [a, b]`, `K: required was ["a"], and is ["a","b"]`},
		{"a removed enum value", `enum: [a, b]`, `enum: [a]`, `K: enum was ["a","b"], and is ["a"]`},
		{"a new enum", `{}`, `enum: [a]`, `K: enum was null, and is ["a"]`},
		{"a lower maximum", `maxItems: 2`, `maxItems: 1`, "K: maxItems was 2, and is 1"},
		{"a new minimum", `{}`, `minimum: -1`, "K: minimum was null, and is -1"},
		{"another pattern", `pattern: a`, `pattern: b`, `K: pattern was "a", and is "b"`},
		{"a new default", `{}`, `default: 1`, "K: default was null, and is 1"},
		{
			"the default of an unseen status",
			`properties: {status: {}}`, `properties: {status: {default: {observedGeneration: -1}}}`, "",
		},
		{
			"another default of a status", `properties: {status: {}}`, `properties: {status: {default: {replicas: 1}}}`,
			`K.status: default was null, and is {"replicas":1}`,
		},
		{
			"a rule for a new field", `{}`,
			`{properties: {a: {}}, x-kubernetes-validations: [{rule: "!has(self.a) || b"}]}`, "",
		},
		{
			"a rule for a released field", `properties: {a: {}}`,
			`{properties: {a: {}}, x-kubernetes-validations: [{rule: "!has(self.a) || b"}]}`,
			`K: x-kubernetes-validations was null, and is [{"rule":"!has(self.a) || b"}]`,
		},
		{
			"a rule for the removal of a new field", `{}`,
			`{properties: {a: {}}, x-kubernetes-validations: [{rule: "!has(oldSelf.a) || b"}]}`, "",
		},
		{
			"a rule in place of a required field", `required: [a]`,
			`x-kubernetes-validations: [{rule: "has(self.a) || b"}]`, "",
		},
		{
			"a rule that asks for an optional field", `{}`, `x-kubernetes-validations: [{rule: "has(self.a) || b"}]`,
			`K: x-kubernetes-validations was null, and is [{"rule":"has(self.a) || b"}]`,
		},
		{
			"a new rule", `{}`, `x-kubernetes-validations: [{rule: a}]`,
			`K: x-kubernetes-validations was null, and is [{"rule":"a"}]`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			breaks, err := narrowedFields(listFields(t, test.was), listFields(t, test.is))

			require.NoError(t, err)
			if test.want == "" {
				assert.Empty(t, breaks)
			} else {
				assert.Equal(t, []string{test.want}, breaks)
			}
		})
	}
}

func listFields(t *testing.T, text string) []string {
	t.Helper()
	var schema object
	require.NoError(t, yaml.Unmarshal([]byte(text), &schema))
	lister := fieldLister{firstPath: map[string]string{}}
	lister.add("K", schema)
	return lister.lines
}
