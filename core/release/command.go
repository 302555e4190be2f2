package release

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Verb is what a command asks for.
type Verb string

// The verbs. Rollback is put on the Stack to return to; the others may be put on any Stack of the StackSet.
const (
	Approve  Verb = "approve"
	Promote  Verb = "promote"
	Pause    Verb = "pause"
	Resume   Verb = "resume"
	Abort    Verb = "abort"
	Retry    Verb = "retry"
	Rollback Verb = "rollback"
)

// Command is the value of a Stack's command annotation.
type Command struct {
	Verb Verb
	// Attempt and Step are those that the command was given for.
	Attempt, Step int32
	// ID tells a command from an earlier one of the same words, as each value acts once.
	ID string
	// Force has an abort or a rollback move all traffic, however few units are ready to take it.
	Force bool
}

func (c Command) String() string {
	text := fmt.Sprintf("%s attempt=%d step=%d", c.Verb, c.Attempt, c.Step)
	if c.Force {
		text += " force"
	}
	if c.ID != "" {
		text += " id=" + c.ID
	}
	return text
}

// maxCommand bounds what is copied from an annotation into the status.
const maxCommand = 200

// Noted returns a command annotation as a record holds it once it is dealt with.
func Noted(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxCommand)], "") }

var errCommandForm = errors.New(`write it like "approve attempt=3 step=2", with an optional id=TEXT, ` +
	`and for abort and rollback an optional force`)

// ParseCommand reads a command.
func ParseCommand(text string) (Command, error) {
	words := strings.Fields(text)
	if len(text) > maxCommand || len(words) == 0 {
		return Command{}, errCommandForm
	}
	command := Command{Verb: Verb(words[0]), Attempt: -1, Step: -1}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		number, err := strconv.ParseUint(value, 10, 31)
		switch {
		case word == "force" && (command.Verb == Abort || command.Verb == Rollback):
			command.Force = true
		case key == "id":
			command.ID = value
		case key == "attempt" && err == nil:
			command.Attempt = int32(number)
		case key == "step" && err == nil:
			command.Step = int32(number)
		default:
			return Command{}, errCommandForm
		}
	}
	if command.Attempt < 0 || command.Step < 0 {
		return Command{}, errCommandForm
	}
	return command, nil
}
