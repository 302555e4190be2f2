package model

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Clock is the planner's only access to the time, which stands still during a plan. It remembers the earliest
// deadline that it was asked about and that has yet to come, so a plan always knows when time alone changes it.
type Clock struct {
	now  time.Time
	next time.Time
}

// NewClock returns a clock that stands at a moment.
func NewClock(now time.Time) *Clock { return &Clock{now: now} }

// Passed reports whether a deadline has come. If it has not, NextDeadline takes it into account.
func (c *Clock) Passed(deadline time.Time) bool {
	if !c.now.Before(deadline) {
		return true
	}
	c.next = Sooner(c.next, deadline)
	return false
}

// NextDeadline returns the first moment at which Passed would answer otherwise than it has, or zero.
func (c *Clock) NextDeadline() time.Time { return c.next }

// Stored returns the time for a field that holds whole seconds, as it will come back from the API server.
func (c *Clock) Stored() *metav1.Time { return &metav1.Time{Time: c.now.Truncate(time.Second)} }

// Precise is Stored for a field that holds microseconds.
func (c *Clock) Precise() *metav1.MicroTime {
	return &metav1.MicroTime{Time: c.now.Truncate(time.Microsecond)}
}

// Text returns the time for an annotation, in UTC and in a layout of package time.
func (c *Clock) Text(layout string) string { return c.now.UTC().Format(layout) }

// EndOfSecond returns the latest moment that a time stored in whole seconds may stand for.
func EndOfSecond(stored time.Time) time.Time { return stored.Add(time.Second) }

// Sooner returns the earlier of two deadlines, of which either may be zero for none.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two moments.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
