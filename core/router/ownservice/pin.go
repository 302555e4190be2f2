package ownservice

import (
	"cmp"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanWeights pins the Service, or gives its selector back. One that cannot be written holds up no other router.
func (r *routes) PlanWeights(b *change.Builder, goal router.Goal) change.Task {
	if r.service == nil {
		return change.Task{}
	}
	terms := loan.Terms{Timed: true, After: goal.After}
	if stack := r.aim(b, goal); stack != model.NoStack {
		terms.Settings = loan.Settings{loan.Pin: r.in.Stacks[stack].Version()}
	}
	return change.Task{Writes: loan.Borrow(b, r.service, terms).Writes}
}

// slowestWrite is far beyond the API server's own timeout for a request.
const slowestWrite = 5 * time.Minute

// pinnedBy returns the latest moment at which a Service can have got its pin.
func pinnedBy(record model.Loan) time.Time {
	switch {
	case record.Since == nil:
		return time.Time{}
	case record.Unseen:
		return record.Since.Add(slowestWrite)
	}
	return model.EndOfSecond(record.Since.Time)
}

// aim returns the Stack that the Service is to select alone, or model.NoStack.
func (r *routes) aim(b *change.Builder, goal router.Goal) int {
	referent := r.in.Referent
	borrowable := model.Borrower(r.service) != "" || loan.Applied(r.in.Options.Kinds, r.service, loan.Pin) == "" &&
		change.Includes(r.in.StackSet.Spec.StackTemplate.Spec.PodTemplate.Labels, r.service.Spec.Selector)
	switch {
	case !borrowable || !referent.Held || goal.Weights.Sum() == 0:
		// A workload that is not held replaces its pods, and a pinned Service would be left with none.
		return model.NoStack
	case r.alone:
		return r.drainingAim(goal.Weights)
	case referent.Settled && !history.InAttempt(r.in.StackSet.Status.Release):
		return model.NoStack
	case r.pinned == model.NoStack:
		return r.in.FindRevision(cmp.Or(referent.Successor, referent.Stable))
	}

	next, awaited := goal.Changeover.Next(r.pinned, goal.Weights)
	if awaited != model.NoStack {
		router.AwaitChangeover(b, r.service, awaited)
	}
	if !r.in.Stacks[next].IsRevision() {
		return r.pinned
	}
	return next
}

// drainingAim returns the Stack that has all the weight, if the other pods are only waiting to go.
func (r *routes) drainingAim(weights traffic.Weights) int {
	sole, status := slices.Index(weights, traffic.Total), r.in.StackSet.Status.Release
	if sole < 0 || r.in.Referent.Settled || !r.in.Stacks[sole].IsRevision() {
		return model.NoStack
	}
	for i := range r.in.Stacks {
		// A step that only sets replicas gives the candidate no weight, and its pods have their share all the same.
		record := history.Of(status, &r.in.Stacks[i])
		if i != sole && record != nil && record.Outcome == v1.OutcomeProgressing {
			return model.NoStack
		}
	}
	return sole
}
