package kube

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// decode reads one object from JSON. A schema accepts more than a Go type holds, such as a port
// beyond 32 bits. Such an object keeps its metadata, so that only its own StackSet suffers.
func (e *endpoint) decode(raw []byte) (model.Object, error) {
	obj := e.empty()
	problem := checkQuantities(raw)
	if problem == nil {
		problem = json.Unmarshal(raw, obj)
	}
	if problem == nil && e.encoding != metadataOnly {
		return Shrink(obj), nil
	}
	stub := &model.Stub{}
	if err := json.Unmarshal(raw, stub); err != nil {
		return nil, fmt.Errorf("decoding one of the %s: %w", e.plural, err)
	}
	stub.TypeMeta = metav1.TypeMeta{Kind: string(e.kind)}
	switch e.kind {
	case model.KindStackSet:
		obj = &v1.StackSet{ObjectMeta: stub.ObjectMeta, Status: statusOf[v1.StackSetStatus](raw)}
	case model.KindStack:
		obj = &v1.Stack{ObjectMeta: stub.ObjectMeta, Status: statusOf[v1.StackStatus](raw)}
	case model.KindExperiment:
		obj = &v1.StackExperiment{ObjectMeta: stub.ObjectMeta, Status: statusOf[v1.ExperimentStatus](raw)}
	case model.KindTemplate:
		obj = &v1.StackAnalysisTemplate{ObjectMeta: stub.ObjectMeta}
	case model.KindClusterTemplate:
		obj = &v1.ClusterStackAnalysisTemplate{ObjectMeta: stub.ObjectMeta}
	case model.KindSecret:
		return Shrink(stub), nil
	default:
		stub.OwnerReferences = nil // It cannot be repaired, so it only stands in the way.
		return Shrink(stub), nil
	}
	return Shrink(&model.Unreadable{Object: obj, Problem: fmt.Sprintf("the spec cannot be read: %s. Correct that value", explain(problem))}), nil
}

// explain names the field as a manifest does. The decoder's path also has the names of embedded Go types.
func explain(problem error) string {
	mismatch, is := errors.AsType[*stdjson.UnmarshalTypeError](problem)
	if !is {
		return problem.Error()
	}
	path := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(name string) bool { return strings.IndexFunc(name, unicode.IsUpper) == 0 })
	return fmt.Sprintf("the %s in %s does not fit the type %s", mismatch.Value, strings.Join(path, "."), mismatch.Type)
}

func statusOf[Status any](raw []byte) Status {
	var holder struct {
		Status Status `json:"status"`
	}
	_ = json.Unmarshal(raw, &holder) // What can be read of it is better than nothing.
	return holder.Status
}

var hugeExponent = regexp.MustCompile(`^[+-]?[0-9.]+[eE][+-]?[0-9]{4,}$`)

// checkQuantities refuses a quantity like 1e-999999999, which matches the schema's pattern and would take hours to parse.
func checkQuantities(raw []byte) error {
	if !hasLongExponent(raw) {
		return nil
	}
	var tree any
	if err := json.Unmarshal(raw, &tree); err != nil {
		return err
	}
	return findHugeExponent(tree, "", false)
}

// hasLongExponent is the quick test: some string ends in an e, perhaps a sign, and four or more digits.
func hasLongExponent(raw []byte) bool {
	digits := 0
	for i, char := range raw {
		if char >= '0' && char <= '9' {
			digits++
			continue
		}
		if at := i - digits - 1; char == '"' && digits >= 4 && at >= 2 {
			if raw[at] == '-' || raw[at] == '+' {
				at--
			}
			if (raw[at] == 'e' || raw[at] == 'E') && (raw[at-1] == '.' || raw[at-1] >= '0' && raw[at-1] <= '9') {
				return true
			}
		}
		digits = 0
	}
	return false
}

func findHugeExponent(node any, path string, quantity bool) error {
	switch node := node.(type) {
	case string:
		if quantity && hugeExponent.MatchString(node) {
			return fmt.Errorf("the quantity in %s has an exponent of more than three digits", path[1:])
		}
	case []any:
		for i, item := range node {
			if err := findHugeExponent(item, fmt.Sprintf("%s[%d]", path, i), false); err != nil {
				return err
			}
		}
	case map[string]any:
		var first error
		for field, value := range node {
			if !quantity && (field == "metadata" || field == "data") {
				continue // Its keys are the user's, and its values are text.
			}
			holds := slices.Contains([]string{"limits", "requests", "overhead", "average", "sizeLimit", "divisor", "tolerance"}, field)
			// The least message is the same on every read, whatever the order of the map.
			if err := findHugeExponent(value, path+"."+field, quantity || holds); err != nil && (first == nil || err.Error() < first.Error()) {
				first = err
			}
		}
		return first
	}
	return nil
}
