package apply

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/stackshift-io/stackshift/core/change"
)

type document map[string]json.RawMessage

// mergePatch returns a JSON merge patch with just the fields that a write changes.
// The version in it makes the API server refuse the patch if the object has moved on.
func mergePatch(w *change.Write, version string) ([]byte, error) {
	var patch document
	live, want := changedSections(w)
	difference, err := jsonpatch.CreateMergePatch(change.Encode(live), change.Encode(want))
	if err == nil {
		err = json.Unmarshal(difference, &patch)
	}
	if err == nil {
		err = fill(patch, "metadata", change.Encode(map[string]string{"resourceVersion": version}))
	}
	// A zero in the live status may be a field that was never stored, so a status is sent whole.
	if err == nil && w.Verb == change.UpdateStatus && want["status"] != nil {
		err = fill(patch, "status", want["status"])
	}
	if err != nil {
		return nil, fmt.Errorf("making the patch: %w", err)
	}
	return change.Encode(patch), nil
}

// fill adds to one section of a patch the fields that it lacks.
func fill(patch document, section string, fields json.RawMessage) error {
	var merged document
	if err := json.Unmarshal(fields, &merged); err != nil {
		return err
	}
	if patch[section] != nil {
		if err := json.Unmarshal(patch[section], &merged); err != nil {
			return err
		}
	}
	patch[section] = change.Encode(merged)
	return nil
}

// changedSections encodes the top-level fields that differ. The others are mostly shared, and quick to pass over.
func changedSections(w *change.Write) (live, want document) {
	live, want = document{}, document{}
	before, after := reflect.ValueOf(w.Live).Elem(), reflect.ValueOf(w.Want).Elem()
	for i := range after.NumField() {
		name, _, _ := strings.Cut(after.Type().Field(i).Tag.Get("json"), ",")
		if was, is := before.Field(i).Addr().Interface(), after.Field(i).Addr().Interface(); name != "" && !reflect.DeepEqual(was, is) {
			live[name], want[name] = change.Encode(was), change.Encode(is)
		}
	}
	return live, want
}
