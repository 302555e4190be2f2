// Package model is the planner's input: the objects of the cluster, their index, and the container that holds
// one owner's objects. It knows no router, workload or provider; those describe themselves as a Feature.
//
// Objects are shared between the cache and all containers, so nothing may change them.
package model

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a kind of object that the controller reads or writes, named as in the API.
type Kind string

// The kinds that every StackSet may have, whatever runs and routes it.
const (
	KindStackSet        Kind = "StackSet"
	KindStack           Kind = "Stack"
	KindService         Kind = "Service"
	KindHPA             Kind = "HorizontalPodAutoscaler"
	KindConfigMap       Kind = "ConfigMap"
	KindSecret          Kind = "Secret"
	KindCredentials     Kind = "PlatformCredentialsSet"
	KindExperiment      Kind = "StackExperiment"
	KindTemplate        Kind = "StackAnalysisTemplate"
	KindClusterTemplate Kind = "ClusterStackAnalysisTemplate"
)

// KindOf returns an object's kind, or "" for nil. As everywhere in Kubernetes, a kind has the name of its Go type.
func KindOf(obj Object) Kind {
	switch obj := obj.(type) {
	case nil:
		return ""
	case *Stub:
		return Kind(obj.Kind)
	case *Unreadable:
		return KindOf(obj.Object)
	}
	return Kind(reflect.TypeOf(obj).Elem().Name())
}

// Stub stands for an object of which only metadata is kept: a foreign object, or any Secret.
type Stub = metav1.PartialObjectMetadata

// StubOf returns just enough of an object to see that its name is taken, and by whom.
func StubOf(obj Object) *Stub {
	return &Stub{
		TypeMeta: metav1.TypeMeta{Kind: string(KindOf(obj))},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         obj.GetNamespace(),
			Name:              obj.GetName(),
			UID:               obj.GetUID(),
			ResourceVersion:   obj.GetResourceVersion(),
			OwnerReferences:   obj.GetOwnerReferences(),
			DeletionTimestamp: obj.GetDeletionTimestamp(),
		},
	}
}

// Unreadable is an object of this API that the schema accepted but that does not fit
// its Go type, such as one with a port beyond 32 bits. Its Object has no spec.
type Unreadable struct {
	Object
	Problem string
}

// Key names an object.
type Key struct {
	Kind      Kind
	Namespace string
	Name      string
}

// KeyOf returns the key of an object.
func KeyOf(obj Object) Key {
	return Key{Kind: KindOf(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (k Key) String() string { return string(k.Kind) + " " + k.Namespace + "/" + k.Name }

// Objects is a short list of objects in one namespace.
type Objects []Object

// Get returns the object of a kind and name, or nil.
func (objects Objects) Get(kind Kind, name string) Object {
	for _, obj := range objects {
		if obj.GetName() == name && KindOf(obj) == kind {
			return obj
		}
	}
	return nil
}

// Find returns the object of a type and name, or nil.
func Find[T Object](objects Objects, name string) T {
	for _, obj := range objects {
		if typed, ok := obj.(T); ok && obj.GetName() == name {
			return typed
		}
	}
	var none T
	return none
}

// Conditions returns the conditions of a StackSet, Stack or StackExperiment.
func Conditions(obj Object) []metav1.Condition {
	switch obj := obj.(type) {
	case *v1.StackSet:
		return obj.Status.Conditions
	case *v1.Stack:
		return obj.Status.Conditions
	case *v1.StackExperiment:
		return obj.Status.Conditions
	}
	return nil
}
