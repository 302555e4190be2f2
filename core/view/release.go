package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ReleaseSummary is all that is shown of a release.
type ReleaseSummary struct {
	Phase     v1.Phase  `json:"phase"`
	Reason    v1.Reason `json:"reason,omitempty"`
	Stable    string    `json:"stable,omitempty"`
	Candidate string    `json:"candidate,omitempty"`
	Target    string    `json:"target,omitempty"`
	Attempt   int32     `json:"attempt"`
	Step      int32     `json:"step"`
	// Steps is those of the attempt under way. The last are the promotion and any watch, or the rollback.
	Steps      []StepSummary `json:"steps,omitempty"`
	WaitingFor string        `json:"waitingFor,omitempty"`
	// Runs is those of the attempt under way, or of the one that was just aborted.
	Runs []RunSummary `json:"runs,omitempty"`
	// Losses is nil unless the attempt under way has had any.
	Losses  *LossSummary    `json:"losses,omitempty"`
	Retreat *RetreatSummary `json:"retreat,omitempty"`
	// AwaitsFirst means that the stable Stack is the first, and has never been ready.
	AwaitsFirst bool `json:"awaitsFirst,omitempty"`
	// Sticky is nil unless the attempt under way may pin browsers.
	Sticky *StickySummary `json:"sticky,omitempty"`
}

// StepSummary is one step, and whether the release has come to it.
type StepSummary struct {
	Description string    `json:"description"`
	State       StepState `json:"state"`
	Watch       bool      `json:"watch,omitempty"`
	// Until is the end of the current step's wait, or of the watch, once that has begun.
	Until *metav1.Time `json:"until,omitempty"`
}

// StepState says where a step is, seen from the release.
type StepState string

// The states of a step. One that a promotion skipped is passed too.
const (
	StepPassed  StepState = "Passed"
	StepCurrent StepState = "Current"
	StepAborted StepState = "Aborted"
	StepAhead   StepState = "Ahead"
)

// Release returns the status of spec.release. It is nil without either.
func (a *App) Release() *v1.ReleaseStatus {
	if a.Set.Spec.Release == nil {
		return nil
	}
	return a.Set.Status.Release
}

func (a *App) releaseSummary(stacks []StackSummary) *ReleaseSummary {
	status := a.Release()
	if status == nil {
		return nil
	}
	summary := &ReleaseSummary{
		Phase:       plain(status.Phase),
		Reason:      plain(status.Reason),
		Stable:      plain(status.Stable),
		Candidate:   plain(status.Candidate),
		Target:      plain(status.Target),
		Attempt:     status.Attempt,
		Step:        status.Step,
		Steps:       stepsOf(status),
		Runs:        a.runs(status),
		Losses:      lossesOf(status),
		Retreat:     a.retreat(status),
		AwaitsFirst: a.awaitsFirst(status),
		Sticky:      stickyOf(a.Set.Name, status),
	}
	summary.WaitingFor = plain(cmp.Or(summary.troubleWaitsFor(), a.waitingFor(status, stacks)))
	if status.Reason == v1.ReasonScaledToZero {
		summary.WaitingFor = "spec.replicas to be above 0, as no step passes without pods"
	}
	return summary
}

func stepsOf(status *v1.ReleaseStatus) []StepSummary {
	if status.Plan == nil {
		return nil
	}
	steps := describePlan(status.Plan, status.Rollback)
	for i := range steps {
		number := int32(i) + 1
		switch {
		case number < status.Step || status.Phase == v1.PhaseSettling:
			steps[i].State = StepPassed
		case number > status.Step:
			steps[i].State = StepAhead
		case status.Phase == v1.PhaseAborting:
			steps[i].State = StepAborted
		default:
			steps[i].State = StepCurrent
			if end, waits := release.EndOfWait(status); waits {
				steps[i].Until = &metav1.Time{Time: end}
			}
		}
	}
	return steps
}

func describePlan(plan *v1.Release, rollback bool) []StepSummary {
	var steps []StepSummary
	for i := range plan.Steps {
		steps = append(steps, StepSummary{Description: plain(describeStep(&plan.Steps[i]))})
	}
	if rollback {
		return append(steps, StepSummary{Description: "rollback"})
	}
	steps = append(steps, StepSummary{Description: "promotion"})
	if watch := plan.Watch; watch != nil {
		parts := []string{"watch " + duration.HumanDuration(watch.Duration.Duration)}
		for _, ref := range watch.Analysis {
			parts = append(parts, "analysis "+ref.Template)
		}
		steps = append(steps, StepSummary{Description: plain(strings.Join(parts, ", ")), Watch: true})
	}
	return steps
}

// describeStep lists what a step sets, in the order in which it is reached.
func describeStep(step *v1.Step) string {
	var parts []string
	if step.Replicas != nil {
		parts = append(parts, "replicas "+step.Replicas.String())
	}
	if step.Weight != nil {
		parts = append(parts, fmt.Sprintf("weight %v%%", *step.Weight))
	}
	if len(step.Match) > 0 {
		parts = append(parts, "matching requests")
	}
	if step.Mirror > 0 {
		parts = append(parts, fmt.Sprintf("mirror %v%%", step.Mirror))
	}
	if step.Experiment != nil {
		parts = append(parts, "experiment")
	}
	for _, ref := range step.Analysis {
		parts = append(parts, "analysis "+ref.Template)
	}
	if step.Wait != nil {
		parts = append(parts, "wait "+duration.HumanDuration(step.Wait.Duration))
	}
	if step.Approve {
		parts = append(parts, "approval")
	}
	return cmp.Or(strings.Join(parts, ", "), "be ready")
}

// troubleWaitsFor completes "waiting for" where that does not depend on the phase, and is empty elsewhere.
func (r *ReleaseSummary) troubleWaitsFor() string {
	var awaited []string
	if r.Retreat != nil {
		remaining := traffic.FromPercent(r.Retreat.Remaining)
		awaited = append(awaited, fmt.Sprintf("%s%% of the traffic to return to %s", remaining, r.Retreat.To))
	}
	for _, lost := range r.unhealthy() {
		awaited = append(awaited, fmt.Sprintf("%s to recover by %s", lost.Stack, moment(lost.Deadline.Time)))
	}
	if r.AwaitsFirst && r.Phase == v1.PhaseStable {
		awaited = append(awaited, r.Stable+" to be ready, as nothing is routed until then")
	}
	return strings.Join(awaited, ", and for ")
}

// waitingFor completes "waiting for". It is empty if the release is at rest.
func (a *App) waitingFor(status *v1.ReleaseStatus, stacks []StackSummary) string {
	switch status.Phase {
	case v1.PhaseStable:
		return ""
	case v1.PhasePending:
		return "the release of " + status.Target + " to start"
	case v1.PhaseAborted, v1.PhaseRolledBack:
		return a.failureWaitsFor(status)
	case v1.PhaseAborting:
		return "the traffic to return to " + status.Stable
	case v1.PhaseSettling:
		var unit Unit
		if stable := a.Index(status.Stable); stable >= 0 {
			unit = a.unitOf(a.Stacks[stable])
		}
		return fmt.Sprintf("all %s of %s to be updated and ready", unit, status.Stable)
	case v1.PhasePaused:
		return a.pausedFor(status)
	default:
		return a.stepWaitsFor(status, stacks)
	}
}

func (a *App) failureWaitsFor(status *v1.ReleaseStatus) string {
	switch record := a.Record(status.Target); {
	case release.Validate(a.Set.Spec.Release) != nil:
		return "a valid spec.release"
	case record != nil && a.IndexOfUID(record.UID) < 0:
		return "another version"
	}
	return "a retry of " + status.Target + ", or another version"
}

func (a *App) pausedFor(status *v1.ReleaseStatus) string {
	if !slices.ContainsFunc(a.Stacks, Stack.Live) {
		return "another version"
	}
	if run := UndecidedRun(status); run != nil {
		return fmt.Sprintf("resume, approve or abort, as %s is %s", run.Experiment, run.Phase)
	}
	switch status.Reason {
	case v1.ReasonAwaitingApproval:
		return fmt.Sprintf("approval of attempt %d, step %d", status.Attempt, status.Step)
	case v1.ReasonOverridden:
		return "resume, as spec.traffic overrides the release"
	case v1.ReasonRestored:
		return "resume or abort, as the release was restored from a backup"
	case v1.ReasonPlanChanged:
		if release.Validate(a.Set.Spec.Release) != nil {
			return "resume with the old plan, as the edit of spec.release is invalid"
		}
		return "resume with the old plan or retry with the new, as spec.release was edited"
	default:
		return "resume or abort, as the release is paused"
	}
}

func (a *App) stepWaitsFor(status *v1.ReleaseStatus, stacks []StackSummary) string {
	if status.Reason == v1.ReasonAnalysing {
		return awaitedRun(status)
	}
	switch end, waits := release.EndOfWait(status); {
	case waits && status.Phase == v1.PhaseWatching:
		return "the watch to end at " + moment(end)
	case waits:
		return "the step's wait to end at " + moment(end)
	case a.awaitsFirst(status):
		return status.Candidate + " or " + status.Stable + " to be ready, as neither has been yet"
	}
	if i := a.Index(status.Candidate); i >= 0 && stacks[i].State != Ready && stacks[i].Message != "" {
		return status.Candidate + " to be ready: " + stacks[i].Message
	}
	return status.Candidate + " to get the step's size and routes"
}
