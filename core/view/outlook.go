package view

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// LossSummary is the losses of health in the attempt under way.
type LossSummary struct {
	// Count leaves out evictions. The attempt is aborted once it exceeds Limit.
	Count int32 `json:"count"`
	Limit int32 `json:"limit"`
	// Unhealthy holds the Stacks that have yet to recover, oldest loss first.
	Unhealthy []UnhealthyStack `json:"unhealthy,omitempty"`
}

// UnhealthyStack is a candidate or an arm that has lost its traffic with its health.
type UnhealthyStack struct {
	Stack string       `json:"stack"`
	Cause v1.LossCause `json:"cause,omitempty"`
	Since metav1.Time  `json:"since"`
	// Deadline is when the attempt is aborted unless the Stack has recovered.
	Deadline metav1.Time `json:"deadline"`
}

// RetreatSummary is traffic that has yet to leave failed or unhealthy Stacks.
type RetreatSummary struct {
	To string `json:"to"`
	// Remaining is in percent of all traffic.
	Remaining v1.Weight `json:"remaining"`
	Forced    bool      `json:"forced,omitempty"`
}

func lossesOf(status *v1.ReleaseStatus) *LossSummary {
	health := status.Health
	if status.Plan == nil || health == nil {
		return nil
	}
	// The losses at the steps have no bearing on the watch, which any failure ends.
	if len(health.Lost) == 0 && (health.Losses == 0 || release.StateOf(status) == release.Watching) {
		return nil
	}
	limit, recovery := release.HealthLimits(status)
	losses := &LossSummary{Count: health.Losses, Limit: limit}
	for _, loss := range health.Lost {
		losses.Unhealthy = append(losses.Unhealthy, UnhealthyStack{
			Stack: plain(loss.Stack), Cause: plain(loss.Cause),
			Since: loss.Since, Deadline: metav1.NewTime(loss.Since.Add(recovery)),
		})
	}
	return losses
}

func (a *App) retreat(status *v1.ReleaseStatus) *RetreatSummary {
	refuge := a.Index(release.Refuge(status, a.present()))
	if refuge < 0 {
		return nil
	}
	remaining := a.Desired()[refuge] - a.Actual()[refuge]
	if remaining <= 0 {
		return nil
	}
	return &RetreatSummary{To: plain(a.Stacks[refuge].Name), Remaining: remaining.AsPercent(), Forced: status.Forced}
}

// awaitsFirst reports whether the stable Stack is the first, and has never been ready.
func (a *App) awaitsFirst(status *v1.ReleaseStatus) bool {
	record := a.Record(status.Stable)
	return record != nil && record.NeverReady
}

// Dead returns the position of a Stack that has traffic and no ready unit to answer it, or -1.
// None counts as dead while the StackSet is scaled to zero.
func (a *App) Dead() int {
	if model.Parked(a.Set) {
		return -1
	}
	return slices.IndexFunc(a.Stacks, func(s Stack) bool {
		_, forwards := s.Annotations[v1.AnnotationForward]
		return s.Live() && !forwards && s.Status.ReadyReplicas == 0 && a.actualWeight(s.Stack) > 0
	})
}

// Note says in a few words what is most pressing that the phase does not tell. It is mostly empty.
func (r *ReleaseSummary) Note() string {
	var stacks []string
	if r.Retreat != nil {
		stacks = append(stacks, r.Retreat.To)
	}
	if unhealthy := r.unhealthy(); unhealthy != nil {
		stacks = append(stacks, unhealthy[0].Stack)
	}
	for _, stack := range append(stacks, r.Candidate, r.Stable) {
		if note := r.noteOn(stack); note != "" {
			return stack + " " + note
		}
	}
	return ""
}

// noteOn completes a sentence that starts with the name of a Stack, or is empty.
func (r *ReleaseSummary) noteOn(stack string) string {
	for _, lost := range r.unhealthy() {
		if lost.Stack == stack {
			return fmt.Sprintf("is unhealthy, and has until %s to recover (%s)", moment(lost.Deadline.Time), r.Losses)
		}
	}
	switch watch := r.Watch(); {
	case r.Retreat != nil && stack == r.Retreat.To:
		return fmt.Sprintf("has yet to take %s%% of the traffic back", traffic.FromPercent(r.Retreat.Remaining))
	case watch != nil && watch.Until != nil && stack == r.Candidate:
		return "is watched until " + moment(watch.Until.Time)
	case r.AwaitsFirst && stack == r.Stable:
		return "has never been ready, and is not routed"
	}
	return ""
}

func (r *ReleaseSummary) unhealthy() []UnhealthyStack {
	if r.Losses == nil {
		return nil
	}
	return r.Losses.Unhealthy
}

// Watch returns the step that is the watch, or nil.
func (r *ReleaseSummary) Watch() *StepSummary {
	if last := len(r.Steps) - 1; last >= 0 && r.Steps[last].Watch {
		return &r.Steps[last]
	}
	return nil
}

func (l *LossSummary) String() string {
	return fmt.Sprintf("losses of health: %d, with %d allowed", l.Count, l.Limit)
}

func moment(at time.Time) string { return at.UTC().Format(time.RFC3339) }
