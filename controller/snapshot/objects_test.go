package snapshot

import (
	"errors"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func metadata(name, version string, owner model.Object) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name), ResourceVersion: version}
	if owner != nil {
		meta.OwnerReferences = []metav1.OwnerReference{model.Reference(owner)}
	}
	return meta
}

func stackSet(name string) *v1.StackSet { return &v1.StackSet{ObjectMeta: metadata(name, "1", nil)} }

func stack(set string) *v1.Stack {
	return &v1.Stack{ObjectMeta: metadata(set+"-v1", "2", stackSet(set))}
}

// ingress belongs to the Stack of a StackSet, or with "" to nothing.
func ingress(name, version, set string) *networkingv1.Ingress {
	if set == "" {
		return &networkingv1.Ingress{ObjectMeta: metadata(name, version, nil)}
	}
	return &networkingv1.Ingress{ObjectMeta: metadata(name, version, stack(set))}
}

// heard is the highest urgency that each StackSet was given, by name.
type heard map[types.UID]Urgency

// twoStackSets returns a cache with the StackSets a and b, each with a Stack, and what it tells from then on.
func twoStackSets() (*Cache, heard) {
	told := heard{}
	cache := NewCache(&model.Options{Kinds: builtin.Kinds()}, func(owner model.Owner, urgency Urgency) {
		told[owner.UID] = max(told[owner.UID], urgency)
	})
	for _, name := range []string{"a", "b"} {
		cache.Put(stackSet(name))
		cache.Put(stack(name))
	}
	clear(told)
	return cache, told
}

// put, remove and relist return changes to a cache, for tables.
func put(obj model.Object) func(*Cache) { return func(c *Cache) { c.Put(obj) } }

func remove(obj model.Object) func(*Cache) { return func(c *Cache) { c.Delete(obj) } }

func relist(kind model.Kind, objects ...model.Object) func(*Cache) {
	return func(c *Cache) { c.Replace(kind, objects, "9") }
}

type containers interface {
	Container(model.Owner, *Barrier) (*model.Container, error)
}

func requireView(t *testing.T, source containers, barrier *Barrier, want error) *model.Container {
	t.Helper()
	container, err := source.Container(model.OwnerOf(stackSet("a")), barrier)
	if !errors.Is(err, want) || (container == nil) != (want != nil) {
		t.Fatalf("got the container %v and the error %v, want the error %v", container, err, want)
	}
	return container
}
