package controller

import (
	"context"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Writer makes the writes of a plan.
type Writer interface {
	Apply(ctx context.Context, writes []change.Write) []change.Outcome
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
	// Stacks is nil if they were not looked at.
	Stacks []core.StackSummary
	// RecheckAt is the first moment at which time alone changes the plan, or zero.
	RecheckAt time.Time
	// Probes is all the measurements that the container wants now. Any other is of no more use.
	Probes []model.Probe
	// SwitchedAt is when the plan's writes had moved the traffic, or zero if they did not.
	SwitchedAt time.Time
	// Failed means that some write was not applied.
	Failed bool
}

// Pass plans one container, applies the plan, and reports. The daemon, its dry run and the simulation all go through here.
func Pass(ctx context.Context, c *model.Container, writer Writer, now func() time.Time) Result {
	var result Result
	apply := func(writes []change.Write, deadline time.Duration) []change.Outcome {
		if len(writes) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		outcomes := writer.Apply(ctx, writes)
		result.Failed = result.Failed || !change.AllApplied(outcomes)
		return outcomes
	}

	carryOut := func(decision *core.Decision) (*core.Decision, []change.Outcome) {
		for decision.Preliminary {
			outcomes := apply(decision.Writes, reportDeadline)
			c, decision = core.Resume(c, decision, outcomes, now())
		}
		outcomes := apply(decision.Writes, applyDeadline)
		if len(decision.Switch) > 0 && !slices.ContainsFunc(decision.Switch, func(id change.ID) bool { return outcomes[id].Result != change.Applied }) {
			result.SwitchedAt = outcomes[slices.Max(decision.Switch)].At
		}
		return decision, outcomes
	}

	decision, outcomes := carryOut(core.Plan(c, now()))
	// Only once, as the view grows older with every write.
	if next, onward := core.Onward(c, decision, outcomes, now()); onward != nil {
		c = next
		decision, outcomes = carryOut(onward)
	}

	account := core.Report(c, decision, outcomes, now())
	outcomes = apply(account.Writes, reportDeadline)
	result.Container, result.Stacks, result.RecheckAt = account.Container, account.Stacks, decision.RecheckAt
	result.Probes = decision.Probes
	result.Container.Memo.Residue = change.Remember(account.Container, account.Writes, outcomes)
	result.Events = slices.Concat(account.Events, change.AppliedEvents(account.Writes, outcomes))
	for _, failure := range change.Failures(account.Writes, outcomes) {
		result.Events = append(result.Events, failure.AsEvent())
	}
	return result
}
