package core

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// leftAHole reports whether the server has rejected the creation of a route that a Stack's requests need. It is false
// if a write got no answer, or if a creation may yet succeed: a later pass then knows more.
func (d *Decision) leftAHole(outcomes []change.Outcome) bool {
	var rejected []model.Key
	for i := range outcomes {
		failedCreation := outcomes[i].Failed() && d.Writes[i].Verb == change.Create
		switch {
		case outcomes[i].Result == change.Unknown, failedCreation && outcomes[i].Cause != change.Rejected:
			return false
		case failedCreation:
			rejected = append(rejected, d.Writes[i].Key())
		}
	}
	if rejected == nil || d.stacks == nil {
		return false
	}
	for i := range d.stacks.Observed.Stacks {
		if d.stacks.Observed.Routes.Stranded(i, rejected) {
			return true
		}
	}
	return false
}

// afterRefusal plans again, so that the other Stacks cover for a route in the very pass that has failed to make it.
// The refusal therefore needs no record, and is never acted on once it has ceased to hold.
// What has failed is not tried again in the pass, which therefore ends.
func (d *Decision) afterRefusal(outcomes []change.Outcome, now time.Time) *Decision {
	c := d.written(outcomes)
	p := d.pass
	p.failures = slices.Concat(p.failures, change.Failures(d.Writes, outcomes))
	p.events = slices.Concat(p.events, change.AppliedEvents(d.Writes, outcomes))
	for i := range outcomes {
		if outcomes[i].Failed() {
			p.failed = append(slices.Clip(p.failed), d.Writes[i].Key())
		}
	}
	return plan(c, p, now)
}
