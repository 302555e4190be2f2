package steer

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Request is a command as a user gives it.
type Request struct {
	Verb release.Verb
	ID   string
	// Attempt and Step are nil for those that the release is at.
	Attempt, Step *int32
	// Check, if set, may decline the command for the application as it has just been read.
	Check func(*view.App) error
	// To is the Stack that a rollback returns to, or empty for the one that the release would return to.
	To string
	// Force is for an abort or a rollback.
	Force bool
}

// Command is a command for a release, and the Stack whose annotation carries it.
type Command struct {
	release.Command
	On *v1.Stack
}

// NewCommand decides what to write for a request. Whether the release can do it is for the controller to say.
func NewCommand(a *view.App, request Request) (Command, error) {
	if a.Set.Spec.Release == nil {
		return Command{}, ErrNoRelease(a)
	}
	if err := cmp.Or(CheckSwitchable(a), checkReleaseSeen(a)); err != nil {
		return Command{}, err
	}
	if request.Check != nil {
		if err := request.Check(a); err != nil {
			return Command{}, err
		}
	}
	s, err := carrier(a, request)
	if err != nil {
		return Command{}, err
	}
	if text := a.OpenCommand(s); text != "" {
		return Command{}, failure.New(failure.Declined, "the controller has not dealt with the command %q on %s yet: "+
			"try again, or withdraw it by removing the annotation %s", text, s.Name, v1.AnnotationCommand)
	}
	return Command{On: s.Stack, Command: release.Command{
		Verb:    request.Verb,
		ID:      request.ID,
		Attempt: ptr.Deref(request.Attempt, a.Release().Attempt),
		Step:    ptr.Deref(request.Step, a.Release().Step),
		Force:   request.Force,
	}}, nil
}

// carrier returns the Stack to put a command on.
func carrier(a *view.App, request Request) (view.Stack, error) {
	if request.Verb == release.Rollback {
		return rollbackTarget(a, request.To)
	}
	status := a.Release()
	for _, name := range []string{status.Candidate, status.Target, status.Stable} {
		if i := a.Index(name); i >= 0 && a.Stacks[i].Live() {
			return a.Stacks[i], nil
		}
	}
	return view.Stack{}, failure.Refuse("the release of StackSet %s has no Stack left to take a command: %s",
		a.Set.Name, a.WayToNewVersion())
}

func rollbackTarget(a *view.App, to string) (view.Stack, error) {
	if to == "" {
		return wayBack(a)
	}
	i, err := Find(a, a.FullName(to))
	if err != nil {
		return view.Stack{}, err
	}
	if !a.Stacks[i].Live() {
		return view.Stack{}, failure.Refuse("Stack %s is not there to return to: see the history for one that is",
			a.Stacks[i].Name)
	}
	return a.Stacks[i], nil
}

func wayBack(a *view.App) (view.Stack, error) {
	if i := a.WayBack(); i >= 0 && a.Stacks[i].Live() {
		return a.Stacks[i], nil
	}
	remedy := "set another version"
	if release.StateOf(a.Release()).Advancing() {
		remedy = "use abort to end the release"
	}
	return view.Stack{}, failure.Refuse("StackSet %s has no replaced Stack to return to: %s", a.Set.Name, remedy)
}
