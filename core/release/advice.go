package release

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/observed"
)

// A message names a command only if the release would take it now. These functions ask what the command itself asks.

// canTakeCommands reports whether there is a Stack to put a command on.
func (v *view) canTakeCommands() bool {
	return slices.ContainsFunc(v.o.Stacks, func(s observed.Stack) bool { return s.IsVersion() })
}

// canRetry reports whether the command retry would be carried out.
func (v *view) canRetry() bool {
	target := v.target()
	return target != none && v.status.Target != v.status.Stable && v.canTurnTo(target, false)
}

func (v *view) canTurnTo(stack int, rollback bool) bool {
	return v.status.Stable == "" || v.obstacle(stack, rollback) == nil
}

// wayBack returns the Stack that a rollback which names none would return to, or none if that would be refused.
func (v *view) wayBack() int {
	present := Present{}
	for i := range v.o.Stacks {
		if s := &v.o.Stacks[i]; s.IsVersion() {
			present[s.UID] = v.weights[i]
		}
	}
	stack := v.known(WayBack(v.status, present))
	if stack == none || stack != v.stable() && !v.canTurnTo(stack, true) {
		return none
	}
	return stack
}

func (v *view) adviceAfterFailure() string {
	if v.canRetry() {
		return "Retry it, or set another version"
	}
	if target := v.target(); target != none {
		if err := v.obstacle(target, false); err != nil {
			return "It cannot be released again, as " + err.Error()
		}
	}
	return "Set another version"
}

func (v *view) adviceAfterEdit() string {
	if v.canRetry() {
		return "resume to go on with the old plan, or retry to start again with the new"
	}
	return "resume to go on with the old plan, as the new one cannot start"
}

func (v *view) adviceWhenUndecided() string {
	if v.recovering() != nil {
		return "Resume to run it again, or abort"
	}
	return "Resume to run it again, approve to go on without it, or abort"
}
