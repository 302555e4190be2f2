package v1_test

import (
	"encoding/json"
	"slices"
	"testing"

	"k8s.io/client-go/util/jsonpath"
)

// The API server shows the first value that a column's path finds.
func TestTheVersionColumnPrefersTheTemplate(t *testing.T) {
	crd, _ := readCRD(t, "stacksets")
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
