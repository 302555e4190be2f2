// Package core decides. Plan turns a container into ordered writes, and Report turns their outcomes into statuses
// and events. Between the two, Decision.Next may give a further plan for the same pass.
//
// Nothing here or below has a client, a real clock, a logger or state of its own, and
// nothing changes its input. The same container and time always give the same plan.
package core

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/failover"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/referent"
	"github.com/stackshift-io/stackshift/core/restore"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/status"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Decision is a plan for one container.
type Decision struct {
	// Writes is in an order that respects their dependencies.
	Writes []change.Write
	// Switch holds those of the writes that move traffic.
	Switch []change.ID
	// Measurements is all those that are wanted. Their readings come back in a later container.
	Measurements []model.MeasurementRequest
	// PodQueries names the Stacks whose pods are to be looked at. The reports come back in the same way.
	PodQueries []model.PodQuery
	// RecheckAt is the first moment at which time alone changes the plan, or zero.
	RecheckAt time.Time
	// Preliminary means that the writes only record something, and that the
	// rest of the pass depends on what the server makes of them. Next plans that rest.
	Preliminary bool
	// PostponableUntil is set if the plan only records measurements that
	// pass and end nothing. Until then, leaving those readings out does no harm.
	PostponableUntil time.Time

	container *model.Container
	pass      pass
	findings  []change.Finding
	// stacks is nil if the Stacks were not planned.
	stacks *status.Planned
	// restoring means that the writes mend what a restore has left.
	restoring bool
}

// Plan decides what to write for one container.
func Plan(c *model.Container, now time.Time) *Decision { return plan(c, pass{}, now) }

// plan puts records before actions. A new Stack, and the progress of experiments and of
// a release, are each written by themselves, so that only what is stored is ever acted on.
func plan(c *model.Container, p pass, now time.Time) *Decision {
	scope := p.scope(c, now)
	d := &Decision{container: c, pass: p}
	if c.StackSet.DeletionTimestamp != nil {
		// Its Stacks are being collected or orphaned. Neither is a reason to move their traffic.
		return d.with(scope, referent.Abandon(scope))
	}
	if c.Unreadable != "" {
		return d.with(scope, unreadable(scope))
	}
	if refusal, admitted := referent.Admit(scope); !admitted {
		return d.with(scope, refusal)
	}
	if changes, waits := mendRestore(scope, p); waits || len(changes.Writes) > 0 {
		return d.asRestoring(scope, changes)
	}
	creation := createStack(scope)
	if len(creation.Writes) > 0 {
		if outdating := p.unlessFutile(restore.Outdate(scope)); len(outdating.Writes) > 0 {
			return d.asRestoring(scope, outdating)
		}
		return d.asPreliminary(scope, progress{Changes: creation})
	}
	if holding, held := referent.Hold(scope); !held {
		return d.with(scope, change.Combine(creation, holding))
	}

	o, invalid := observed.Read(c)
	o, d.PodQueries = o.Diagnosed(scope.Clock)
	if made := recordProgress(scope, o, p); len(made.Changes.Writes) > 0 {
		return d.asPreliminary(scope, made)
	}
	return d.planStacks(scope, o, change.Combine(creation, invalid, template.RecordOverlays(scope)))
}

// planStacks is the pipeline. Each stage takes the values of earlier ones and returns its own, so their order
// is that of the data. A stage's writes depend on those of another through the tasks that it is given.
func (d *Decision) planStacks(scope *change.Scope, o *observed.State, earlier change.Set) *Decision {
	want, desiring := desire(scope, o, d.pass.releaseRecorded)
	floors := sizing.PlanFloors(scope, o, want)
	admitted := failover.Cover(scope, o, want, gate.Admit(scope, o, want, floors))
	recorded := recordBeforeGrowth(scope, o, want, floors, admitted)
	routed := route(scope, o, want, admitted, recorded)
	if routed.Switch.Blocked {
		recorded.Floors = floors // No Stack gains after all, and each renewal's status write would cause the next.
	}
	sizes := sizing.PlanSizes(scope, o, want, floors, admitted.Weights)
	running := runStacks(scope, o, sizes, recorded, routed)
	revising := referent.Plan(scope, o, sizes, routed.Changes, running.Changes)
	retiring := retireRoutes(scope, o, routed, running)
	measuring, measurements := runExperiments(scope, o, sizes)
	writingBack := writeBack(scope, o, want)
	editing := template.PlanEdit(scope)
	removing := removeExcess(scope, o, want, sizes)

	all := change.Combine(
		earlier, desiring, floors.Changes, admitted.Changes, recorded.Changes, routed.Changes,
		sizes.Changes, running.Changes, revising, retiring, measuring, writingBack, editing, removing,
		template.ReportFrozen(scope, o), reportClashes(scope),
	)
	all = change.Combine(all, untrack(scope, all), restore.ReportStrays(scope), restore.PlanRecord(scope, o))
	d.Measurements = measurements
	d.Switch = all.Positions(routed.Switch)
	d.stacks = &status.Planned{
		Observed: o, Desired: want.Stacks, Admitted: admitted.Weights, Floors: recorded.Floors, Sizes: sizes.Stacks,
	}
	return d.with(scope, all)
}

func (d *Decision) with(scope *change.Scope, changes change.Set) *Decision {
	d.Writes = changes.Ordered()
	d.findings = changes.Findings
	d.RecheckAt = scope.Clock.NextDeadline()
	return d
}

func (d *Decision) asPreliminary(scope *change.Scope, made progress) *Decision {
	d.Preliminary = true
	d.PostponableUntil = made.PostponableUntil
	return d.with(scope, made.Changes)
}

func unreadable(scope *change.Scope) change.Set {
	b := scope.Builder()
	b.Stall(b.Container.StackSet, v1.ReasonUnreadable, change.EventFailedManageStackSet, "%s", b.Container.Unreadable)
	return b.Set
}

func createStack(scope *change.Scope) change.Set {
	if scope.Container.Standalone() {
		return change.Set{}
	}
	return template.PlanCreation(scope)
}

// PodSelector selects the pods that are to be listed into a container before it is planned. It is empty for none.
func PodSelector(c *model.Container) string {
	if c.Referent != nil && c.Referent.ListsPods {
		return labels.Set(c.PodLabels()).String()
	}
	return builtin.Routers().PodSelector(c)
}
