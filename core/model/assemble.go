package model

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// assembly is a container in the making.
type assembly struct {
	*Container
	index *Index
}

// Container assembles the container of a StackSet or a free-standing experiment. It returns nil if there is no such owner.
func (x *Index) Container(owner Owner) *Container {
	root := x.owners[owner]
	if root == nil || !IsRoot(root) {
		return nil
	}
	a := assembly{&Container{Owner: root}, x}
	if e, problem, is := readable[*v1.StackExperiment](root); is {
		a.StackSet = standIn(e)
		a.addExperiment(e, problem)
		a.noteExperiments()
		return a.Container
	}
	set, problem, is := readable[*v1.StackSet](root)
	if !is {
		return nil
	}
	a.StackSet, a.Unreadable, a.Owned = set, problem, x.children[owner]
	a.Stacks = make([]Stack, 0, len(a.Owned))
	for _, obj := range a.Owned {
		if e, problem, is := readable[*v1.StackExperiment](obj); is {
			a.addExperiment(e, problem)
		}
		a.addStack(obj, "")
	}
	a.noteExperiments()
	a.CurrentStack = set.Name + "-" + a.currentVersion()
	wantedByStackSet(a.Container, a.noteOthers(a.Owned))
	if _, exists := a.StackIndex(a.CurrentStack); !exists {
		// The Stack may be created in this pass, and is then planned from this container.
		wantedByStack(a.CurrentStack, &set.Spec.StackTemplate.Spec.Application, &set.Spec.Routing, a.noteOthers(nil))
	}
	return a.Container
}

func (a assembly) addStack(obj Object, armOf types.UID) {
	stack, problem, isStack := readable[*v1.Stack](obj)
	if !isStack {
		return
	}
	owned := a.index.children[OwnerOf(stack)]
	if deployment := Find[*appsv1.Deployment](owned, stack.Name); deployment != nil {
		if indirect := a.index.children[OwnerOf(deployment)]; indirect != nil {
			owned = slices.Concat(owned, indirect)
		}
	}
	if stack.Spec.Group != nil || stack.Status.Group != nil {
		if claims := a.index.children[claimsOf(stack.Namespace, stack.Name)]; claims != nil {
			owned = slices.Concat(owned, claims)
		}
	}
	a.Stacks = append(a.Stacks, Stack{Stack: stack, Owned: owned, Unreadable: problem, ArmOf: armOf})
	wantedByStack(stack.Name, &stack.Spec.Application, &stack.Spec.Routing, a.noteOthers(owned))
	if a.StackSet.Spec.HTTPRoute != nil {
		a.noteOthers(owned)(KindHTTPRoute, stack.Name)
	}
}

func (a assembly) addExperiment(e *v1.StackExperiment, problem string) {
	owned := a.index.children[OwnerOf(e)]
	a.Experiments = append(a.Experiments, Experiment{StackExperiment: e, Owned: owned, Unreadable: problem})
	for _, obj := range owned {
		a.addStack(obj, e.UID)
	}
}

// noteExperiments puts the arms in their places among the Stacks, and looks up what the experiments name.
func (a assembly) noteExperiments() {
	if a.Experiments != nil {
		slices.SortFunc(a.Stacks, func(a, b Stack) int { return cmp.Compare(a.Name, b.Name) })
	}
	for i := range a.Experiments {
		a.index.wantedByExperiment(a.Experiments[i].StackExperiment, a.noteOthers(a.Owned))
	}
}

// noteOthers returns a visitor that keeps each object which has a wanted name, and is not among the owned.
func (a assembly) noteOthers(owned Objects) func(Kind, string) {
	return func(kind Kind, name string) {
		if name == "" || owned.Get(kind, name) != nil {
			return
		}
		key := Key{kind, a.StackSet.Namespace, name}
		if kind == KindClusterTemplate {
			key.Namespace = ""
		}
		if other := a.index.Get(key); other != nil && !slices.Contains(a.Others, other) {
			a.Others = append(a.Others, other)
		}
	}
}

func readable[T Object](obj Object) (typed T, problem string, ok bool) {
	if unreadable, is := obj.(*Unreadable); is {
		obj, problem = unreadable.Object, unreadable.Problem
	}
	typed, ok = obj.(T)
	return typed, problem, ok
}
