package release

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// followCommands deals with each new value of a command annotation, and records it in the same write as its effect.
func (m *machine) followCommands() {
	for i := range m.o.Stacks {
		s := &m.o.Stacks[i]
		text := s.Annotations[v1.AnnotationCommand]
		noted := Noted(text)
		if s.Leaving() || !IsOpen(text, m.record(i)) {
			continue
		}
		refusal := m.obey(text, i)
		record := m.recordFor(i)
		record.Command = noted
		record.CommandRefusal = ""
		if refusal != nil {
			record.CommandRefusal = change.Plain(refusal.Error())
			m.warn(EventCommandRefused, "the command %q on %s has no effect: %v", noted, s.Name, refusal)
		}
	}
}

// obey carries out the command on a Stack, or says why it does not.
func (m *machine) obey(text string, on int) error {
	if m.first {
		return errors.New("it was given before spec.release was set")
	}
	command, err := ParseCommand(text)
	if err != nil {
		return err
	}
	if err := m.checkTimely(command); err != nil {
		return err
	}
	switch command.Verb {
	case Approve:
		return m.approve()
	case Pause:
		return m.pause()
	case Abort:
		return m.abortByCommand(command.Force)
	case Promote:
		return m.promote()
	case Resume:
		return m.resume()
	case Retry:
		return m.retry()
	case Rollback:
		return m.rollBack(on, command.Force)
	}
	return errors.New("the verb is none of approve, promote, pause, resume, abort, retry and rollback")
}

// checkTimely lets a command that moves a release on count only for the
// step that its author saw. One that stops it is never too late within its attempt.
func (v *view) checkTimely(command Command) error {
	advances := command.Verb == Approve || command.Verb == Promote || command.Verb == Resume
	if command.Attempt != v.status.Attempt || advances && command.Step != v.status.Step {
		return fmt.Errorf("it is for attempt %d, step %d, but the release is at attempt %d, step %d",
			command.Attempt, command.Step, v.status.Attempt, v.status.Step)
	}
	return nil
}

// approve is for a run that ended undecided, if there is one, and else for the step.
func (m *machine) approve() error {
	if err := m.checkNotRecovering(); err != nil {
		return err
	}
	run := m.undecidedAndSeen()
	switch {
	case (m.state == Stepping || m.state == Watching) && run != nil:
		run.Overridden = true
		run.Since = *m.now()
		m.tell(EventApproved, "experiment %s ended %s, and is overridden by approval", run.Experiment, run.Phase)
	case m.state == Stepping && m.step().Approve:
		m.endRestoredPause()
		m.status.StepApproved = true
		m.tell(EventApproved, "step %d of %s is approved", m.status.Step, m.status.Candidate)
	default:
		return errors.New("no step asks for approval")
	}
	return nil
}

func (m *machine) pause() error {
	switch {
	case !m.state.Advancing():
		return errors.New("the release is not at a step")
	case m.state != Stepping:
		return fmt.Errorf("the release is not at a step; %s can only be aborted", m.stepName())
	}
	m.status.Held = v1.ReasonPausedByCommand
	return nil
}

func (m *machine) promote() error {
	if err := cmp.Or(m.checkNotRecovering(), m.checkNotParked()); err != nil {
		return err
	}
	if m.state == Watching && !m.status.Overridden {
		m.endWatch(PromoteCommand)
		return nil
	}
	if m.state == Watching {
		return errors.New("spec.traffic sets the weights of the watch: resume to take them back")
	}
	// Past the steps there is nothing to skip, unless weights by hand have stopped the promotion.
	redundant := (m.state == Promoting || m.state == RollingBack) && !m.status.Overridden && !m.restored()
	if redundant || !m.fire(PromoteCommand) {
		return errors.New("the release is not at a step")
	}
	m.lift()
	return nil
}

func (m *machine) resume() error {
	status := m.status
	if status.Held == "" && !status.Overridden && undecided(status) == nil {
		message := "the release is neither paused by command nor overridden, and no analysis is undecided"
		if m.state == Stepping && m.step().Approve && m.recovering() == nil {
			message += "; a step that asks for approval needs approve"
		}
		return errors.New(message)
	}
	if status.Overridden && m.state != Idle {
		status.WaitingSince = m.now()
	}
	m.lift()
	m.rerun()
	m.tell(EventResumed, "the release goes on")
	m.heedVerdicts()
	return nil
}

func (m *machine) retry() error {
	target := m.target()
	if target == none || m.status.Target == m.status.Stable {
		return fmt.Errorf("%s, which the spec names, is stable or gone: set a new version", m.status.Target)
	}
	return m.turnTo(target, false)
}

// abortByCommand also serves an abort that is under way, so that one which is stuck can be forced.
func (m *machine) abortByCommand(force bool) error {
	switch {
	case m.abort(AbortCommand, v1.ReasonAbortedByCommand, "it was aborted by command") || m.state == Aborting:
	case m.state == Idle && m.failedStackServes():
		m.lift()
	case m.status.Overridden:
		return errors.New("no release is under way; to end the override by spec.traffic, resume")
	case m.wayBack() != none:
		return errors.New("no release is under way; to leave the stable Stack, roll back")
	default:
		return errors.New("no release is under way")
	}
	m.status.Forced = m.status.Forced || force
	return nil
}

func (v *view) failedStackServes() bool {
	for i, weight := range v.weights {
		if weight > 0 && history.Failed(v.record(i)) {
			return v.stable() != none
		}
	}
	return false
}

// abortReturnsToStable reports whether the stable Stack has been left or is being returned to, so that
// a rollback to it is an abort.
func (v *view) abortReturnsToStable() bool {
	return v.state == Watching || v.state == Aborting || v.state == Idle && v.failedStackServes()
}

func (m *machine) rollBack(to int, force bool) error {
	isStable := m.name(to) == m.status.Stable
	switch {
	case isStable && m.abortReturnsToStable():
		return m.abortByCommand(force)
	case force && m.state == RollingBack && to == m.candidate() && !m.lost(to):
		// It goes on under the plan that it has, so a fault in spec.release does not stand in the way.
		m.lift()
		m.status.Forced = true
		return nil
	case !m.wasStable(to):
		return fmt.Errorf("%s was never stable", m.name(to))
	case isStable && m.state.Advancing():
		return fmt.Errorf("%s is stable already; to end a release, abort it", m.name(to))
	case isStable:
		return fmt.Errorf("%s is stable already", m.name(to))
	}
	if err := m.turnTo(to, true); err != nil {
		return err
	}
	m.status.Forced = force
	return nil
}

// turnTo starts an attempt in place of whichever is under way.
func (m *machine) turnTo(candidate int, rollback bool) error {
	name := m.name(candidate)
	if m.status.Stable == "" {
		// Nothing serves, so there is nothing to protect with steps.
		m.status.Attempt++
		m.openRecord(candidate)
		m.makeStable(candidate, v1.ReasonServing)
		return nil
	}
	if err := m.obstacle(candidate, rollback); err != nil {
		return err
	}
	if m.status.Candidate != name {
		m.abort(AbortCommand, v1.ReasonAbortedByCommand, "it gave way to "+name+" by command")
	}
	// A version that could not start is still to be released once it can.
	pending := m.status.Pending && name != m.status.Target
	m.start(candidate, rollback)
	m.status.Pending = pending
	return nil
}

// IsOpen reports whether the text of a Stack's command annotation has yet to be dealt with. The record may be nil.
func IsOpen(text string, record *v1.ReleaseRecord) bool {
	return text != "" && (record == nil || record.Command != Noted(text))
}
