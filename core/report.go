package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Account is what a pass has to tell.
type Account struct {
	// Writes holds the statuses that differ from the live ones.
	Writes []change.Write
	Events []change.Event
	// Container is the one that was planned, as the applied writes left it, with its memo brought up to date.
	Container *model.Container
	// Stacks sums up the lasting Stacks. It is nil if they were not looked at.
	Stacks []StackSummary
}

// StackSummary is the state of one Stack, in numbers.
type StackSummary struct {
	Name, Application string
	Desired, Actual   traffic.Weight
	Ready, Prescaling bool
	PrescaledReplicas int32
}

type reporter struct {
	change.Builder
	c      *model.Container
	set    *v1.StackSet
	d      *Decision
	table  *router.Table
	actual traffic.Weights
}

// Report turns a decision and the outcomes of its writes into statuses and events. It describes
// the container as the applied writes left it; a write with any other outcome counts as not made.
func Report(c *model.Container, d *Decision, outcomes []change.Outcome, now time.Time) Account {
	after := change.After(c, d.Writes, outcomes)
	untouched := after == c
	next := *after
	next.Memo.Residue, next.Memo.Alike = change.Remember(after, d.Writes, outcomes), d.alike
	account := Account{Container: &next, Events: slices.Concat(d.events, change.AppliedEvents(d.Writes, outcomes))}
	if c.StackSet.DeletionTimestamp != nil {
		return account
	}

	r := &reporter{Builder: change.Builder{Container: &next, Now: now}, c: &next, set: next.StackSet, d: d, table: d.table}
	r.Findings = slices.Concat(d.failures, d.findings, change.Failures(d.Writes, outcomes))
	var stacks []stackReport
	if d.stacks != nil {
		if !untouched {
			r.table = router.Read(&next)
		}
		r.actual = r.actualWeights()
		stacks, account.Stacks = r.reportStacks()
	}
	r.saveExperiments()
	var versionSaved change.Step
	if !c.Standalone() {
		versionSaved, account.Events = r.reportStackSet(c, stacks, account.Events)
	}
	for i := range stacks {
		r.saveStack(&stacks[i], versionSaved)
	}
	account.Writes = r.Writes
	account.Events, next.Memo.Warned = r.warnings(account.Events)
	return account
}

// reportStackSet returns the step that saves a new version, if there is one, and the events with those of a switch.
func (r *reporter) reportStackSet(before *model.Container, stacks []stackReport, events []change.Event) (change.Step, []change.Event) {
	status := r.set.Status
	var switched []change.Event
	if r.d.stacks != nil {
		status, switched = r.stackSetStatus(stacks), r.switchEvent(before)
	}
	status.Observation = r.observation(r.set, &r.set.Status.Observation, v1.ReasonReady)
	saved := r.saveStackSet(status, switched)
	if saved.Done() {
		events = append(events, switched...)
	}
	if status.ObservedStackVersion == r.set.Status.ObservedStackVersion {
		return change.Step{}, events
	}
	return saved, events
}

// actualWeights is what the routes say. The first Stack has its weight even before it has a route.
func (r *reporter) actualWeights() traffic.Weights {
	weights := r.table.Reportable()
	if routed := router.Routed(&r.set.Spec.Routing); !routed || weights.Sum() == 0 {
		clear(weights)
		for i := range r.d.goal {
			if at, exists := r.c.StackIndex(r.d.stacks[i].name); exists {
				weights[at] = r.d.goal[i]
			}
		}
	}
	return weights
}

func (r *reporter) switchEvent(before *model.Container) []change.Event {
	var moves []string
	for i, was := range router.Recorded(before) {
		name := before.Stacks[i].Name
		if at, exists := r.c.StackIndex(name); exists && r.actual[at] != was {
			decimals := max(1, int(traffic.Precision(0).Fitting(was, r.actual[at])))
			moves = append(moves, fmt.Sprintf("%s: %.*f%% to %.*f%%", name, decimals, was.AsPercent(), decimals, r.actual[at].AsPercent()))
		}
	}
	if moves == nil {
		return nil
	}
	return []change.Event{{Subject: r.set, Reason: change.EventTrafficSwitched, Message: change.Plain(strings.Join(moves, ", "))}}
}

// warnings adds an event for each finding that is new. The memo knows the standing ones even
// where an old CRD prunes conditions, and the conditions know them after a restart.
func (r *reporter) warnings(events []change.Event) ([]change.Event, []model.Fingerprint) {
	var standing []model.Fingerprint
	for i := range r.Findings {
		finding := &r.Findings[i]
		if finding.Event == "" {
			continue
		}
		fingerprint := finding.Fingerprint()
		if !slices.Contains(r.c.Memo.Warned, fingerprint) && !slices.Contains(standing, fingerprint) && !announced(finding) {
			events = append(events, finding.AsEvent())
		}
		standing = append(standing, fingerprint)
	}
	return events, standing
}
