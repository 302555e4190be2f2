package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
)

// rehearse has the server answer a patch without storing it, and refuses the write if a field
// of the spec would be lost. A CRD that is older than a field drops that field silently.
func (a *Applier) rehearse(ctx context.Context, w *change.Write, patch []byte) error {
	stored, err := a.API.Rehearse(ctx, w.Key(), patch)
	if err != nil {
		return err
	}
	var have, want struct {
		Spec any `json:"spec"`
	}
	if err := json.Unmarshal(change.Encode(stored), &have); err != nil {
		return err
	}
	if err := json.Unmarshal(change.Encode(w.Want), &want); err != nil {
		return err
	}
	if field := firstDropped(have.Spec, want.Spec, "spec"); field != "" {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Code:    http.StatusUnprocessableEntity,
			Message: fmt.Sprintf("the API server would drop %s: update the CRD of %s", field, w.Key().Kind),
		}}
	}
	return nil
}

// firstDropped returns the path of the first value in want that have lacks, if any.
func firstDropped(have, want any, path string) string {
	if have == nil && want != nil {
		return path
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if found := firstDropped(fields[name], want[name], path+"."+name); found != "" {
				return found
			}
		}
	case []any:
		items, _ := have.([]any)
		for i := range want {
			var item any
			if i < len(items) {
				item = items[i]
			}
			if found := firstDropped(item, want[i], fmt.Sprintf("%s[%d]", path, i)); found != "" {
				return found
			}
		}
	}
	return ""
}
