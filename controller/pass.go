package controller

import (
	"context"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Writer makes the writes of a plan.
type Writer interface {
	Apply(ctx context.Context, writes []change.Write) []change.Outcome
}

// overtakable is a Writer that can leave writes out for a more urgent pass over the same container.
type overtakable interface {
	ApplyUnlessOvertaken(ctx context.Context, writes []change.Write) (outcomes []change.Outcome, overtaken bool)
}

// A pass has two deadlines, so that statuses can still tell of writes that have hung.
const (
	applyDeadline  = 40 * time.Second
	reportDeadline = 20 * time.Second
)

// Result is what one pass over a container came to.
type Result struct {
	// Container is the one that was planned, as the plan's writes left it, with its new memo.
	Container *model.Container
	Events    []change.Event
	// Stacks is nil if they were not planned.
	Stacks []core.StackSummary
	// Warnings holds the reasons of the StackSet's warnings.
	Warnings []v1.Reason
	// RecheckAt is the first moment at which time alone changes the plan, or zero.
	RecheckAt time.Time
	// Measurements is all those that the container wants now. Any other is of no more use.
	Measurements []model.MeasurementRequest
	// PodQueries is all the Stacks whose pods it wants looked at.
	PodQueries []model.PodQuery
	// Deliveries is all the notifications that are to be sent now, also after a failed pass. Any other is of no more use.
	Deliveries []model.Delivery
	// Dropped counts, by receiver, the notifications that the pass has dropped from a full record.
	Dropped map[string]int64
	// SwitchedAt is when the plan's writes had moved the traffic, or zero if they did not.
	SwitchedAt time.Time
	// Failed means that some write was not applied, other than for the pass being overtaken.
	Failed bool
	// Overtaken means that writes were left to the next pass, which is waiting already.
	Overtaken bool
	// Rests means that a further pass would have nothing to do until RecheckAt, unless something changes.
	Rests bool
	// Planning is the time that the pass took, less that of its writes.
	Planning time.Duration

	statusWrites   []change.Write
	statusOutcomes []change.Outcome
}

// withStatuses returns the container with the statuses that the pass has written, which means assembling it again.
func (r *Result) withStatuses() *model.Container {
	return assemble.After(r.Container, r.statusWrites, r.statusOutcomes)
}

// Pass plans one container, applies the plan, and reports.
// The daemon, its dry run and the simulation all go through here.
func Pass(ctx context.Context, c *model.Container, writer Writer, now func() time.Time) Result {
	// The pods that are listed for a pass are not watched, so only a tick shows what has become of them.
	result := Result{Rests: core.PodSelector(c) == ""}
	began := now()
	var writing time.Duration
	// A pass that records progress or moves traffic is itself what somebody waits for, and runs to its end.
	pressing := false
	apply := func(writes []change.Write, deadline time.Duration) []change.Outcome {
		if len(writes) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		sent := now()
		outcomes := result.apply(ctx, writer, writes, pressing)
		writing += now().Sub(sent)
		return outcomes
	}

	var decision *core.Decision
	var outcomes []change.Outcome
	for next := core.Plan(c, now()); next != nil; next = decision.Next(outcomes, now()) {
		decision = next
		pressing = pressing || decision.Preliminary || len(decision.Switch) > 0
		outcomes = apply(decision.Writes, deadlineOf(decision))
		if at, switched := switchedAt(decision, outcomes); switched {
			result.SwitchedAt = at
		}
	}
	result.Measurements, result.PodQueries = decision.Measurements, decision.PodQueries

	account := core.Report(decision, outcomes, now())
	outcomes = apply(account.Writes, reportDeadline)
	result.Container, result.Stacks, result.Warnings = account.Container, account.Stacks, account.Warnings
	result.Container.Memo.ServerRewrites = change.ServerRewrites(account.Container, account.Writes, outcomes)
	result.Events = slices.Concat(account.Events, change.AppliedEvents(account.Writes, outcomes))
	result.RecheckAt = model.Sooner(decision.RecheckAt, account.RecheckAt)
	result.statusWrites, result.statusOutcomes = account.Writes, outcomes
	result.noteNotifications(c, &account, outcomes)
	for _, failure := range change.Failures(account.Writes, outcomes) {
		result.Events = append(result.Events, failure.AsEvent())
	}
	result.Planning = now().Sub(began) - writing
	return result
}

// noteNotifications reads what is to be delivered from the StackSet as the whole pass over a container has left it.
func (r *Result) noteNotifications(c *model.Container, account *core.Account, outcomes []change.Outcome) {
	stored := account.Stored(outcomes)
	r.Deliveries, r.Dropped = notify.Deliveries(stored, c.Receivers), notify.Dropped(c.StackSet, stored)
	r.Events = append(r.Events, notify.Pruned(account.Writes, outcomes)...)
}

// apply makes some writes of the pass, and notes whether it has failed or been overtaken.
func (r *Result) apply(ctx context.Context, writer Writer, writes []change.Write, pressing bool) []change.Outcome {
	r.Rests = false
	var outcomes []change.Outcome
	overtaken := false
	if yielding, can := writer.(overtakable); can && !pressing {
		outcomes, overtaken = yielding.ApplyUnlessOvertaken(ctx, writes)
	} else {
		outcomes = writer.Apply(ctx, writes)
	}
	r.Overtaken = r.Overtaken || overtaken
	for i := range outcomes {
		r.Failed = r.Failed || outcomes[i].Failed() || !overtaken && outcomes[i].Result != change.Applied
	}
	return outcomes
}

// deadlineOf gives a preliminary decision the shorter deadline, as it only has records to write.
func deadlineOf(decision *core.Decision) time.Duration {
	if decision.Preliminary {
		return reportDeadline
	}
	return applyDeadline
}

// switchedAt returns when the last write of a decision's switch ended, if it has one and all of it was applied.
func switchedAt(decision *core.Decision, outcomes []change.Outcome) (time.Time, bool) {
	failed := func(id change.ID) bool { return outcomes[id].Result != change.Applied }
	if len(decision.Switch) == 0 || slices.ContainsFunc(decision.Switch, failed) {
		return time.Time{}, false
	}
	return outcomes[slices.Max(decision.Switch)].At, true
}
