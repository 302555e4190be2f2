// Package change is the planner's output: writes with their dependencies, findings about the
// input, and the outcomes that come back. It knows the rules of no router, workload or provider.
package change

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
)

// Set is what one stage of the planner has decided to write and to tell.
type Set struct {
	// Writes is in an order that respects their dependencies, which may reach into the sets of earlier stages.
	Writes   []*Write
	Findings []Finding
}

// Combine returns the sets of several stages as one, in their order.
func Combine(sets ...Set) Set {
	var all Set
	for _, set := range sets {
		all.Writes = append(all.Writes, set.Writes...)
		for _, finding := range set.Findings {
			all.addFinding(finding)
		}
	}
	return all
}

// Ordered returns the writes in the form that is applied, in which each names its dependencies by their positions.
// It panics if one depends on a write that is not before it, as that means that a stage was left out or misplaced.
func (s Set) Ordered() []Write {
	if len(s.Writes) == 0 {
		return nil
	}
	ordered := make([]Write, len(s.Writes))
	positions := make(map[*Write]ID, len(s.Writes))
	for i, write := range s.Writes {
		ordered[i] = *write
		ordered[i].needs = nil
		for _, needed := range write.needs {
			position, earlier := positions[needed]
			if !earlier {
				panic(fmt.Sprintf("the write to %s comes before that to %s, which it needs", write.Key(), needed.Key()))
			}
			ordered[i].After = append(ordered[i].After, position)
		}
		positions[write] = ID(i)
	}
	return ordered
}

// Positions returns where the writes of a task stand in the set.
func (s Set) Positions(task Task) []ID {
	var positions []ID
	for _, write := range task.Writes {
		positions = append(positions, ID(slices.Index(s.Writes, write)))
	}
	return positions
}

// Updates reports whether the set changes an existing object on behalf of a subject.
func (s Set) Updates(subject model.Object) bool {
	return slices.ContainsFunc(s.Writes, func(w *Write) bool { return w.Subject == subject && w.Verb == Update })
}

// maxFindings bounds the findings of one severity about one subject, however much is wrong with it.
// Those that lead are counted apart. A condition holds them all, or a new process would announce the rest again.
const maxFindings = 16

// Note adds a finding, unless the set has the same already.
func (s *Set) Note(finding Finding) {
	finding.Message = Plain(finding.Message)
	s.addFinding(finding)
}

func (s *Set) addFinding(finding Finding) {
	count := 0
	for _, known := range s.Findings {
		if known.Subject != finding.Subject || known.Severity != finding.Severity || known.Leads() != finding.Leads() {
			continue
		}
		count++
		if count == maxFindings || known.Message == finding.Message {
			return
		}
	}
	s.Findings = append(s.Findings, finding)
}

// Task is the planning of one or more objects, as something that later writes can depend on.
// The zero value is a task with nothing left to do.
type Task struct {
	// Writes is what it takes to finish the task.
	Writes []*Write
	// Blocked means that the task cannot be finished in this pass, so that nothing which depends on it is planned.
	Blocked bool
}

// Blocked returns a task that cannot be finished in this pass.
func Blocked() Task { return Task{Blocked: true} }

// And returns the task that is done when both are.
func (t Task) And(other Task) Task {
	return Task{Writes: slices.Concat(t.Writes, other.Writes), Blocked: t.Blocked || other.Blocked}
}

// BlockedIf returns the task, blocked if a condition holds.
func (t Task) BlockedIf(condition bool) Task {
	return Task{Writes: t.Writes, Blocked: t.Blocked || condition}
}

// Done reports whether nothing is left to do.
func (t Task) Done() bool { return !t.Blocked && len(t.Writes) == 0 }

// Latest returns an object with the status that a task writes to it, or the object itself if there is none.
func Latest[T model.Object](task Task, live T) T {
	for _, w := range slices.Backward(task.Writes) {
		if want, same := w.Want.(T); same && w.Verb == UpdateStatus && want.GetUID() == live.GetUID() {
			return want
		}
	}
	return live
}
