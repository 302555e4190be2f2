// Package await judges, for one state of an application after another, whether what a user waits for has happened.
// It does no I/O.
package await

import (
	"fmt"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Condition says what is still pending in a state, which is nothing once the wait is over.
// An error means that waiting is of no use.
type Condition func(*view.App) (pending string, err error)

// Answer waits for the controller to carry a command out.
func Answer(command steer.Command) Condition {
	text := command.String()
	return func(a *view.App) (string, error) {
		if record := history.Of(a.Set.Status.Release, command.On); record != nil && record.Command == text {
			if record.CommandRefusal != "" {
				return "", failure.New(failure.Declined, "%s is refused: %s", command.Verb, record.CommandRefusal)
			}
			return "", nil
		}
		i := a.IndexOfUID(command.On.UID)
		switch {
		case a.Set.Spec.Release == nil:
			return superseded("spec.release of StackSet %s was removed before the answer to %s was read",
				a.Set.Name, command.Verb)
		case i < 0 || !a.Stacks[i].Live():
			return superseded("Stack %s, which carried the command, was deleted", command.On.Name)
		// The Stack is read after the record, which may have changed since.
		// So a later command counts only once it is recorded.
		case a.Stacks[i].Annotations[v1.AnnotationCommand] != text && a.OpenCommand(a.Stacks[i]) == "":
			return superseded("the command on %s was replaced or removed before its answer was read: "+
				"see the status for whether it acted", command.On.Name)
		}
		return fmt.Sprintf("the controller has not dealt with %q on %s yet", text, command.On.Name), nil
	}
}

// EndOfRelease is the Condition that the controller has ended a release whose spec is removed.
// It reports on a generation only after the writes that take back the release's sizes and routes.
func EndOfRelease(a *view.App) (pending string, err error) {
	switch {
	case a.Set.Spec.Release != nil:
		return superseded("spec.release of StackSet %s is back: remove it from Git first", a.Set.Name)
	case a.Set.Status.Release != nil || a.Stale():
		return fmt.Sprintf("the controller has not ended the release of %s yet", a.Set.Name), nil
	}
	return "", nil
}

func superseded(format string, args ...any) (string, error) {
	return "", failure.New(failure.Superseded, format, args...)
}

func stuck(format string, args ...any) (string, error) {
	return "", failure.New(failure.Stuck, format, args...)
}
