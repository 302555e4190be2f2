package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Owner identifies an object that may own others. The namespace is part of it,
// so that an owner reference cannot reach into another namespace.
type Owner struct {
	Namespace string
	UID       types.UID
}

// OwnerOf returns the identity under which an object owns others.
func OwnerOf(obj Object) Owner { return Owner{Namespace: obj.GetNamespace(), UID: obj.GetUID()} }

// Reference returns the owner reference that points at a StackSet, Stack or StackExperiment.
//
// It does not set blockOwnerDeletion. Under the admission plugin OwnerReferencesPermissionEnforcement that takes the
// right to update the owner's finalizers, so a controller with an earlier role could no longer create anything.
func Reference(owner Object) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1.APIVersion, Kind: string(KindOf(owner)), Name: owner.GetName(), UID: owner.GetUID(),
	}
}

// LeftByNamesake reports whether an object, which may be nil, belongs only to an
// earlier owner of the same kind and name. The garbage collector is about to delete it.
func LeftByNamesake(obj, owner Object) bool {
	if obj == nil || len(obj.GetOwnerReferences()) != 1 {
		return false
	}
	ref, own := obj.GetOwnerReferences()[0], Reference(owner)
	return ref.APIVersion == own.APIVersion && ref.Kind == own.Kind && ref.Name == own.Name && ref.UID != own.UID
}

// IsRoot reports whether an object has a container of its own, as a StackSet and a free-standing experiment do.
func IsRoot(obj Object) bool {
	kind := KindOf(obj)
	if kind != KindExperiment {
		return kind == KindStackSet
	}
	return !madeByRelease(obj) && !slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.APIVersion == v1.APIVersion && Kind(ref.Kind) == KindStackSet
	})
}

// Parent returns the one owner through which an object belongs to a container. That is the Stack which its
// StackLabel names, or else the first of our kinds among its owners, or else an object that owns it for a Stack.
func (k *Kinds) Parent(obj Object) (Owner, bool) {
	info := k.Info(KindOf(obj))
	if stack := info.labelledStack(obj); stack != "" {
		return labelOwner(obj.GetNamespace(), stack), true
	}
	references := obj.GetOwnerReferences()
	for i := range references {
		ref := &references[i]
		if ref.APIVersion == v1.APIVersion && info.mayBeOwnedBy(Kind(ref.Kind)) {
			return Owner{Namespace: obj.GetNamespace(), UID: ref.UID}, true
		}
	}
	for i := range references {
		ref := &references[i]
		if ref.Name == obj.GetName() && slices.Contains(k.Info(Kind(ref.Kind)).OwnsForStack, info.Kind) {
			return Owner{Namespace: obj.GetNamespace(), UID: ref.UID}, true
		}
	}
	return Owner{}, false
}

func (info *KindInfo) mayBeOwnedBy(owner Kind) bool {
	switch owner {
	case KindStackSet:
		return true
	case KindStack:
		return info.Kind != KindExperiment
	case KindExperiment:
		return info.OwnedByExperiments
	default:
		return false
	}
}

// labelledStack returns the name of the Stack to which an object belongs by its label, if it does.
func (info *KindInfo) labelledStack(obj Object) string {
	if info.StackLabel == "" {
		return ""
	}
	return obj.GetLabels()[info.StackLabel]
}

// labelOwner stands for the owner of the objects that name a Stack in a label. No real UID has a space.
func labelOwner(namespace, stack string) Owner {
	return Owner{Namespace: namespace, UID: types.UID("Stack " + stack)}
}
