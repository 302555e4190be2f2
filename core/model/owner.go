package model

import (
	corev1 "k8s.io/api/core/v1"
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
func Reference(owner Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1.APIVersion, Kind: string(KindOf(owner)), Name: owner.GetName(), UID: owner.GetUID()}
}

// IsRoot reports whether an object has a container of its own.
func IsRoot(obj Object) bool {
	kind := KindOf(obj)
	if kind == KindExperiment {
		_, owned := Parent(obj)
		return !owned
	}
	return kind == KindStackSet
}

// Parent returns the one owner through which an object belongs to a container: the first
// of our kinds among its owners, or, for a Stack's Service or HPA, its Deployment.
func Parent(obj Object) (Owner, bool) {
	if claim, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim && claim.Labels[v1.LabelClaimOf] != "" {
		return claimsOf(claim.Namespace, claim.Labels[v1.LabelClaimOf]), true
	}
	references := obj.GetOwnerReferences()
	for i := range references {
		ref := &references[i]
		if ref.APIVersion == v1.APIVersion && mayOwn(Kind(ref.Kind), KindOf(obj)) {
			return Owner{Namespace: obj.GetNamespace(), UID: ref.UID}, true
		}
	}
	if kind := KindOf(obj); kind == KindService || kind == KindHPA {
		for i := range references {
			if ref := &references[i]; Kind(ref.Kind) == KindDeployment && ref.Name == obj.GetName() {
				return Owner{Namespace: obj.GetNamespace(), UID: ref.UID}, true
			}
		}
	}
	return Owner{}, false
}

func mayOwn(owner, owned Kind) bool {
	switch owner {
	case KindStackSet:
		return true
	case KindStack:
		return owned != KindExperiment
	case KindExperiment:
		return owned == KindStack || owned == KindJob
	default:
		return false
	}
}
