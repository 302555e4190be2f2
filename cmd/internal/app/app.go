// Package app is what the command-line tools make of a StackSet and its Stacks:
// their weights, their state in plain words, and the edits that a user asks for.
// It does no I/O.
package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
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
func New(set *v1.StackSet, stacks []*v1.Stack) *App {
	a := &App{Set: set}
	for _, stack := range stacks {
		if arm, is := asArm(stack); is {
			a.Arms = append(a.Arms, arm)
			continue
		}
		owner, _ := builtin.Kinds().Parent(stack)
		a.Stacks = append(a.Stacks, Stack{Stack: stack, Foreign: owner != model.OwnerOf(set)})
	}
	// A pipeline may ask for traffic right after it sets a version, before the controller has acted.
	made := slices.ContainsFunc(a.Stacks, func(s Stack) bool { return a.ofTemplateVersion(s.Name) })
	if !made && !a.ofTemplateVersion(a.lastCreated()) {
		a.Stacks = append(a.Stacks, Stack{Stack: &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: template.PlainStackName(set)}}, Planned: true})
	}
	slices.SortFunc(a.Stacks, func(x, y Stack) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(a.Arms, func(x, y Arm) int { return cmp.Compare(x.Name, y.Name) })
	return a
}

// Eligible reports whether the Stack may be given weight.
func (s Stack) Eligible() bool { return !s.Foreign && s.DeletionTimestamp == nil }

// Version returns the short name of one of the Stacks.
func (a *App) Version(s Stack) string { return a.versionOf(s.Name) }

func (a *App) versionOf(stack string) string { return strings.TrimPrefix(stack, a.Set.Name+"-") }

// FullName returns the name of the Stack that has the given version, unless that is a Stack's name already.
func (a *App) FullName(name string) string {
	if full := a.Set.Name + "-" + name; a.index(name) < 0 && a.index(full) >= 0 {
		return full
	}
	return name
}

// Find returns the position of the named Stack.
func (a *App) Find(name string) (int, error) {
	if i := a.index(name); i >= 0 {
		return i, nil
	}
	if err := a.refuseArm(name); err != nil {
		return 0, err
	}
	var names []string
	for _, s := range a.Stacks {
		if s.Eligible() {
			names = append(names, s.Name)
		}
	}
	if names == nil {
		return 0, Refuse("StackSet %s has no Stack %q, nor any other: set a new spec.stackTemplate.spec.version", a.Set.Name, name)
	}
	return 0, Refuse("StackSet %s has no Stack %q: use one of %s", a.Set.Name, name, strings.Join(names, ", "))
}

func (a *App) index(name string) int {
	return slices.IndexFunc(a.Stacks, func(s Stack) bool { return s.Name == name })
}

// checkSwitchable refuses a StackSet whose weights the controller does not act on.
func (a *App) checkSwitchable() error {
	switch {
	case a.Set.DeletionTimestamp != nil:
		return Refuse("StackSet %s is being deleted, so its traffic no longer moves", a.Set.Name)
	case !model.Routed(&a.Set.Spec.Routing):
		return Refuse("StackSet %s has no routes to put weights on: give it spec.ingress, spec.routegroup or spec.externalIngress", a.Set.Name)
	}
	return nil
}

// Kind is a class of failure that a pipeline can tell from the others.
type Kind int

// The kinds of failure.
const (
	// Refused is a request that is wrong in itself. Nothing was changed.
	Refused Kind = iota + 1
	// Stuck is a wait for something that needs a person.
	Stuck
	// TimedOut is a wait for something that may yet happen.
	TimedOut
	// Superseded is a wait for something that is no longer wanted.
	Superseded
	// Failed is a wait for a version that was aborted or rolled back.
	Failed
	// Declined is a well-formed command that the release cannot take now.
	Declined
)

// Error is a failure of a known kind.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Fail returns an error of a kind.
func Fail(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Refuse returns the error for a request that is wrong in itself.
func Refuse(format string, args ...any) error { return Fail(Refused, format, args...) }
