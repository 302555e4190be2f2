// Package view is what people are told about an application: its weights, its health in plain words, its release and
// its history. It reads the stored objects and their statuses, and asks the planner's own packages for every rule.
package view

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// App is a StackSet with its Stacks.
type App struct {
	Set *v1.StackSet
	// Stacks is sorted by name, as the controller has them, so that both round alike.
	Stacks []Stack
	// Arms is kept apart, so that nothing can give one weight or a command. It is sorted by name.
	Arms        []Arm
	Experiments Experiments
	Pods        Pods
	Troubles    Troubles
	// Referent is nil unless the StackSet has spec.workloadRef, and somebody has tried to read that workload.
	Referent *Referent
}

// Stack is a Stack that carries the StackSet's label, or is about to.
type Stack struct {
	*v1.Stack
	// Planned means that the template describes the Stack, and that it does not exist yet.
	Planned bool
	// Foreign means that the StackSet does not own it, so the controller gives it no weight.
	Foreign bool
}

// New joins a StackSet and the Stacks that carry its label.
func New(set *v1.StackSet, stacks []*v1.Stack) *App { return Join(set, stacks, nil) }

// Join is New with the StackSet's workload, which may be nil.
func Join(set *v1.StackSet, stacks []*v1.Stack, referent *Referent) *App {
	a := &App{Set: set, Referent: referent}
	a.describe(stacks)
	a.Update(set)
	set = a.Set
	for _, stack := range stacks {
		if arm, isArm := asArm(stack); isArm {
			a.Arms = append(a.Arms, arm)
		} else {
			a.Stacks = append(a.Stacks, Stack{Stack: stack, Foreign: !owns(set, stack)})
		}
	}
	// A pipeline may ask for traffic right after it sets a version, before the controller has acted.
	exists := slices.ContainsFunc(a.Stacks, func(s Stack) bool { return template.MayDescribe(set, s.Name) })
	if !exists && a.hasVersion() && !template.MayDescribe(set, a.lastCreated()) {
		planned := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: template.PlainStackName(set)}}
		planned.Labels = map[string]string{v1.LabelStackVersion: template.Version(set)}
		a.Stacks = append(a.Stacks, Stack{Stack: planned, Planned: true})
	}
	slices.SortFunc(a.Stacks, func(x, y Stack) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(a.Arms, func(x, y Arm) int { return cmp.Compare(x.Name, y.Name) })
	return a
}

// owns goes by the UID, as the objects of an earlier owner of the same name have the same labels.
func owns(owner, object model.Object) bool {
	parent, _ := builtin.Kinds().Parent(object)
	return parent == model.OwnerOf(owner)
}

// Eligible reports whether the Stack may be given weight.
func (s Stack) Eligible() bool { return !s.Foreign && s.DeletionTimestamp == nil }

// Live reports whether the Stack is eligible and exists, so that the controller reads it and reports on it.
func (s Stack) Live() bool { return s.Eligible() && !s.Planned }

// Index returns the position of the named Stack, or -1.
func (a *App) Index(name string) int {
	return slices.IndexFunc(a.Stacks, func(s Stack) bool { return s.Name == name })
}

// Version returns the short name of a Stack. That of one which is gone has dashes for any dots.
func (a *App) Version(stack string) string {
	if s := a.find(stack); s != nil {
		return model.VersionOf(a.Set.Name, s)
	}
	return strings.TrimPrefix(stack, a.Set.Name+"-")
}

func (a *App) find(name string) *v1.Stack {
	if i := a.Index(name); i >= 0 {
		return a.Stacks[i].Stack
	}
	return nil
}

// StackOf returns the name of a version's Stack, which need not exist.
func (a *App) StackOf(version string) string {
	return model.StackOfVersion(a.Set.Name, version, a.find)
}

// StackMeant returns the name of the Stack that a user means by a full name, whose version may have dots.
func (a *App) StackMeant(name string) string { return model.StackMeant(a.Set.Name, name, a.find) }

// FullName returns the name of the Stack that has the given version, unless that is a Stack's name already.
func (a *App) FullName(name string) string {
	for _, full := range [...]string{a.StackMeant(name), a.StackOf(name)} {
		if a.Index(full) >= 0 {
			return full
		}
	}
	return name
}

// TemplateStack returns the name of the Stack that the template describes. Only the controller
// compares templates, so under onChange: NewStack the answer is as old as the status.
func (a *App) TemplateStack() string {
	if status := a.Release(); status != nil && template.MayDescribe(a.Set, status.Target) {
		return status.Target
	}
	if template.MayDescribe(a.Set, a.lastCreated()) {
		return a.lastCreated()
	}
	return a.StackOf(template.Version(a.Set))
}

func (a *App) lastCreated() string { return a.StackOf(a.Set.Status.ObservedStackVersion) }

// plain makes text from the cluster fit for a terminal.
func plain[Text ~string](text Text) Text { return Text(change.Plain(string(text))) }
