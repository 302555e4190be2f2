// Package assemble makes the container of one owner from the index, in a time that is linear in the container's size.
package assemble

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/referent"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// assembly is a container in the making.
type assembly struct {
	model.Container
	index *model.Index
	// claimant holds the objects of the owner whose names are being looked up.
	claimant model.Objects
}

// Container assembles the container of a StackSet or a free-standing
// experiment, without its surroundings. It returns nil if there is no such owner.
func Container(index *model.Index, owner model.Owner) *model.Container {
	root := index.Owner(owner)
	if root == nil || !model.IsRoot(root) {
		return nil
	}
	a := &assembly{Container: model.Container{Owner: root}, index: index}
	if e, problem, is := readable[*v1.StackExperiment](root); is {
		a.StackSet = standIn(e)
		a.addExperiment(e, problem)
		a.finishExperiments()
		a.lookUpStraysOfArms()
		return &a.Container
	}
	set, problem, is := readable[*v1.StackSet](root)
	if !is {
		return nil
	}
	a.addStackSet(set, problem)
	return &a.Container
}

// After returns a container as the applied writes left it. If there were none, that is the container itself.
func After(c *model.Container, writes []change.Write, outcomes []change.Outcome) *model.Container {
	var written model.Objects
	var deleted []model.Key
	var stubs []*model.Stub
	for i := range outcomes {
		if stub, is := writes[i].Want.(*model.Stub); is && outcomes[i].Result == change.Applied {
			stubs = append(stubs, stub)
		}
		switch {
		case outcomes[i].Result != change.Applied:
		case writes[i].Verb == change.Delete:
			deleted = append(deleted, writes[i].Key())
		default:
			written = append(written, outcomes[i].Object)
		}
	}
	if written == nil && deleted == nil {
		return c
	}
	next := With(c, written, deleted)
	next.Listed = c.Listed.With(stubs)
	return next
}

// With returns a container as it is once some objects were written and others deleted.
func With(c *model.Container, written model.Objects, deleted []model.Key) *model.Container {
	index := model.NewDraft(builtin.Kinds())
	c.Each(index.Put)
	for _, obj := range written {
		index.Put(obj)
	}
	for _, key := range deleted {
		index.Delete(key)
	}
	next := Container(index, model.OwnerOf(c.Owner))
	next.Surroundings, next.Neighbours, next.Clashes = c.Surroundings, c.Neighbours, c.Clashes
	next.Unreadable = cmp.Or(next.Unreadable, c.Unreadable)
	return next
}

// standIn is an unrouted StackSet with default settings, so that a
// free-standing experiment's arms are planned as any other Stack is.
func standIn(e *v1.StackExperiment) *v1.StackSet {
	return &v1.StackSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name, DeletionTimestamp: e.DeletionTimestamp},
	}
}

func (a *assembly) addStackSet(set *v1.StackSet, problem string) {
	a.StackSet = set
	a.Unreadable = problem
	a.Owned = a.index.Children(set)
	a.Strays = a.index.Strays(set.Namespace, set.Name)
	a.Stacks = make([]model.Stack, 0, len(a.Owned))
	for _, obj := range a.Owned {
		if e, problem, is := readable[*v1.StackExperiment](obj); is {
			a.addExperiment(e, problem)
		}
		a.addStack(obj, "")
	}
	a.finishExperiments()
	if set.Spec.WorkloadRef != nil {
		referent.Read(&a.Container, a.index)
		set = a.StackSet
	}
	a.CurrentStack = model.StackOfVersion(set.Name, template.CurrentVersion(&a.Container), a.FindStack)
	a.overlayRouting()
	a.lookUpForStackSet()
	a.lookUpNeighbours()
	a.Clashes = a.index.Clashes(set)
	if _, exists := a.StackIndex(a.CurrentStack); !exists {
		// The Stack may be created in this pass, and is then planned from this container.
		a.lookUpForStack(a.CurrentStack, &set.Spec.StackTemplate.Spec.Application, &set.Spec.Routing, nil)
	}
}

// addStack ignores an object that is no Stack.
func (a *assembly) addStack(obj model.Object, armOf types.UID) {
	stack, problem, isStack := readable[*v1.Stack](obj)
	if !isStack {
		return
	}
	owned := a.index.OfStack(stack)
	a.Stacks = append(a.Stacks, model.Stack{Stack: stack, Owned: owned, Unreadable: problem, ArmOf: armOf})
	s := &a.Stacks[len(a.Stacks)-1]
	w := builtin.Workloads().Complete(s)
	if w.Traits().OwnsByLabel {
		s.Owned = slices.Concat(s.Owned, a.index.Labelled(stack))
	}
	a.lookUpBudgets(s, w)
	a.lookUpForStack(s.Name, &s.Spec.Application, &s.Spec.Routing, s.Owned)
}

func (a *assembly) addExperiment(e *v1.StackExperiment, problem string) {
	owned := a.index.Children(e)
	a.Experiments = append(a.Experiments, model.Experiment{StackExperiment: e, Owned: owned, Unreadable: problem})
	for _, obj := range owned {
		a.addStack(obj, e.UID)
	}
}

// finishExperiments puts the arms in their places among the Stacks, and looks up what the experiments name.
func (a *assembly) finishExperiments() {
	if a.Experiments != nil {
		slices.SortFunc(a.Stacks, func(a, b model.Stack) int { return cmp.Compare(a.Name, b.Name) })
	}
	for i := range a.Experiments {
		a.lookUpForExperiment(a.Experiments[i].StackExperiment)
	}
}

// readable returns an object as a type, with the problem that kept its spec from being decoded, if any.
func readable[T model.Object](obj model.Object) (typed T, problem string, ok bool) {
	if unreadable, is := obj.(*model.Unreadable); is {
		obj, problem = unreadable.Object, unreadable.Problem
	}
	typed, ok = obj.(T)
	return typed, problem, ok
}
