package snapshot

import (
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/snapshot/dedupe"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// sharer has a new object use the memory of its relatives for all that it repeats. A pod template stands in the
// StackSet, in every Stack and in every workload, and the smallest map of labels takes over 300 bytes.
// Sharing is safe, as no cached object ever changes. The zero value is ready.
type sharer struct {
	mutex sync.Mutex
	// latest holds the last objects of each kind. In a list those are the previous
	// version's, or else another application's with the same boilerplate. A Stack has two routes, so there are two.
	latest map[model.Kind][2]model.Object
}

// admit returns an object that has just been read as a source holds it. Nobody else may be reading it yet.
func (s *sharer) admit(obj model.Object, options *model.Options, known *model.Index) model.Object {
	obj = withoutIdleOutline(options, obj)
	kind := model.KindOf(obj)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.latest == nil {
		s.latest = map[model.Kind][2]model.Object{}
	}
	latest := s.latest[kind]
	dedupe.Share(obj, known.Get(model.KeyOf(obj)), inherited(obj, known), latest[0], latest[1])
	s.latest[kind] = [2]model.Object{obj, latest[0]}
	return obj
}

// inherited returns an object of the same type that has what such objects take from their owner, or nil without one.
func inherited(obj model.Object, known *model.Index) model.Object {
	parent, _ := builtin.Kinds().Parent(obj)
	owner := known.Owner(parent)
	if _, unreadable := obj.(*model.Unreadable); owner == nil || unreadable {
		return nil
	}
	heir, _ := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(model.Object)
	heir.SetNamespace(owner.GetNamespace())
	heir.SetName(owner.GetName())
	heir.SetLabels(owner.GetLabels())
	heir.SetOwnerReferences([]metav1.OwnerReference{model.Reference(owner)})
	if siblings := known.Children(owner); len(siblings) > 0 {
		heir.SetOwnerReferences(siblings[0].GetOwnerReferences())
	}
	switch owner := owner.(type) {
	case *v1.StackSet:
		if stack, is := heir.(*v1.Stack); is {
			stack.Spec = v1.StackSpec{Application: owner.Spec.StackTemplate.Spec.Application, Routing: owner.Spec.Routing}
		}
	case *v1.Stack:
		if template := podTemplateOf(heir); template != nil {
			template.Spec, template.Labels, template.Annotations =
				owner.Spec.PodTemplate.Spec, owner.Labels, owner.Spec.PodTemplate.Annotations
		}
	}
	return heir
}

func podTemplateOf(obj model.Object) *corev1.PodTemplateSpec {
	if find := builtin.Kinds().Info(model.KindOf(obj)).PodTemplate; find != nil {
		return find(obj)
	}
	return nil
}
