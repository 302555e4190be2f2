package release

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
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
}

func (c Command) String() string {
	text := fmt.Sprintf("%s attempt=%d step=%d", c.Verb, c.Attempt, c.Step)
	if c.ID != "" {
		text += " id=" + c.ID
	}
	return text
}

// maxCommand bounds what is copied from an annotation into the status.
const maxCommand = 200

// Noted returns a command annotation as a record holds it once it is dealt with.
func Noted(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxCommand)], "") }

var errCommandForm = errors.New(`write it like "approve attempt=3 step=2", with an optional id=TEXT`)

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

// followCommands deals with each new value of a command annotation, and records it in the same write as its effect.
func (m *machine) followCommands(first bool) {
	for i := range m.Container.Stacks {
		s := &m.Container.Stacks[i]
		text := s.Annotations[v1.AnnotationCommand]
		noted := Noted(text)
		if record := m.record(i); text == "" || s.Leaving() || record != nil && record.Command == noted {
			continue
		}
		command, err := ParseCommand(text)
		if first {
			err = errors.New("it was given before spec.release was set")
		} else if err == nil {
			err = m.obey(command, i)
		}
		record := m.recordFor(i)
		if record.Command, record.CommandRefusal = noted, ""; err != nil {
			record.CommandRefusal = change.Plain(err.Error())
			m.tell(EventCommandRefused, "the command %q on %s has no effect: %v", noted, s.Name, err)
			m.events[len(m.events)-1].Warning = true
		}
	}
}

func (m *machine) obey(command Command, on int) error {
	status := m.status
	// A command that lets a release go on counts only for the step that its author saw. One that stops it is never too late.
	advances := command.Verb == Approve || command.Verb == Promote || command.Verb == Resume
	if command.Attempt != status.Attempt || advances && command.Step != status.Step {
		return fmt.Errorf("it is for attempt %d, step %d, but the release is at attempt %d, step %d", command.Attempt, command.Step, status.Attempt, status.Step)
	}
	stepping := m.moving() && !stageOf(status).last
	switch command.Verb {
	case Approve:
		if stepping && m.overrideRun() {
			return nil
		}
		if !stepping || !stageOf(status).Approve {
			return errors.New("no step asks for approval")
		}
		status.StepApproved = true
		m.tell(EventApproved, "step %d of %s is approved", status.Step, status.Candidate)
	case Pause:
		if !stepping {
			return errors.New("the release is not at a step; a promotion can only be aborted")
		}
		status.Held = v1.ReasonPausedByCommand
	case Abort:
		if !m.moving() {
			return errors.New("no release is under way; to leave the stable Stack, roll back")
		}
		m.abort(v1.ReasonAbortedByCommand, "it was aborted by command")
	case Promote:
		return m.promote(stepping)
	case Resume:
		return m.resume()
	case Retry:
		return m.retry()
	case Rollback:
		return m.rollBack(on)
	default:
		return errors.New("the verb is none of approve, promote, pause, resume, abort, retry and rollback")
	}
	return nil
}

func (m *machine) promote(stepping bool) error {
	switch status := m.status; {
	case stepping || m.moving() && status.Overridden:
		status.Held, status.Overridden = "", false
		m.enter(int32(len(status.Plan.Steps)) + 1)
	case m.active() && status.Phase == v1.PhaseSettling:
		m.finish()
	default:
		return errors.New("the release is not at a step")
	}
	return nil
}

func (m *machine) resume() error {
	status := m.status
	if status.Held == "" && !status.Overridden && undecided(status) == nil {
		return errors.New("the release is neither paused by command nor overridden, and no analysis is undecided; a step that asks for approval needs approve")
	}
	if status.Overridden && m.active() {
		status.WaitingSince = m.Stored()
	}
	status.Held, status.Overridden = "", false
	m.rerun()
	m.tell(EventResumed, "the release goes on")
	m.heedVerdicts()
	return nil
}

func (m *machine) retry() error {
	target := m.find(m.status.Target)
	if target == none || m.status.Target == m.status.Stable {
		return fmt.Errorf("%s, which the spec names, is stable or gone: set a new version", m.status.Target)
	}
	return m.turnTo(target, false)
}

func (m *machine) rollBack(to int) error {
	switch record := m.record(to); {
	case record == nil || !record.WasStable:
		return fmt.Errorf("%s was never stable", m.name(to))
	case m.name(to) == m.status.Stable:
		return fmt.Errorf("%s is stable already; to end a release, abort it", m.name(to))
	}
	return m.turnTo(to, true)
}

// turnTo starts an attempt in place of whichever is under way.
func (m *machine) turnTo(candidate int, rollback bool) error {
	if m.status.Stable == "" {
		// Nothing serves, so there is nothing to protect with steps.
		m.status.Attempt++
		m.open(candidate)
		m.makeStable(candidate, v1.ReasonServing)
		return nil
	}
	if err := m.obstacle(candidate, rollback); err != nil {
		return err
	}
	if m.moving() && m.status.Candidate != m.name(candidate) {
		m.abort(v1.ReasonAbortedByCommand, "it gave way to "+m.name(candidate)+" by command")
	}
	// A version that could not start is still to be released once it can.
	pending := m.status.Pending && m.name(candidate) != m.status.Target
	m.start(candidate, rollback)
	m.status.Pending = pending
	return nil
}
