package docs_test

import (
	"encoding/json"
	"slices"
	"testing"

	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"
)

// The API server shows the first value that a column's path finds.
func TestTheVersionColumnPrefersTheTemplate(t *testing.T) {
	type column struct{ Name, JSONPath string }
	var crd struct {
		Spec struct {
			Versions []struct{ AdditionalPrinterColumns []column }
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "install/crds/stacksets.yaml")), &crd); err != nil {
		t.Fatal(err)
	}
	columns := crd.Spec.Versions[0].AdditionalPrinterColumns
	version := columns[slices.IndexFunc(columns, func(c column) bool { return c.Name == "Version" })]
	path := jsonpath.New(version.Name).AllowMissingKeys(true)
	if err := path.Parse("{" + version.JSONPath + "}"); err != nil {
		t.Fatal(err)
	}
	for want, spec := range map[string]string{
		"asked":    `{"stackTemplate": {"spec": {"version": "asked"}}}`,
		"observed": `{"workloadRef": {"name": "shop"}}`,
	} {
		var set any
		text := `{"kind": "StackSet", "status": {"observedStackVersion": "observed"}, "spec": ` + spec + `}`
		if err := json.Unmarshal([]byte(text), &set); err != nil {
			t.Fatal(err)
		}
		found, err := path.FindResults(set)
		if err != nil || len(found[0]) == 0 || found[0][0].Interface() != want {
			t.Errorf("%s: got %v, %v, want %s", spec, found, err, want)
		}
	}
}
