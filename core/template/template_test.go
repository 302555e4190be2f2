package template_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These hashes are in the names of live Stacks: if one changes, an upgrade starts releases.
// Each is "h" and the start of the SHA-256 of the fields that are set, as compact JSON with sorted keys.
func TestTemplateHashesNeverChange(t *testing.T) {
	const pod = "podTemplate: {spec: {containers: [{name: app, image: app}]}}"
	const autoscaler = "autoscaler: {maxReplicas: 9, metrics: [{type: CPU, averageUtilization: 60}]}"
	const cloneSet = "workload: CloneSet, cloneSet: {updateStrategy: {type: ReCreate}}"
	const emptyFields = "{metadata: {}, spec: {containers: [{name: app, image: app, resources: {}}]}}"
	const limits = "containers: [{name: app, resources: {limits: {cpu: 0.5}}}]"
	const volumes = "volumes: [{name: tmp, emptyDir: {}}]"
	for text, want := range map[string]string{
		"spec: {version: v1, " + pod + "}":                               "h92a3f71.h44136fa",
		"{onChange: NewStack, spec: {version: v2, " + pod + "}}":         "h92a3f71.h44136fa",
		"spec: {podTemplate: " + emptyFields + "}":                       "h92a3f71.h44136fa",
		"spec: {replicas: 3, " + pod + "}":                               "h92a3f71.hc6e0136",
		"spec: {" + autoscaler + ", " + pod + "}":                        "h92a3f71.hfffec17",
		"{metadata: {annotations: {a: b}}, spec: {" + pod + "}}":         "h65a60a4.h44136fa",
		"spec: {" + cloneSet + ", " + pod + "}":                          "hc377848.h44136fa",
		"spec: {podTemplate: {spec: {" + limits + ", " + volumes + "}}}": "h0685b63.h44136fa",
	} {
		var set v1.StackSet
		if err := yaml.UnmarshalStrict([]byte(text), &set.Spec.StackTemplate); err != nil {
			t.Fatal(err)
		}
		if got := template.HashOf(&set).String(); got != want {
			t.Errorf("%s has the hash %s, want %s", text, got, want)
		}
	}
}
