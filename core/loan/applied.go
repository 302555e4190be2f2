package loan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
)

// Applied says that a deploy tool applies a field of an object, and what to do about it. It is empty if none does.
func Applied(kinds *model.Kinds, obj model.Object, name model.FieldName) string {
	field := kinds.Info(model.KindOf(obj)).Lendable.Field(name)
	manager := field.AppliedBy(obj)
	if manager == "" {
		return ""
	}
	return fmt.Sprintf("%s of %s %s is applied by %.128q, which would undo a release: %s",
		name, model.KindOf(obj), obj.GetName(), manager, cmp.Or(field.Remedy, "leave it out of the manifest"))
}

// Unborrowable is Applied for the first of some settings that the user's own value is not already.
func Unborrowable(kinds *model.Kinds, obj model.Object, settings Settings) string {
	if len(obj.GetManagedFields()) == 0 {
		return ""
	}
	lendable := kinds.Info(model.KindOf(obj)).Lendable
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if applied := Applied(kinds, obj, name); applied != "" && UsersValue(obj, lendable.Field(name)) != settings[name] {
			return applied
		}
	}
	return ""
}
