package kube

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shrink drops from a newly read object what no plan looks at. It may change the object.
// Writes are patches, so they leave alone what is dropped here.
func Shrink(obj model.Object) model.Object {
	kind := model.KindOf(obj)
	_, owned := builtin.Kinds().Parent(obj)
	owned = owned || builtin.Kinds().StrayOf(obj) != "" // A stray is planned from as soon as it is adopted.
	switch {
	case kind == model.KindSecret || kind == model.KindConfigMap && (!owned || !change.Managed(obj)):
		return configurationStub(obj)
	case !owned && !model.IsRoot(obj) && kind != model.KindTemplate && kind != model.KindClusterTemplate:
		return foreign(obj)
	}
	obj.SetManagedFields(nil)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	if shrink := builtin.Kinds().Info(kind).Shrink; shrink != nil {
		shrink(obj)
	}
	return obj
}

// foreign returns what is kept of an object that belongs to no container.
func foreign(obj model.Object) model.Object {
	stub := model.StubOf(obj)
	if outline := builtin.Kinds().Info(model.KindOf(obj)).Outline; outline != nil {
		if kept := outline(obj, stub.ObjectMeta); kept != nil {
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
