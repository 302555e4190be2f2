package app

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Request is a command as a user gives it.
type Request struct {
	Verb release.Verb
	ID   string
	// Attempt and Step are nil for those that the release is at.
	Attempt, Step *int32
	// To is the Stack that a rollback returns to, or empty for the previous one.
	To string
}

// Order is a command, and the Stack whose annotation carries it.
type Order struct {
	release.Command
	On *v1.Stack
}

// Order decides what to write for a request. Whether the release can do it is for the controller to say.
func (a *App) Order(request Request) (Order, error) {
	if a.Set.Spec.Release == nil {
		return Order{}, a.errNoRelease()
	}
	if err := a.checkSwitchable(); err != nil {
		return Order{}, err
	}
	status := a.release()
	if status == nil {
		return Order{}, a.errReleaseUnseen()
	}
	i, err := a.carrier(request)
	if err != nil {
		return Order{}, err
	}
	s := a.Stacks[i]
	if text := a.openCommand(s); text != "" {
		return Order{}, Fail(Declined, "the controller has not dealt with the command %q on %s yet: try again, or withdraw it by removing the annotation %s",
			text, s.Name, v1.AnnotationCommand)
	}
	command := release.Command{Verb: request.Verb, ID: request.ID, Attempt: status.Attempt, Step: status.Step}
	if request.Attempt != nil {
		command.Attempt = *request.Attempt
	}
	if request.Step != nil {
		command.Step = *request.Step
	}
	return Order{Command: command, On: s.Stack}, nil
}

// takesCommands reports whether the controller reads the annotation of the Stack at a position.
func (a *App) takesCommands(i int) bool {
	return i >= 0 && a.Stacks[i].Eligible() && !a.Stacks[i].Planned
}

func (a *App) carrier(request Request) (int, error) {
	if request.Verb == release.Rollback {
		return a.rollbackTarget(request.To)
	}
	status := a.release()
	for _, name := range []string{status.Candidate, status.Target, status.Stable} {
		if i := a.index(name); a.takesCommands(i) {
			return i, nil
		}
	}
	return 0, Refuse("the release of StackSet %s has no Stack left to take a command: set a new spec.stackTemplate.spec.version", a.Set.Name)
}

func (a *App) rollbackTarget(to string) (int, error) {
	if to != "" {
		i, err := a.Find(a.FullName(to))
		if err == nil && !a.takesCommands(i) {
			err = Refuse("Stack %s is not there to return to: see the history for one that is", a.Stacks[i].Name)
		}
		return i, err
	}
	previous := a.lastRecord(func(record *v1.ReleaseRecord) bool {
		return record.Outcome == v1.OutcomeReplaced && a.takesCommands(a.stackOf(record))
	})
	if previous == nil {
		return 0, Refuse("StackSet %s has no replaced Stack to return to: name one with --to, or use abort to end a release", a.Set.Name)
	}
	return a.stackOf(previous), nil
}

// openCommand returns the command on a Stack that the controller has yet to deal with, if any.
func (a *App) openCommand(s Stack) string {
	text := s.Annotations[v1.AnnotationCommand]
	noted := release.Noted(text)
	if record := history.Of(a.Set.Status.Release, s); record != nil && record.Command == noted {
		return ""
	}
	return text
}

// Answer says what an order still waits for, which is nothing once it is carried out.
func (a *App) Answer(order Order) (pending string, err error) {
	text := order.String()
	if record := history.Of(a.Set.Status.Release, order.On); record != nil && record.Command == text {
		if record.CommandRefusal != "" {
			return "", Fail(Declined, "%s is refused: %s", order.Verb, record.CommandRefusal)
		}
		return "", nil
	}
	switch i := slices.IndexFunc(a.Stacks, func(s Stack) bool { return s.UID == order.On.UID }); {
	case a.Set.Spec.Release == nil:
		return "", Fail(Superseded, "spec.release of StackSet %s was removed before the answer to %s was read", a.Set.Name, order.Verb)
	case !a.takesCommands(i):
		return "", Fail(Superseded, "Stack %s, which carried the command, was deleted", order.On.Name)
	// The Stack is read after the record, which may have changed since. So a later command counts only once it is recorded.
	case a.Stacks[i].Annotations[v1.AnnotationCommand] != text && a.openCommand(a.Stacks[i]) == "":
		return "", Fail(Superseded, "the command on %s was replaced or removed before its answer was read: see the status for whether it acted", order.On.Name)
	}
	return fmt.Sprintf("the controller has not dealt with %q on %s yet", text, order.On.Name), nil
}
