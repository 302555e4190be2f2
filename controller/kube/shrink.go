package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shrink drops from a newly read object what no plan looks at. It may change the object.
// Writes are patches, so they leave alone what is dropped here.
func Shrink(obj model.Object) model.Object {
	kind := model.KindOf(obj)
	info := builtin.Kinds().Info(kind)
	if info.Reduce != nil {
		return info.Reduce(obj)
	}
	_, owned := builtin.Kinds().Parent(obj)
	owned = owned || builtin.Kinds().StrayOf(obj) != "" // A stray is planned from as soon as it is adopted.
	switch {
	case kind == model.KindSecret || kind == model.KindConfigMap && (!owned || !change.Managed(obj)):
		return configurationStub(obj)
	case info.Lendable != nil && isLent(obj, owned):
		return lent(obj, info)
	case !owned && !model.IsRoot(obj) && kind != model.KindTemplate && kind != model.KindClusterTemplate:
		return foreign(obj, info)
	}
	obj.SetManagedFields(nil)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	if info.Shrink != nil {
		info.Shrink(obj)
	}
	return obj
}

// isLent reports whether an object of the user's is borrowed, or has opted in to that.
func isLent(obj model.Object, owned bool) bool {
	_, isStub := obj.(*model.Stub)
	return !isStub && (model.Borrower(obj) != "" || !owned && obj.GetLabels()[v1.LabelReleasedBy] != "")
}

// lent keeps the key of each annotation, as a patch that took away the last one known would take away all.
func lent(obj model.Object, info *model.KindInfo) model.Object {
	info.Lendable.KeepAppliers(obj)
	if model.Annotated(obj, corev1.LastAppliedConfigAnnotation) {
		obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation] = ""
	}
	if info.Shrink != nil {
		info.Shrink(obj)
	}
	return obj
}

// foreign returns what is kept of an object that belongs to no container.
func foreign(obj model.Object, info *model.KindInfo) model.Object {
	stub := model.StubOf(obj)
	identity, outlines := stub.ObjectMeta, [2]func(model.Object, metav1.ObjectMeta) model.Object{info.Outline}
	if lendable := info.Lendable; lendable != nil && lendable.Outline != nil {
		lendable.KeepAppliers(obj)
		identity.ManagedFields, outlines[1] = obj.GetManagedFields(), lendable.Outline
	}
	for _, outline := range outlines {
		if outline == nil {
			continue
		}
		if kept := outline(obj, identity); kept != nil {
			return kept
		}
	}
	return stub
}

// configurationStub is enough to adopt an object. Other annotations go, as one may hold a copy of the data.
func configurationStub(obj model.Object) *model.Stub {
	small := model.StubOf(obj)
	small.Labels = obj.GetLabels()
	if generation, has := obj.GetAnnotations()[v1.AnnotationStackGeneration]; has {
		small.Annotations = map[string]string{v1.AnnotationStackGeneration: generation}
	}
	return small
}
