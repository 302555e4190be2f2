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

// rehearse has the server answer a patch without storing it, and refuses the write if a field of the spec would be lost.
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
	if field := dropped(have.Spec, want.Spec, "spec"); field != "" {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Code: http.StatusUnprocessableEntity, Message: fmt.Sprintf("the API server would drop %s: update the CRD of %s", field, w.Key().Kind),
		}}
	}
	return nil
}

// dropped returns the path of the first value in want that have lacks, if any.
func dropped(have, want any, path string) string {
	if have == nil && want != nil {
		return path
	}
	var found string
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if found == "" {
				found = dropped(fields[name], want[name], path+"."+name)
			}
		}
	case []any:
		items, _ := have.([]any)
		items = append(items, make([]any, len(want))...)
		for i := 0; i < len(want) && found == ""; i++ {
			found = dropped(items[i], want[i], fmt.Sprintf("%s[%d]", path, i))
		}
	}
	return found
}
