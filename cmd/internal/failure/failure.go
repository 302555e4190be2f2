// Package failure sorts the errors of the command-line tools into the kinds that their exit codes tell apart.
package failure

import (
	"errors"
	"fmt"
)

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

// New returns an error of a kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Refuse returns the error for a request that is wrong in itself.
func Refuse(format string, args ...any) error { return New(Refused, format, args...) }

// KindOf returns the kind of an error, or 0 if it has none.
func KindOf(err error) Kind {
	if known, is := errors.AsType[*Error](err); is {
		return known.Kind
	}
	return 0
}
