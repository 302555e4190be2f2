package change

import (
	"encoding/json"
	"maps"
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

// Annotation is one annotation, or its absence.
type Annotation struct {
	Key, Value string
	Absent     bool
}

// Managed reports whether this controller has ever written the object in full, and so knows which keys are its own.
func Managed(obj model.Object) bool {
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

// RecordedKeys returns the keys of the labels and annotations that the controller has given an object.
func RecordedKeys(obj model.Object) (labels, annotations []string) {
	record := recordOf(obj)
	return record.Labels, record.Annotations
}

// KeysRecord returns the value of v1.AnnotationManagedKeys for an object that Sync does not write.
func KeysRecord(labels []string, annotations map[string]string) string {
	return string(Encode(managedKeys{Labels: labels, Annotations: slices.Sorted(maps.Keys(Untracked(annotations)))}))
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

func (d *Desired) computedDiffer(live model.Object) bool {
	for _, computed := range d.Computed {
		value, present := live.GetAnnotations()[computed.Key]
		if present == computed.Absent || value != computed.Value {
			return true
		}
	}
	return false
}

// computes reports whether an annotation is set by the controller, whatever the owner's spec says of it.
func (d *Desired) computes(key string) bool {
	return key == v1.AnnotationStackGeneration || key == v1.AnnotationManagedKeys || key == d.Stamp.Key ||
		slices.ContainsFunc(d.Computed, func(computed Annotation) bool { return computed.Key == key })
}

func (d *Desired) metadataDrifted(live model.Object) bool {
	for key, want := range d.Annotations {
		value, present := live.GetAnnotations()[key]
		if (!present || value != want) && !d.computes(key) {
			return true
		}
	}
	if d.stack != nil {
		return d.lostLabel(live)
	}
	if !Includes(live.GetLabels(), d.Labels) {
		return true
	}
	// A StackSet's own objects have no generation to tell that a key was dropped from the spec, so the record does.
	record, wanted := recordOf(live), d.record()
	sameKeys := slices.Equal(record.Labels, wanted.Labels) && slices.Equal(record.Annotations, wanted.Annotations)
	return Managed(live) && !sameKeys
}

// lostLabel reports whether one of our labels was taken off a Stack's object.
// No other difference in labels counts, so that relabelling a Stack rewrites nothing.
func (d *Desired) lostLabel(live model.Object) bool {
	for key := range d.Labels {
		if _, present := live.GetLabels()[key]; !present && slices.Contains(recordOf(live).Labels, key) {
			return true
		}
	}
	return false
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
	for _, computed := range d.Computed {
		computed.setIn(annotations)
	}
	return annotations
}

func (d *Desired) record() managedKeys {
	return managedKeys{
		Labels:      slices.Sorted(maps.Keys(d.Labels)),
		Annotations: slices.Sorted(maps.Keys(d.annotations())),
	}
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
	specMayHaveChanged := d.stack == nil || !Current(obj, d.stack)
	if d.OwnPrefix != "" && !Managed(obj) && specMayHaveChanged {
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, d.OwnPrefix) })
	}
	maps.Copy(labels, d.Labels)
	maps.Copy(annotations, d.Annotations)
	for _, computed := range d.Computed {
		computed.setIn(annotations)
	}
	if d.stack != nil {
		annotations[v1.AnnotationStackGeneration] = strconv.FormatInt(d.stack.SpecGeneration, 10)
	}
	annotations[v1.AnnotationManagedKeys] = string(Encode(d.record()))
	obj.SetLabels(labels)
	obj.SetAnnotations(annotations)
}
