package model

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Feature is what a router, workload or provider needs from the daemon. The client, the caches, the command
// line and the shipped roles are all made from these declarations, so each kind, right and flag stands once.
type Feature struct {
	Kinds []KindInfo
	Flags []Flag
	// Rights are those that the feature needs beyond the verbs of its own kinds.
	Rights []Right
	// Lendable describes the kinds, which may be another feature's, whose objects spec.workloadRef may involve.
	Lendable []Lendable
}

// Right lets the controller use some verbs on a kind that another feature declares.
type Right struct {
	Kind  Kind
	Verbs []Verb
	// Role is the optional role that grants the right. It is empty for the base role.
	Role string
}

// Verb is a verb of Kubernetes' authorisation.
type Verb string

// The verbs with which the controller writes. It may get, list and watch every kind that is declared.
const (
	VerbCreate Verb = "create"
	VerbPatch  Verb = "patch"
	VerbDelete Verb = "delete"
)

// AllWrites returns the verbs for a kind whose objects the controller makes, changes and removes.
func AllWrites() []Verb { return []Verb{VerbCreate, VerbPatch, VerbDelete} }

// Encoding is how the objects of a kind travel.
type Encoding int

const (
	// Protobuf is for built-in kinds.
	Protobuf Encoding = iota
	// JSON is for custom kinds. They are decoded one by one, so that one bad object spoils no list.
	JSON
	// MetadataOnly keeps an object's data from ever reaching this process.
	MetadataOnly
)

// KindInfo describes one kind of object.
type KindInfo struct {
	Kind Kind
	// APIKind is the API's name for the kind, if that is not Kind because several API groups use it.
	APIKind       string
	Version       schema.GroupVersion
	Plural        string
	ClusterScoped bool
	Encoding      Encoding
	// New returns an empty object of the kind's Go type.
	New func() Object

	// Writes holds the verbs that the controller needs beside reading, and WritesStatus adds the status subresource.
	Writes       []Verb
	WritesStatus bool
	// Role is the optional role that grants them. It is empty for the base role.
	Role string

	// Flag is the Boolean flag that turns the kind on. A kind without one is required, and nothing is planned without it.
	Flag FlagName
	// Needs is a kind without which this one is of no use, and is not listed.
	Needs Kind
	// OftenAbsent means that many clusters have no CRD for the kind, so that its absence is not worth a warning.
	OftenAbsent bool

	// Selector narrows a kind of which a cluster has very many to the objects that have this label.
	Selector string
	// Shrink, if set, drops from a newly read object what no plan looks at.
	Shrink func(Object)
	// Reduce, if set, returns what is kept of every object of the kind, whoever owns it, in place of all other rules.
	Reduce func(Object) Object
	// Lendable is filled in from the features.
	Lendable *Lendable
	// Hosts is set for a kind of route. It returns the hosts that an object serves, or EveryHost, and nil for a stub.
	Hosts func(Object) []string
	// Matches is set with Hosts. It returns the requests that an object asks for on one of its hosts.
	Matches func(route Object, host string) []RouteMatch
	// Outline, if set, returns what is kept of a foreign object with its identity, or nil to keep only that.
	Outline func(obj Object, identity metav1.ObjectMeta) Object
	// SelectsPods means that a foreign object may bear on any pods of its namespace, whatever its name.
	SelectsPods bool
	// PodTemplate, if set, returns an object's pod template, which the cache shares with that of its Stack.
	PodTemplate func(Object) *corev1.PodTemplateSpec
	// ReadyPods, if set, returns how many ready pods an object stands for, and 0 for nil or a stub.
	ReadyPods func(Object) int32

	// NamedAfterStack means that a Stack may own an object of this kind under its own name.
	NamedAfterStack bool
	// OwnedByExperiments means that an experiment may own objects of this kind.
	OwnedByExperiments bool
	// OwnsForStack lists the kinds whose objects belong to a Stack even if their owner is the
	// Stack's object of this kind. They then have that object's name.
	OwnsForStack []Kind
	// StackLabel, if set, is a label that names the Stack to which an object belongs. It takes
	// the place of an owner reference for objects that may outlive their Stack.
	StackLabel string
}

// EveryHost stands for the hosts of a route that names none.
const EveryHost = ""

// Shrinker turns a function for one Go type into a KindInfo.Shrink, which leaves a stub of the kind alone.
func Shrinker[T Object](shrink func(T)) func(Object) {
	return func(obj Object) {
		if typed, is := obj.(T); is {
			shrink(typed)
		}
	}
}

// Counter turns a function for one Go type into a KindInfo.ReadyPods.
func Counter[T Object](count func(T) int32) func(Object) int32 {
	return func(obj Object) int32 {
		if typed, is := obj.(T); is {
			return count(typed)
		}
		return 0
	}
}

// Kinds is all the kinds that the controller knows.
type Kinds struct {
	all    []KindInfo
	byKind map[Kind]*KindInfo
	// intermediaries are those with OwnsForStack.
	intermediaries []*KindInfo
}

// NewKinds gathers the kinds of some features, in their order.
func NewKinds(features ...Feature) *Kinds {
	k := &Kinds{byKind: map[Kind]*KindInfo{}}
	for _, feature := range features {
		k.all = append(k.all, feature.Kinds...)
	}
	for i := range k.all {
		info := &k.all[i]
		k.byKind[info.Kind] = info
		if info.OwnsForStack != nil {
			k.intermediaries = append(k.intermediaries, info)
		}
	}
	for _, feature := range features {
		for i := range feature.Lendable {
			k.Info(feature.Lendable[i].Kind).Lendable = &feature.Lendable[i]
		}
	}
	return k
}

// All returns the descriptions, with owners before what they own. The caller must not change them.
func (k *Kinds) All() []KindInfo { return k.all }

// Info returns the description of a kind. It is empty for one that is not known.
func (k *Kinds) Info(kind Kind) *KindInfo {
	if info := k.byKind[kind]; info != nil {
		return info
	}
	return &KindInfo{}
}

// Wanted hears of each name that a container may create or refer to, so that it can
// hold the foreign object which has that name. An empty name is ignored.
type Wanted interface {
	Want(kind Kind, name string)
}
