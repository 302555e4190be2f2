package kube

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/quantity"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// decode reads one object from JSON. A schema accepts more than a Go type holds, such as a port
// beyond 32 bits. Such an object keeps its metadata, so that only its own StackSet suffers.
func (e *endpoint) decode(raw []byte) (model.Object, error) {
	obj := e.New()
	problem := unmarshal(raw, obj)
	if problem == nil && e.Encoding != model.MetadataOnly {
		return Shrink(obj), nil
	}
	stub := &model.Stub{}
	if err := json.Unmarshal(raw, stub); err != nil {
		return nil, fmt.Errorf("decoding one of the %s: %w", e.Plural, err)
	}
	stub.TypeMeta = metav1.TypeMeta{Kind: string(e.Kind)}
	if e.Encoding == model.MetadataOnly {
		return Shrink(stub), nil
	}
	readable := withoutSpec(stub, raw)
	if readable == nil {
		// The object cannot be repaired, so it counts as a foreign one that only stands in the way.
		stub.OwnerReferences = nil
		return Shrink(stub), nil
	}
	message := "the spec cannot be read: " + explain(problem)
	return Shrink(&model.Unreadable{Object: readable, Problem: message}), nil
}

// unmarshal decodes JSON, unless it has a quantity that would take too long.
func unmarshal(raw []byte, into any) error {
	if err := quantity.Check(raw, reflect.TypeOf(into)); err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}

// withoutSpec returns the metadata and status of an object of this API, and nil for any other kind.
func withoutSpec(stub *model.Stub, raw []byte) model.Object {
	switch model.KindOf(stub) {
	case model.KindStackSet:
		return &v1.StackSet{
			ObjectMeta: stub.ObjectMeta, Spec: v1.StackSetSpec{Notify: notifyOf(raw)}, Status: statusOf[v1.StackSetStatus](raw),
		}
	case model.KindStack:
		return &v1.Stack{ObjectMeta: stub.ObjectMeta, Status: statusOf[v1.StackStatus](raw)}
	case model.KindExperiment:
		return &v1.StackExperiment{ObjectMeta: stub.ObjectMeta, Status: statusOf[v1.ExperimentStatus](raw)}
	case model.KindTemplate:
		return &v1.StackAnalysisTemplate{ObjectMeta: stub.ObjectMeta}
	case model.KindClusterTemplate:
		return &v1.ClusterStackAnalysisTemplate{ObjectMeta: stub.ObjectMeta}
	default:
		return nil
	}
}

// explain names the field as a manifest does. The decoder's path also has the names of embedded Go types.
func explain(problem error) string {
	if _, hasRemedy := errors.AsType[*quantity.Error](problem); hasRemedy {
		return problem.Error()
	}
	const remedy = ". Correct that value"
	mismatch, ok := errors.AsType[*stdjson.UnmarshalTypeError](problem)
	if !ok {
		return problem.Error() + remedy
	}
	isGoType := func(name string) bool { return strings.IndexFunc(name, unicode.IsUpper) == 0 }
	path := slices.DeleteFunc(strings.Split(mismatch.Field, "."), isGoType)
	field := strings.Join(path, ".")
	return fmt.Sprintf("the %s in %s does not fit the type %s", mismatch.Value, field, mismatch.Type) + remedy
}

// notifyOf reads spec.notify alone, so that the receivers hear of a StackSet that cannot be read.
func notifyOf(raw []byte) []v1.Subscription {
	var holder struct {
		Spec struct {
			Notify []v1.Subscription `json:"notify"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(raw, &holder) // The schema allows nothing there that the type cannot hold.
	return holder.Spec.Notify
}

func statusOf[Status any](raw []byte) Status {
	var holder struct {
		Status Status `json:"status"`
	}
	_ = unmarshal(raw, &holder) // What can be read of it is better than nothing.
	return holder.Status
}
