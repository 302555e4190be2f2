package apply

import (
	"encoding/json"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/stackshift-io/stackshift/core/change"
)

// document is a JSON object whose fields are not decoded.
type document map[string]json.RawMessage

// mergePatch returns a JSON merge patch with just the fields that a write changes.
// The version in it makes the API server refuse the patch if the object has moved on.
func mergePatch(w *change.Write, version string) ([]byte, error) {
	live, want := changedSections(w)
	difference, err := jsonpatch.CreateMergePatch(change.Encode(live), change.Encode(want))
	if err != nil {
		return nil, err
	}
	var patch document
	if err := json.Unmarshal(difference, &patch); err != nil {
		return nil, err
	}
	precondition := change.Encode(map[string]string{"resourceVersion": version})
	if err := addMissing(patch, "metadata", precondition); err != nil {
		return nil, err
	}
	// A zero in the live status may be a field that was never stored, so a status is sent whole.
	if w.Verb == change.UpdateStatus && want["status"] != nil {
		if err := addMissing(patch, "status", want["status"]); err != nil {
			return nil, err
		}
	}
	return change.Encode(patch), nil
}

// addMissing adds to one section of a patch the fields that it lacks.
func addMissing(patch document, section string, fields json.RawMessage) error {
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
	liveFields := reflect.ValueOf(w.Live).Elem()
	wantFields := reflect.ValueOf(w.Want).Elem()
	for i := range wantFields.NumField() {
		name, _, _ := strings.Cut(wantFields.Type().Field(i).Tag.Get("json"), ",")
		before := liveFields.Field(i).Addr().Interface()
		after := wantFields.Field(i).Addr().Interface()
		if name != "" && !reflect.DeepEqual(before, after) {
			live[name] = change.Encode(before)
			want[name] = change.Encode(after)
		}
	}
	return live, want
}
