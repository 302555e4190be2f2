package core

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/status"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// statusHold is how long the statuses wait for a new Stack. Its workload's counts
// change several times in that first second, and each change would cost two writes.
const statusHold = time.Second

// Account is what a pass has to tell.
type Account struct {
	// Writes holds the statuses that differ from the live ones.
	Writes []change.Write
	Events []change.Event
	// Container is the one that was planned, as the applied writes left it, with its memo brought up to date.
	Container *model.Container
	// Stacks sums up the lasting Stacks. It is nil if they were not planned.
	Stacks []StackSummary
	// Warnings holds the reasons of all the StackSet's warnings. Its condition has room for only one.
	Warnings []v1.Reason
	// RecheckAt is the moment at which time alone changes the report, or zero.
	RecheckAt time.Time
}

// Stored returns the StackSet as the server has last confirmed it, given the outcomes of the account's writes.
func (a *Account) Stored(outcomes []change.Outcome) *v1.StackSet {
	for i := range a.Writes {
		stored := outcomes[i].Object
		if unreadable, is := stored.(*model.Unreadable); is {
			stored = unreadable.Object
		}
		if set, is := stored.(*v1.StackSet); is {
			return set
		}
	}
	return a.Container.StackSet
}

// StackSummary is the state of one Stack, in numbers.
type StackSummary = status.Summary

// Report turns the last decision of a pass, and the outcomes of its writes, into statuses and events. It describes
// the container as the applied writes left it; a write with any other outcome counts as not made.
func Report(d *Decision, outcomes []change.Outcome, now time.Time) Account {
	c := d.written(outcomes)
	if d.pass.madeStack {
		c.Memo.StackMadeAt = now
	}
	events := slices.Concat(d.pass.events, change.AppliedEvents(d.Writes, outcomes))
	if d.container.StackSet.DeletionTimestamp != nil {
		for _, failure := range change.Failures(d.Writes, outcomes) {
			events = append(events, failure.AsEvent())
		}
		return Account{Container: c, Events: events}
	}

	in := status.Input{
		Findings:  slices.Concat(d.pass.failures, d.findings, change.Failures(d.Writes, outcomes)),
		Refused:   change.RefusedUpdates(d.Writes, outcomes),
		Planned:   d.stacks,
		Restoring: len(d.pass.restored) > 0,
	}
	if c.Watched {
		in.HoldUntil = c.Memo.StackMadeAt.Add(statusHold)
	}
	if c.Referent != nil && c.Referent.Workload == nil {
		in.Planned = nil // The workload has just been given back, and its pods can no longer be seen.
	}
	if in.Planned != nil {
		in.Now = d.stacks.Observed
		if slices.ContainsFunc(outcomes, func(o change.Outcome) bool { return o.Result == change.Applied }) {
			in.Now = in.Now.After(c)
		}
	}
	scope := d.pass.scope(c, now)
	told := status.Report(scope, in)
	warnings, standing := newWarnings(c.Memo.Warned, told.Changes.Findings)
	c.Memo.Warned = standing
	return Account{
		Writes:    told.Changes.Ordered(),
		Events:    slices.Concat(events, told.Events, warnings),
		Container: c,
		Stacks:    told.Stacks,
		Warnings:  warningsOf(c.StackSet, told.Changes.Findings),
		RecheckAt: scope.Clock.NextDeadline(),
	}
}

func warningsOf(set *v1.StackSet, findings []change.Finding) []v1.Reason {
	var reasons []v1.Reason
	for i := range findings {
		if finding := &findings[i]; finding.Severity == change.Warning && finding.Subject.GetUID() == set.UID {
			reasons = append(reasons, finding.Reason)
		}
	}
	return reasons
}

// newWarnings returns an event for each finding that is new, and the fingerprints of all that stand. The memo
// knows the standing ones even where an old CRD prunes conditions, and the conditions know them after a restart.
func newWarnings(warned []model.Fingerprint, findings []change.Finding) ([]change.Event, []model.Fingerprint) {
	var events []change.Event
	var standing []model.Fingerprint
	for i := range findings {
		finding := &findings[i]
		if finding.Event == "" {
			continue
		}
		fingerprint := finding.Fingerprint()
		if !slices.Contains(warned, fingerprint) && !slices.Contains(standing, fingerprint) && !inConditions(finding) {
			events = append(events, finding.AsEvent())
		}
		standing = append(standing, fingerprint)
	}
	return events, standing
}

// inConditions reports whether a finding stood in its subject's conditions before this pass.
// Only a whole message counts, as that about app-v1 may be the start of that about app-v10.
func inConditions(finding *change.Finding) bool {
	return slices.ContainsFunc(model.Conditions(finding.Subject), func(condition metav1.Condition) bool {
		return strings.Contains("; "+condition.Message+"; ", "; "+finding.Message+"; ")
	})
}
