package change

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Builder collects the plan for one container.
type Builder struct {
	Container *model.Container
	Now       time.Time

	Writes   []Write
	Findings []Finding
	// RecheckAt is the first moment at which time alone changes the plan, or zero.
	RecheckAt time.Time
}

// Step is the planning of one or more objects: the writes it takes, and whether
// it is blocked, so that nothing which depends on it can be planned either.
type Step struct {
	Writes  []ID
	Blocked bool
}

// And returns the step that is done when both are.
func (s Step) And(other Step) Step {
	return Step{Writes: slices.Concat(s.Writes, other.Writes), Blocked: s.Blocked || other.Blocked}
}

// Done reports whether nothing is left to do.
func (s Step) Done() bool { return !s.Blocked && len(s.Writes) == 0 }

// Add plans a write to follow an earlier step.
func (b *Builder) Add(w Write, after Step) Step {
	if after.Blocked || len(b.Container.Tried) > 0 && slices.Contains(b.Container.Tried, w.Key()) {
		return Step{Blocked: true}
	}
	w.After = after.Writes
	b.Writes = append(b.Writes, w)
	return Step{Writes: []ID{ID(len(b.Writes) - 1)}}
}

// Remove plans the deletion of an object that its owner no longer wants.
func (b *Builder) Remove(live, owner model.Object, topic Topic, after Step) Step {
	if live.GetDeletionTimestamp() != nil {
		return Step{}
	}
	return b.Add(Write{Verb: Delete, Live: live, Subject: owner, Topic: topic}, after)
}

// Passed reports whether a deadline has come. If not, the plan asks for a pass at that time.
func (b *Builder) Passed(deadline time.Time) bool {
	if !b.Now.Before(deadline) {
		return true
	}
	if b.RecheckAt.IsZero() || deadline.Before(b.RecheckAt) {
		b.RecheckAt = deadline
	}
	return false
}

// Stored returns the time as it will come back from the API server.
func (b *Builder) Stored() *metav1.Time { return &metav1.Time{Time: b.Now.Truncate(time.Second)} }

// Precise is Stored for a field that holds microseconds.
func (b *Builder) Precise() *metav1.MicroTime {
	return &metav1.MicroTime{Time: b.Now.Truncate(time.Microsecond)}
}

// Stall reports something that needs a person, and returns the step that it blocks.
func (b *Builder) Stall(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) Step {
	b.note(Finding{subject, Stalled, reason, event, fmt.Sprintf(format, args...)})
	return Step{Blocked: true}
}

// Wait reports something that is expected to pass by itself.
func (b *Builder) Wait(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) {
	b.note(Finding{subject, Reconciling, reason, event, fmt.Sprintf(format, args...)})
}

// Pause reports something that waits for a person's decision.
func (b *Builder) Pause(subject model.Object, reason v1.Reason, format string, args ...any) {
	b.note(Finding{subject, Paused, reason, "", fmt.Sprintf(format, args...)})
}

// Warn reports something that holds nothing up.
func (b *Builder) Warn(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) {
	b.note(Finding{subject, Warning, reason, event, fmt.Sprintf(format, args...)})
}

// maxFindings bounds the findings about one subject, however much is wrong with it.
const maxFindings = 16

func (b *Builder) note(finding Finding) {
	finding.Message = Plain(finding.Message)
	count := 0
	for _, known := range b.Findings {
		if known.Subject == finding.Subject && known.Severity == finding.Severity {
			if count++; count == maxFindings || known.Message == finding.Message {
				return
			}
		}
	}
	b.Findings = append(b.Findings, finding)
}
