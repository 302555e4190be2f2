// Package status turns what a pass has planned, found and achieved into the
// statuses of a StackSet, its Stacks and its experiments. It writes only those that differ.
package status

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// Planned is what a plan has decided about the Stacks. Each list has the order of Observed.
type Planned struct {
	Observed *observed.State
	Desired  []desired.Stack
	// Admitted is nil if no traffic could move.
	Admitted traffic.Weights
	Floors   sizing.Floors
	Sizes    []sizing.Sized
}

// Input is what a report is made from.
type Input struct {
	// Findings holds those of the plan, and those about its failed writes.
	Findings []change.Finding
	// Refused holds the updates that the API server has refused.
	Refused []change.RefusedUpdate
	// Planned is nil if the Stacks were not planned. Their statuses then stay as they are.
	Planned *Planned
	// Now is the container as the plan's writes have left it, if Planned is set.
	Now *observed.State
	// Restoring means that the pass has mended what a restore has left.
	Restoring bool
	// HoldUntil is how long the statuses may leave out that a new Stack is starting.
	HoldUntil time.Time
}

// Told is the outcome of a report.
type Told struct {
	// Changes has the status writes, and all findings.
	Changes change.Set
	// Events holds those that no status write carries.
	Events []change.Event
	Stacks []Summary
}

// Summary is the state of one Stack, in numbers.
type Summary struct {
	Name, Application string
	Desired, Actual   traffic.Weight
	Ready, Prescaling bool
	PrescaledReplicas int32
}

type reporter struct {
	change.Builder
	planned *Planned
	now     *observed.State
	refused []change.RefusedUpdate
	// actual has the order of now.
	actual    traffic.Weights
	restoring bool
}

// Report plans the statuses. The scope's container is the one that the plan's writes have left.
func Report(scope *change.Scope, in Input) Told {
	r := reporter{Builder: change.Builder{Scope: scope}, planned: in.Planned, now: in.Now, refused: in.Refused}
	r.Findings, r.restoring = in.Findings, in.Restoring
	var told Told
	var stacks []stackReport
	if r.planned != nil {
		r.actual = r.actualWeights()
		stacks, told.Stacks = r.reportStacks()
	}
	r.saveExperiments()
	held := r.awaitsNewStack(stacks) && !r.Clock.Passed(in.HoldUntil)
	var versionSaved change.Task
	if !r.Container.Standalone() {
		versionSaved, told.Events = r.saveStackSet(stacks, held)
	}
	for i := range stacks {
		if !held || !stacks[i].isNew() {
			r.saveStack(&stacks[i], versionSaved)
		}
	}
	told.Changes = r.Set
	return told
}

// awaitsNewStack reports whether a Stack without a status is starting, and there is nothing else to tell.
func (r *reporter) awaitsNewStack(stacks []stackReport) bool {
	starts := func(report stackReport) bool { return report.isNew() && !report.ready }
	isNews := func(finding change.Finding) bool {
		return finding.Severity != change.Reconciling || finding.Event != ""
	}
	return slices.ContainsFunc(stacks, starts) && !slices.ContainsFunc(r.Findings, isNews)
}

// actualWeights is what the routes say. The first Stack has its weight even before it has a route.
func (r *reporter) actualWeights() traffic.Weights {
	weights := r.now.Routes.Reportable()
	if r.now.Routed && weights.Sum() > 0 {
		return weights
	}
	clear(weights)
	for i, weight := range r.planned.Admitted {
		if at, exists := r.now.StackIndex(r.planned.Observed.Stacks[i].Name); exists {
			weights[at] = weight
		}
	}
	return weights
}

// pruned reports whether an object's CRD is known to drop the fields that Zalando's does not have.
// Such a field must not count as a difference, or the status would be written on every pass.
func (r *reporter) pruned(obj model.Object) bool { return change.Pruned(&r.Container.Memo, obj) }
