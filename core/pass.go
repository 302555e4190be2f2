package core

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
)

// pass is what the earlier plans of one pass over a container have come to. The zero value is the start of a pass.
type pass struct {
	// rounds counts the preliminary plans so far.
	rounds int
	// failed holds the objects that they have failed to write.
	failed []model.Key
	// restored holds the objects that they have written to mend what a restore has left.
	restored []model.Key
	// adopted means that they have adopted some, and statusRestored that the StackSet's status needs no more of that.
	adopted, statusRestored bool
	// releaseRecorded means that one of them has stored the release's progress.
	releaseRecorded bool
	// madeStack means that one of them has made the template's Stack.
	madeStack bool
	// followedSwitch means that the pass has gone on after a switch.
	followedSwitch bool
	// failures and events are kept for the report.
	failures []change.Finding
	events   []change.Event
}

func (p *pass) scope(c *model.Container, now time.Time) *change.Scope {
	return &change.Scope{Container: c, Clock: model.NewClock(now), Failed: p.failed}
}

// Next returns the plan with which a pass goes on, given the outcomes
// of this one's writes. It returns nil if the pass is to end with its Report.
func (d *Decision) Next(outcomes []change.Outcome, now time.Time) *Decision {
	if d.Preliminary {
		return d.afterRecords(outcomes, now)
	}
	if d.leftAHole(outcomes) {
		return d.afterRefusal(outcomes, now)
	}
	return d.afterSwitch(outcomes, now)
}

// written returns a copy of the container as the decision's writes have left it, with what they have taught the memo.
func (d *Decision) written(outcomes []change.Outcome) *model.Container {
	c := new(*assemble.After(d.container, d.Writes, outcomes))
	c.Memo.ServerRewrites = change.ServerRewrites(c, d.Writes, outcomes)
	return c
}

// afterRecords plans from the container as the server stored the records.
func (d *Decision) afterRecords(outcomes []change.Outcome, now time.Time) *Decision {
	c := assemble.After(d.container, d.Writes, outcomes)
	p := d.pass
	p.rounds++
	p.failures = slices.Concat(p.failures, change.Failures(d.Writes, outcomes))
	p.events = slices.Concat(p.events, change.AppliedEvents(d.Writes, outcomes), notify.Pruned(d.Writes, outcomes))
	for i := range d.Writes {
		key := d.Writes[i].Key()
		// A webhook may have given the new Stack another owner, and creating it again would never end.
		givenAway := d.Writes[i].Verb == change.Create && c.Owned.Get(key.Kind, key.Name) == nil
		switch {
		case outcomes[i].Result != change.Applied || givenAway:
			p.failed = append(slices.Clip(p.failed), key)
		case key.Kind == model.KindStackSet && !d.restoring:
			p.releaseRecorded = true
		case d.Writes[i].Topic == change.TopicNewStack:
			p.madeStack = true
		}
	}
	if d.restoring {
		p.noteRestored(d, outcomes, c)
	} else {
		p.statusRestored = true
	}
	return plan(c, p, now)
}

// afterSwitch lets a release take its next step in the pass that has completed the last one's switch. That spares
// the statuses of a state which would last for one pass. It happens only once, as the view ages with every write.
func (d *Decision) afterSwitch(outcomes []change.Outcome, now time.Time) *Decision {
	switched := len(d.Switch) > 0 && len(d.pass.failed) == 0 && change.AllApplied(outcomes)
	if !switched || d.pass.followedSwitch || d.container.StackSet.Spec.Release == nil {
		return nil
	}
	// The report tells of a switch by what status.traffic said before it, which such a write may have changed.
	setsStatus := func(w change.Write) bool { return w.Topic == change.TopicStackSetStatus }
	if slices.ContainsFunc(d.Writes, setsStatus) {
		return nil
	}
	c := d.written(outcomes)
	p := d.pass
	p.followedSwitch, p.releaseRecorded = true, false
	p.events = slices.Concat(p.events, change.AppliedEvents(d.Writes, outcomes))
	if next := plan(c, p, now); next.Preliminary {
		return next
	}
	return nil
}
