// Package model is the planner's input: the objects of the cluster, indexed
// by owner and assembled into one container for each StackSet or free-standing experiment.
//
// Objects are shared between the cache and all containers. Nothing may change them.
package model

import (
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a kind of object that the controller reads or writes.
type Kind string

// The kinds, named as in the API.
const (
	KindStackSet    Kind = "StackSet"
	KindStack       Kind = "Stack"
	KindDeployment  Kind = "Deployment"
	KindCloneSet    Kind = "CloneSet"
	KindService     Kind = "Service"
	KindHPA         Kind = "HorizontalPodAutoscaler"
	KindIngress     Kind = "Ingress"
	KindRouteGroup  Kind = "RouteGroup"
	KindHTTPRoute   Kind = "HTTPRoute"
	KindConfigMap   Kind = "ConfigMap"
	KindSecret      Kind = "Secret"
	KindCredentials Kind = "PlatformCredentialsSet"

	KindExperiment      Kind = "StackExperiment"
	KindTemplate        Kind = "StackAnalysisTemplate"
	KindClusterTemplate Kind = "ClusterStackAnalysisTemplate"
	KindJob             Kind = "Job"

	KindPod      Kind = "Pod"
	KindRevision Kind = "ControllerRevision"
	KindClaim    Kind = "PersistentVolumeClaim"
)

// KindOf returns an object's kind, or "" for a type that the controller does not know.
func KindOf(obj Object) Kind {
	switch obj := obj.(type) {
	case *v1.StackSet:
		return KindStackSet
	case *v1.Stack:
		return KindStack
	case *appsv1.Deployment:
		return KindDeployment
	case *CloneSet:
		return KindCloneSet
	case *corev1.Service:
		return KindService
	case *autoscalingv2.HorizontalPodAutoscaler:
		return KindHPA
	case *networkingv1.Ingress:
		return KindIngress
	case *rgv1.RouteGroup:
		return KindRouteGroup
	case *gwv1.HTTPRoute:
		return KindHTTPRoute
	case *corev1.ConfigMap:
		return KindConfigMap
	case *corev1.Secret:
		return KindSecret
	case *v1.PlatformCredentialsSet:
		return KindCredentials
	case *v1.StackExperiment:
		return KindExperiment
	case *v1.StackAnalysisTemplate:
		return KindTemplate
	case *v1.ClusterStackAnalysisTemplate:
		return KindClusterTemplate
	case *batchv1.Job:
		return KindJob
	case *corev1.Pod:
		return KindPod
	case *appsv1.ControllerRevision:
		return KindRevision
	case *corev1.PersistentVolumeClaim:
		return KindClaim
	case *Stub:
		return Kind(obj.Kind)
	case *Unreadable:
		return KindOf(obj.Object)
	}
	return ""
}

// Stub stands for an object of which only metadata is kept: a foreign object, or any Secret.
type Stub = metav1.PartialObjectMetadata

// StubOf returns just enough of an object to see that its name is taken, and by whom.
func StubOf(obj Object) *Stub {
	return &Stub{
		TypeMeta: metav1.TypeMeta{Kind: string(KindOf(obj))},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(),
			OwnerReferences: obj.GetOwnerReferences(), DeletionTimestamp: obj.GetDeletionTimestamp(),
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
		if KindOf(obj) == kind && obj.GetName() == name {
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
