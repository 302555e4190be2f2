// Package steer turns what a user asks of an application into the edit to send, or into a refusal. It does no I/O.
package steer

import (
	"fmt"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/view"
)

// Find returns the position of the named Stack.
func Find(a *view.App, name string) (int, error) {
	if i := a.Index(name); i >= 0 {
		return i, nil
	}
	if err := CheckNotAnArm(a, name); err != nil {
		return 0, err
	}
	var names []string
	for _, s := range a.Stacks {
		if s.Eligible() {
			names = append(names, s.Name)
		}
	}
	if names == nil {
		return 0, failure.Refuse("StackSet %s has no Stack %q, nor any other: %s", a.Set.Name, name, a.WayToNewVersion())
	}
	return 0, failure.Refuse("StackSet %s has no Stack %q: use one of %s", a.Set.Name, name, strings.Join(names, ", "))
}

// CheckNotAnArm refuses the name or the version of an arm.
func CheckNotAnArm(a *view.App, name string) error {
	for _, arm := range a.Arms {
		if arm.Name == name || a.Version(arm.Name) == name {
			return failure.Refuse("Stack %s is an arm of StackExperiment %s, and ends with it: use a Stack of StackSet %s",
				arm.Name, arm.Experiment, a.Set.Name)
		}
	}
	return nil
}

// CheckSwitchable refuses a StackSet whose weights the controller does not act on.
func CheckSwitchable(a *view.App) error {
	switch {
	case a.Set.DeletionTimestamp != nil:
		return failure.Refuse("StackSet %s is being deleted, so its traffic no longer moves", a.Set.Name)
	case !builtin.Routers().Routes(a.Set):
		return failure.Refuse("StackSet %s has no routes to put weights on: give it %s",
			a.Set.Name, builtin.Routers().Fields())
	}
	return nil
}

// ErrNoRelease refuses what only a StackSet with spec.release can do.
func ErrNoRelease(a *view.App) error {
	if CheckSwitchable(a) != nil {
		return failure.Refuse("StackSet %s has no spec.release, and no traffic that could move", a.Set.Name)
	}
	return failure.Refuse("StackSet %s has no spec.release: add one, or move its traffic with the traffic command",
		a.Set.Name)
}

// ErrUnread fails what cannot be done without reading the referenced workload.
func ErrUnread(a *view.App) error {
	return fmt.Errorf("cannot tell which pod template %s has: %s", a.Reference(), a.Referent.Problem)
}

// checkReleaseSeen declines an edit that the controller would take for part of the release's starting point.
func checkReleaseSeen(a *view.App) error {
	if a.Set.Spec.Release != nil && a.Set.Status.Release == nil {
		return failure.New(failure.Declined,
			"no controller has acted on spec.release of StackSet %s yet: see its status, and try again", a.Set.Name)
	}
	return nil
}
