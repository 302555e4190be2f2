package cloneset

import (
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// holdsSettings looks only at what the user has set, as Kruise's webhook adds defaults.
func holdsSettings(live, want *v1.CloneSet) bool {
	holdsClaim := func(live, want runtime.RawExtension) bool { return holdsJSON(&live, &want) }
	return holdsJSON(live.UpdateStrategy, want.UpdateStrategy) && holdsJSON(live.ScaleStrategy, want.ScaleStrategy) &&
		slices.EqualFunc(live.VolumeClaimTemplates, want.VolumeClaimTemplates, holdsClaim)
}

func holdsJSON(live, want *runtime.RawExtension) bool {
	if want == nil {
		return true
	}
	var whole, part any
	if live == nil || json.Unmarshal(live.Raw, &whole) != nil || json.Unmarshal(want.Raw, &part) != nil {
		return false
	}
	return holds(whole, part)
}

// holds reports whether one decoded JSON value has all that another has.
func holds(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for field, value := range part {
			if !holds(fields[field], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return slices.EqualFunc(items, part, holds)
	}
	// Kruise's own types leave out a zero value.
	return whole == part || whole == nil && reflect.ValueOf(part).IsZero()
}
