package dryrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// DiffWrite shows what a write changes, as Diff does. It is empty for a deletion.
func DiffWrite(w *change.Write) string {
	if w.Verb == change.Delete {
		return ""
	}
	return Diff(w.Live, w.Want)
}

// Diff shows a change in the field names of the API, one changed value a line. Live is nil for a new object.
func Diff(live, want model.Object) string {
	var report diffReport
	cmp.Equal(asTree(live), asTree(want), cmp.Reporter(&report))
	return report.text.String()
}

// asTree returns an object as the maps, lists and values of its JSON. It is empty for nil.
func asTree(obj model.Object) map[string]any {
	fields := map[string]any{}
	if obj != nil {
		decoder := json.NewDecoder(bytes.NewReader(change.Encode(obj)))
		decoder.UseNumber()
		_ = decoder.Decode(&fields) // What was just encoded decodes.
	}
	return fields
}

// diffReport prints every difference in full. cmp.Diff cuts long strings and deep values short,
// which would hide a new workload's image.
type diffReport struct {
	path cmp.Path
	text strings.Builder
}

func (r *diffReport) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *diffReport) PopStep() { r.path = r.path[:len(r.path)-1] }

func (r *diffReport) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	// An item of a list may have another position after the write.
	var livePath, wantPath string
	for _, step := range r.path {
		switch step := step.(type) {
		case cmp.MapIndex:
			livePath = fieldPath(livePath, step.Key().String())
			wantPath = fieldPath(wantPath, step.Key().String())
		case cmp.SliceIndex:
			before, after := step.SplitKeys()
			livePath = itemPath(livePath, before)
			wantPath = itemPath(wantPath, after)
		}
	}
	live, want := r.path.Last().Values()
	r.printSide('-', livePath, live)
	r.printSide('+', wantPath, want)
}

// printSide prints the old or the new side of a difference, unless the value is absent there.
func (r *diffReport) printSide(sign rune, path string, value reflect.Value) {
	if value.IsValid() {
		r.printLeaves(sign, path, value.Interface())
	}
}

// printLeaves prints one line for each value below a node. Strings are quoted, so they cannot control a terminal.
func (r *diffReport) printLeaves(sign rune, path string, node any) {
	switch node := node.(type) {
	case map[string]any:
		if len(node) == 0 {
			fmt.Fprintf(&r.text, "%c %s: {}\n", sign, path)
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			r.printLeaves(sign, fieldPath(path, key), node[key])
		}
	case []any:
		for i, item := range node {
			r.printLeaves(sign, itemPath(path, i), item)
		}
	case string:
		fmt.Fprintf(&r.text, "%c %s: %q\n", sign, path, node)
	case json.Number, bool:
		fmt.Fprintf(&r.text, "%c %s: %v\n", sign, path, node)
	}
}

var plainKey = regexp.MustCompile(`^\w+$`)

func fieldPath(parent, key string) string {
	if !plainKey.MatchString(key) {
		return fmt.Sprintf("%s[%q]", parent, key)
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}

func itemPath(parent string, i int) string { return fmt.Sprintf("%s[%d]", parent, i) }
