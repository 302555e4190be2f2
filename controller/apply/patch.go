package apply

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/stackshift-io/stackshift/core/change"
)

type document map[string]json.RawMessage

// mergePatch returns a JSON merge patch with just the fields that a write changes.
// The version in it makes the API server refuse the patch if the object has moved on.
func mergePatch(w *change.Write, version string) ([]byte, error) {
	var live, want, patch document
	if err := json.Unmarshal(change.Encode(w.Live), &live); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(change.Encode(w.Want), &want); err != nil {
		return nil, err
	}
	for field, value := range want {
		if string(live[field]) == string(value) {
			delete(live, field)
			delete(want, field)
		}
	}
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
