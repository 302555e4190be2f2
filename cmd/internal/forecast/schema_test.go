package forecast

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
)

const sampleSchema = `
type: object
properties:
  mode: {type: string, default: fast, enum: [fast, slow]}
  note: {type: string}
  labels: {type: object, additionalProperties: {type: string}}
  free: {type: object, x-kubernetes-preserve-unknown-fields: true}
  hosts: {type: array, x-kubernetes-list-type: set, items: {type: string}}
  words: {type: array, items: {type: string}}
  ports:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items: {type: object, properties: {name: {type: string, default: web}}}
`

func TestConformDoesWhatTheAPIServerDoes(t *testing.T) {
	var schema spec.Schema
	if err := yaml.Unmarshal([]byte(sampleSchema), &schema); err != nil {
		t.Fatal(err)
	}
	m := manifestOf(t, stackSet)
	// Each value leads to its stored form, or to the end of an error.
	for value, want := range map[string]string{
		`{}`:                             `{"mode":"fast"}`,
		`{"mode":null,"note":null}`:      `{"mode":"fast"}`,
		`{"mode":"slow"}`:                `{"mode":"slow"}`,
		`{"labels":{"a":"b","c":null}}`:  `{"labels":{"a":"b"},"mode":"fast"}`,
		`{"free":{"a":1}}`:               `{"free":{"a":1},"mode":"fast"}`,
		`{"words":["a","a"]}`:            `{"mode":"fast","words":["a","a"]}`,
		`{"mode":"odd"}`:                 `: mode: should be one of [fast slow]`,
		`{"ports":[{"nme":"a"}]}`:        `: ports[0].nme: is not in the CRD's schema: remove it`,
		`{"hosts":["a","b","a"]}`:        `: hosts[2]: repeats "a" of item 0: keep one`,
		`{"ports":[{"name":"web"}, {}]}`: `: ports[1]: repeats name "web" of item 0: keep one`,
	} {
		var fields map[string]any
		if err := json.Unmarshal([]byte(value), &fields); err != nil {
			t.Fatal(err)
		}
		err := conform(m, &schema, fields, "")
		got := string(change.Encode(fields))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s gives %s, want %s", value, got, want)
		}
	}
}

func TestEveryPlannedKindHasABuiltInSchema(t *testing.T) {
	for kind := range plannedKinds {
		if len(schemaAt(schemas[kind](), "spec").Properties) == 0 {
			t.Errorf("the schema of %s has no spec", kind)
		}
	}
}
