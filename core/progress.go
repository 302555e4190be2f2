package core

import (
	"iter"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/status"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxRounds ends a pass in which something keeps undoing an experiment's status.
const maxRounds = 8

// progress is the writes that record what has happened since the last pass.
type progress struct {
	Changes          change.Set
	PostponableUntil time.Time
}

// recordProgress advances the experiments, and the release only once they have nothing
// new to record. So a step is never left while a measurement that fails it is unrecorded.
func recordProgress(scope *change.Scope, o *observed.State, p pass) progress {
	if p.rounds < maxRounds && len(o.Experiments) > 0 {
		if made := advanceExperiments(scope, o); len(made.Changes.Writes) > 0 {
			return made
		}
	}
	if p.releaseRecorded {
		return progress{}
	}
	return progress{Changes: advanceRelease(scope, o)}
}

func advanceExperiments(scope *change.Scope, o *observed.State) progress {
	b := scope.Builder()
	var deadlines []time.Time
	for e, role := range experimentsOf(o) {
		next, events := experiment.Advance(scope, o, e, role)
		if next == nil {
			continue
		}
		want := *e.StackExperiment
		want.Status = *next
		if !b.Add(change.StatusWrite(e.StackExperiment, &want, events...), change.Task{}).Blocked {
			deadlines = append(deadlines, experiment.RecordBy(&e.Status, next))
		}
	}
	if deadlines == nil {
		return progress{}
	}
	// The zero time, which stands for a record that cannot wait, is the earliest of all.
	return progress{Changes: b.Set, PostponableUntil: slices.MinFunc(deadlines, time.Time.Compare)}
}

func advanceRelease(scope *change.Scope, o *observed.State) change.Set {
	set := o.StackSet
	var next *v1.ReleaseStatus
	var events []change.Event
	var notifications []v1.Notification
	switch {
	case releasing(o):
		next, events, notifications = release.Advance(scope, o)
		if next == nil {
			return change.Set{}
		}
	case set.Status.Release == nil || keepsReleasedWeights(o):
		return change.Set{}
	case set.Spec.Release != nil:
		return change.Set{} // Only the routing is gone. What has failed must still be known when that is put back.
	default:
		// spec.release is gone, and nothing depends on its status any more, so that goes too.
	}
	want := *set
	want.Status.Release = next
	record := notify.Open(scope)
	for _, n := range notifications {
		record.Add(n)
	}
	want.Status.Notifications = record.Status()
	if headline, news := release.Headline(scope, o, next); news {
		want.Status.Conditions = status.Restate(set, &headline, *scope.Clock.Stored())
	}
	b := scope.Builder()
	b.Add(change.StatusWrite(set, &want, events...), change.Task{})
	return b.Set
}

// experimentsOf yields the experiments with their roles. It leaves out
// one that a release has made and has yet to record as its own.
func experimentsOf(o *observed.State) iter.Seq2[*model.Experiment, experiment.Role] {
	return func(yield func(*model.Experiment, experiment.Role) bool) {
		for i := range o.Experiments {
			e := &o.Experiments[i]
			role, known := experiment.Role{}, true
			if !o.Standalone() {
				role, known = release.RoleOf(o, e)
			}
			if known && !yield(e, role) {
				return
			}
		}
	}
}

// runExperiments plans the arms and the measurements of the experiments, and the removal of what they leave behind.
func runExperiments(
	scope *change.Scope, o *observed.State, sizes sizing.Sizes,
) (change.Set, []model.MeasurementRequest) {
	if len(o.Experiments) == 0 {
		return change.Set{}, nil
	}
	b := scope.Builder()
	var requests []model.MeasurementRequest
	for e, role := range experimentsOf(o) {
		requests = append(requests, experiment.Plan(b, o, e, role)...)
	}
	if !o.Standalone() {
		experiment.PlanPruning(b, func(e *model.Experiment) bool { return release.Refers(o.StackSet.Status.Release, e) })
	}
	experiment.PlanArmRemoval(b, o, sizes)
	return b.Set, requests
}
