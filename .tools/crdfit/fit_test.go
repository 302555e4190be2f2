package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const sample = `{"spec":{"versions":[{"schema":{"openAPIV3Schema":{
  "type":"object", "description":"ROOT",
  "properties":{
    "description":{"type":"string","minLength":1,"description":"SHORT"},
    "list":{"type":"array","description":"LONG, as it goes on and on",
      "items":{"type":"string","description":"DEEP"}}}}}}]}}`

func decodeSample(t *testing.T) object {
	t.Helper()
	var crd object
	if err := json.Unmarshal([]byte(sample), &crd); err != nil {
		t.Fatal(err)
	}
	return crd
}

func TestFitDropsTheDeepestThenTheLongest(t *testing.T) {
	order := []string{"DEEP", "LONG", "SHORT", "ROOT"}
	budget := jsonSize(decodeSample(t))
	for dropped := range len(order) + 1 {
		crd := decodeSample(t)
		if err := fit(crd, budget); err != nil {
			t.Fatalf("fit into %d bytes: %v", budget, err)
		}
		text, err := json.Marshal(crd)
		if err != nil {
			t.Fatal(err)
		}
		left := slices.DeleteFunc(slices.Clone(order), func(word string) bool {
			return !strings.Contains(string(text), word)
		})
		if !slices.Equal(left, order[dropped:]) {
			t.Errorf("in %d bytes %v are left, want %v", budget, left, order[dropped:])
		}
		if !strings.Contains(string(text), `"minLength":1`) {
			t.Errorf("the field named description lost its schema: %s", text)
		}
		budget = len(text) - 1
	}
	if err := fit(decodeSample(t), budget); err == nil {
		t.Errorf("fit into %d bytes succeeded, which takes dropping more than descriptions", budget)
	}
}

func TestRunRefusesOtherInput(t *testing.T) {
	for _, input := range []string{"", "kind: Pod", "[:"} {
		var out strings.Builder
		if err := run(strings.NewReader(input), &out); err == nil || out.Len() > 0 {
			t.Errorf("run(%q) wrote %q with error %v, want only an error", input, out.String(), err)
		}
	}
}
