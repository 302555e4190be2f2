package change

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// managedKeys is the stored record of which labels and annotations are the controller's.
// All others belong to someone else, and survive every write.
type managedKeys struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// Recorded reports whether this controller has ever written the object in full.
func Recorded(obj model.Object) bool {
	_, recorded := obj.GetAnnotations()[v1.AnnotationManagedKeys]
	return recorded
}

func recordOf(obj model.Object) managedKeys {
	var record managedKeys
	if json.Unmarshal([]byte(obj.GetAnnotations()[v1.AnnotationManagedKeys]), &record) != nil {
		return managedKeys{} // With no record, or a mangled one, nothing is known to be ours.
	}
	return record
}

// Annotate changes one annotation of a shallow copy. The zero Annotation changes nothing.
func Annotate(obj model.Object, annotation Annotation) {
	if annotation.Key != "" {
		annotations := Overlay(obj.GetAnnotations())
		annotation.setIn(annotations)
		obj.SetAnnotations(annotations)
	}
}

func (a Annotation) setIn(annotations map[string]string) {
	if a.Absent {
		delete(annotations, a.Key)
	} else {
		annotations[a.Key] = a.Value
	}
}

// Overlay returns a new map with the entries of all layers, the later ones winning.
func Overlay(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func (d *Desired) drivenDiffer(live model.Object) bool {
	for _, driven := range d.Driven {
		if value, present := live.GetAnnotations()[driven.Key]; present == driven.Absent || value != driven.Value {
			return true
		}
	}
	return false
}

func (d *Desired) drives(key string) bool {
	return key == v1.AnnotationStackGeneration || key == v1.AnnotationManagedKeys || key == d.Stamp.Key ||
		slices.ContainsFunc(d.Driven, func(driven Annotation) bool { return driven.Key == key })
}

func (d *Desired) metadataDrifted(live model.Object) bool {
	for key, want := range d.Annotations {
		if value, present := live.GetAnnotations()[key]; (!present || value != want) && !d.drives(key) {
			return true
		}
	}
	if model.KindOf(d.Owner) == model.KindStack {
		if sameMap(d.Labels, live.GetLabels()) {
			return false
		}
		// Relabelling a Stack rewrites nothing, so only a label that was taken away counts.
		for key := range d.Labels {
			if _, present := live.GetLabels()[key]; !present && slices.Contains(recordOf(live).Labels, key) {
				return true
			}
		}
		return false
	}
	// A StackSet's own objects have no generation to tell that a key was dropped.
	record, wanted := recordOf(live), d.record()
	return !Includes(live.GetLabels(), d.Labels) ||
		Recorded(live) && (!slices.Equal(record.Labels, wanted.Labels) || !slices.Equal(record.Annotations, wanted.Annotations))
}

// sameMap is a short cut: the cache gives objects with equal labels one map between them.
func sameMap(a, b map[string]string) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// Includes reports whether every entry of part is in whole.
func Includes(whole, part map[string]string) bool {
	for key, want := range part {
		if value, present := whole[key]; !present || value != want {
			return false
		}
	}
	return true
}

func (d *Desired) annotations() map[string]string {
	annotations := Overlay(d.Annotations)
	for _, driven := range d.Driven {
		driven.setIn(annotations)
	}
	return annotations
}

func (d *Desired) record() managedKeys {
	return managedKeys{Labels: slices.Sorted(maps.Keys(d.Labels)), Annotations: slices.Sorted(maps.Keys(d.annotations()))}
}

// setMetadata lays the desired labels and annotations over an object's, and drops those that are ours no longer.
func (d *Desired) setMetadata(obj model.Object) {
	labels, annotations := Overlay(obj.GetLabels()), Overlay(obj.GetAnnotations())
	previous := recordOf(obj)
	for _, key := range previous.Labels {
		delete(labels, key)
	}
	for _, key := range previous.Annotations {
		delete(annotations, key)
	}
	ofStack := model.KindOf(d.Owner) == model.KindStack
	if !Recorded(obj) {
		// With no record, a key that steers the router or the autoscaler is taken to come from an
		// earlier spec if the spec may have changed. Leaving it would keep a removed filter alive.
		edited := !ofStack || !Current(obj, d.Owner)
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return edited && (strings.HasPrefix(key, "zalando.org/skipper-") || strings.HasPrefix(key, "metric-config."))
		})
	}
	maps.Copy(labels, d.Labels)
	maps.Copy(annotations, d.Annotations)
	for _, driven := range d.Driven {
		driven.setIn(annotations)
	}
	if ofStack {
		annotations[v1.AnnotationStackGeneration] = strconv.FormatInt(generationOf(d.Owner), 10)
	}
	annotations[v1.AnnotationManagedKeys] = string(Encode(d.record()))
	obj.SetLabels(labels)
	obj.SetAnnotations(annotations)
}
