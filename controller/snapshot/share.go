package snapshot

import (
	"hash/maphash"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// sharedMaps lets cached objects hold one copy of equal maps. The objects of a Stack repeat its labels,
// selector and resources, and the smallest map takes over 300 bytes. It is safe as no cached object ever changes.
type sharedMaps struct {
	texts     pool[map[string]string, string, string]
	resources pool[corev1.ResourceList, corev1.ResourceName, resource.Quantity]
}

// share replaces an object's maps with the pool's equal ones, so nobody else may be reading the object yet.
func (s *sharedMaps) share(obj model.Object) { forEachMap(obj, s.texts.share, s.resources.share) }

// release gives up an object's use of its maps. It only reads the object, which passes in flight may still hold.
func (s *sharedMaps) release(obj model.Object) {
	forEachMap(obj, s.texts.release, s.resources.release)
}

// shareWithOwner has an object use its owner's copy of what it repeats. Most objects have the name of their Stack,
// and the newest Stack has the template of its StackSet. One copy saves memory, and is quick to compare.
// Nobody else may be reading the object yet. The owner is nil if it has not arrived.
func shareWithOwner(obj, owner model.Object) {
	meta := metadataOf(obj)
	if meta == nil || owner == nil {
		return
	}
	shareText(&meta.Namespace, owner.GetNamespace())
	shareText(&meta.Name, owner.GetName())
	for i := range meta.OwnerReferences {
		shareText(&meta.OwnerReferences[i].Name, owner.GetName())
		shareText(&meta.OwnerReferences[i].UID, owner.GetUID())
	}
	stack, isStack := obj.(*v1.Stack)
	set, isSet := owner.(*v1.StackSet)
	if isStack && isSet && stack.Labels[v1.LabelStackVersion] == template.Version(set) {
		own, offered := &stack.Spec.Application, &set.Spec.StackTemplate.Spec.Application
		if change.Identical(own, offered) {
			*own = *offered
		}
	}
}

func shareText[Text ~string](text *Text, known Text) {
	if *text == known {
		*text = known
	}
}

// metadataOf returns the metadata of a typed object, and nil for any other.
func metadataOf(obj model.Object) *metav1.ObjectMeta {
	accessor, ok := obj.(metav1.ObjectMetaAccessor)
	if !ok {
		return nil
	}
	meta, _ := accessor.GetObjectMeta().(*metav1.ObjectMeta)
	return meta
}

// forEachMap visits the maps of an object that are worth sharing.
func forEachMap(obj model.Object, text func(*map[string]string), resources func(*corev1.ResourceList)) {
	var pod *corev1.PodTemplateSpec
	meta := metadataOf(obj)
	if meta == nil {
		return
	}
	text(&meta.Labels)
	text(&meta.Annotations)
	switch obj := obj.(type) {
	case *v1.StackSet:
		pod = &obj.Spec.StackTemplate.Spec.PodTemplate
	case *v1.Stack:
		pod = &obj.Spec.PodTemplate
	case *corev1.Service:
		text(&obj.Spec.Selector)
	default:
		var selector *metav1.LabelSelector
		if pods := builtin.Kinds().Info(model.KindOf(obj)).Pods; pods != nil {
			pod, selector = pods(obj)
		}
		if selector != nil {
			text(&selector.MatchLabels)
		}
	}
	if pod == nil {
		return
	}
	text(&pod.Labels)
	text(&pod.Annotations)
	for i := range pod.Spec.Containers {
		resources(&pod.Spec.Containers[i].Resources.Requests)
		resources(&pod.Spec.Containers[i].Resources.Limits)
	}
}

// pool holds each map for as long as some object uses it.
type pool[M ~map[K]V, K, V comparable] struct {
	byHash map[uint64]pooled[M]
}

type pooled[M any] struct {
	content M
	users   int
}

var poolSeed = maphash.MakeSeed()

// hash adds up the hashes of the entries, so that their order does not matter.
func (*pool[M, K, V]) hash(m M) (sum uint64) {
	type entry struct {
		key   K
		value V
	}
	for key, value := range m {
		sum += maphash.Comparable(poolSeed, entry{key, value})
	}
	return sum
}

func (p *pool[M, K, V]) share(m *M) {
	if len(*m) == 0 {
		return
	}
	if p.byHash == nil {
		p.byHash = map[uint64]pooled[M]{}
	}
	hash := p.hash(*m)
	known := p.byHash[hash]
	if known.users == 0 {
		known.content = *m
	} else if maps.Equal(known.content, *m) { // Otherwise two hashes collide, and the map stays apart.
		*m = known.content
	}
	known.users++
	p.byHash[hash] = known
}

func (p *pool[M, K, V]) release(m *M) {
	if len(*m) == 0 {
		return
	}
	hash := p.hash(*m)
	if known := p.byHash[hash]; known.users > 1 {
		known.users--
		p.byHash[hash] = known
	} else {
		delete(p.byHash, hash)
	}
}
