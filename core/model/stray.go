package model

import (
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A stray is an object that has the marks of a StackSet and no owner, as a restore from a backup or a deletion with
// --cascade=orphan leaves it. The marks only say where to look: package restore decides whether it is taken back.

// StrayOf returns the name of the StackSet whose marks a stray has. It is empty for any other object.
func (k *Kinds) StrayOf(obj Object) string {
	if obj == nil || len(obj.GetOwnerReferences()) > 0 || obj.GetDeletionTimestamp() != nil {
		return ""
	}
	if set := obj.GetLabels()[v1.LabelStackSet]; set != "" && k.marked(obj, set) {
		return set
	}
	return ""
}

// marked asks only for marks that stackset-controller sets too, on the kinds that it knows.
func (k *Kinds) marked(obj Object, set string) bool {
	info, version := k.Info(KindOf(obj)), obj.GetLabels()[v1.LabelStackVersion]
	switch {
	case info.Kind == KindStackSet || info.StackLabel != "":
		return false // What belongs to a Stack by a label needs no owner.
	case info.Kind == KindExperiment:
		return madeByRelease(obj)
	case info.Kind == KindStack:
		return IsNamedFor(obj.GetName(), set, version) || obj.GetName() == version && Annotated(obj, v1.AnnotationArm)
	case info.Kind == KindService && Annotated(obj, v1.AnnotationSharedService):
		return obj.GetAnnotations()[v1.AnnotationSharedService] == set
	case info.Selector != "" || Annotated(obj, v1.AnnotationStackGeneration):
		return version != ""
	}
	written := Annotated(obj, v1.AnnotationManagedKeys) || Annotated(obj, v1.AnnotationUpdated)
	return written && info.Hosts != nil && obj.GetName() == set
}

// madeByRelease reports whether an experiment has the marks of a release. It is then never free-standing.
func madeByRelease(experiment Object) bool {
	return Annotated(experiment, v1.AnnotationSpecHash) && experiment.GetLabels()[v1.LabelStackSet] != ""
}

// Annotated reports whether an object has an annotation, whatever its value.
func Annotated(obj Object, key string) bool {
	_, has := obj.GetAnnotations()[key]
	return has
}

// Strays returns those of a StackSet, which need not exist, sorted by name and kind. The caller must not change them.
func (x *Index) Strays(namespace, set string) Objects { return x.strays[place{namespace, set}] }

func (x *Index) putStray(obj Object) {
	if set := x.kinds.StrayOf(obj); set != "" {
		at := place{obj.GetNamespace(), set}
		x.strays[at] = x.insert(x.strays[at], obj)
	}
}

func (x *Index) deleteStray(obj Object) {
	removeFrom(x, x.strays, place{obj.GetNamespace(), x.kinds.StrayOf(obj)}, obj)
}
