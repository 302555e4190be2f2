package invariants

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// index is the cluster as far as the invariants need it. An entry appears when something
// first refers to it, so objects may arrive before their owners.
type index struct {
	families    map[types.UID]*family
	stacks      map[types.UID]*stack
	experiments map[types.UID]*experiment
	// byDeployment finds the Stack of a Service or HPA that its Deployment owns.
	byDeployment map[types.UID]*stack
	// services has every Service, as a router does not care who owns one.
	services sets.Set[types.NamespacedName]
	// labelled holds the pods that have the label of a shared Service, by their StackSet and their name.
	labelled map[types.NamespacedName]map[string]*corev1.Pod
	// referents and userServices have what spec.workloadRef may name, as a StackSet may come later.
	referents    map[workloadName]*referent
	userServices map[types.NamespacedName]userService
}

func newIndex() index {
	return index{
		families:     map[types.UID]*family{},
		stacks:       map[types.UID]*stack{},
		experiments:  map[types.UID]*experiment{},
		byDeployment: map[types.UID]*stack{},
		services:     sets.New[types.NamespacedName](),
		labelled:     map[types.NamespacedName]map[string]*corev1.Pod{},
		referents:    map[workloadName]*referent{},
		userServices: map[types.NamespacedName]userService{},
	}
}

// place is where an object belongs. Both fields are nil for a foreign one.
type place struct {
	family *family
	stack  *stack
}

func (x *index) locate(object metav1.Object) place {
	switch object.(type) {
	case *v1.StackSet:
		return place{family: x.family(object.GetUID())}
	case *v1.Stack:
		p := place{stack: x.stack(object.GetUID(), object.GetName())}
		if ref := owner(object, "StackSet"); ref != nil {
			p.family = x.family(ref.UID)
		} else {
			p.family = x.familyOfArm(object)
		}
		return p
	}
	if ref := owner(object, "Stack"); ref != nil {
		s := x.stack(ref.UID, ref.Name)
		return place{s.family, s}
	}
	if ref := owner(object, "StackSet"); ref != nil {
		return place{family: x.family(ref.UID)}
	}
	if s := x.throughDeployment(object); s != nil {
		return place{s.family, s}
	}
	return place{}
}

func (x *index) throughDeployment(object metav1.Object) *stack {
	switch object.(type) {
	case *corev1.Service, *autoscalingv2.HorizontalPodAutoscaler:
		for _, ref := range object.GetOwnerReferences() {
			if s := x.byDeployment[ref.UID]; s != nil {
				return s
			}
		}
	}
	return nil
}

func owner(object metav1.Object, kind string) *metav1.OwnerReference {
	refs := object.GetOwnerReferences()
	for i := range refs {
		if refs[i].Kind == kind && refs[i].APIVersion == v1.APIVersion {
			return &refs[i]
		}
	}
	return nil
}

func (x *index) family(uid types.UID) *family {
	if x.families[uid] == nil {
		x.families[uid] = &family{uid: uid}
	}
	return x.families[uid]
}

func (x *index) stack(uid types.UID, name string) *stack {
	if x.stacks[uid] == nil {
		x.stacks[uid] = &stack{
			uid:          uid,
			name:         name,
			groups:       map[int]*group{},
			groupHistory: groupHistory{past: map[int]pastGroup{}},
		}
	}
	return x.stacks[uid]
}

// record stores the outcome of w. If its object is a route, next goes into slot.
func (x *index) record(w *write, p place, slot **route, next *route) {
	if slot != nil {
		*slot = next
	}
	switch object := w.subject().(type) {
	case *v1.StackSet:
		set, _ := w.new.(*v1.StackSet)
		p.family.setStackSet(set, w.at)
		x.followReference(w, p.family, object)
	case *v1.Stack:
		p.stack.object, p.stack.exists = object, w.new != nil
		x.move(p.stack, p.family)
		x.enlist(p.stack, owner(object, "StackExperiment"))
		x.readRevision(p.stack)
		p.stack.reviewReadiness(w.at)
		if p.family != nil {
			for _, r := range p.family.central {
				p.family.nameStacks(r)
			}
			p.family.nameStacks(p.family.mesh)
		}
	case *gwv1.HTTPRoute, *gwv1.GRPCRoute:
		if slot != nil {
			p.family.followGateway(w, next)
		}
	case *corev1.Pod:
		if p.stack != nil {
			p.stack.recordPod(w, object)
		}
	case *appsv1.Deployment:
		x.recordDeployment(w, p, object)
	case *corev1.Service:
		x.recordService(w, p, object)
	}
}

func (x *index) recordDeployment(w *write, p place, object *appsv1.Deployment) {
	if p.stack == nil || object.Name != p.stack.name {
		return
	}
	if w.new == nil {
		p.stack.deployment = nil
		delete(x.byDeployment, object.UID)
	} else {
		p.stack.deployment = object
		x.byDeployment[object.UID] = p.stack
	}
	p.stack.reviewReadiness(w.at)
}

func (x *index) recordService(w *write, p place, object *corev1.Service) {
	name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	if p.stack != nil && !namesMembers(object) {
		p.stack.service, _ = w.new.(*corev1.Service)
	}
	if w.new == nil {
		x.services.Delete(name)
	} else {
		x.services.Insert(name)
	}
}

// move makes s a member of the family to, or of none.
func (x *index) move(s *stack, to *family) {
	from := s.family
	if from == to {
		return
	}
	s.family = to
	if to != nil {
		to.stacks = append(to.stacks, s)
	}
	if from != nil {
		from.stacks = slices.DeleteFunc(from.stacks, func(other *stack) bool { return other == s })
		x.prune(place{family: from})
	}
}

// prune forgets the entries of p that hold nothing, so memory follows the cluster's size.
func (x *index) prune(p place) {
	if s := p.stack; s != nil && !s.exists && s.deployment == nil && s.service == nil && len(s.groups) == 0 &&
		s.segments == (byKind{}) {
		delete(x.stacks, s.uid)
		x.move(s, nil)
		x.enlist(s, nil)
	}
	if f := p.family; f != nil && f.set == nil && len(f.stacks)+len(f.services) == 0 &&
		f.central == (byKind{}) && f.mesh == nil {
		delete(x.families, f.uid)
	}
}
