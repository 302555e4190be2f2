package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stackshift-io/stackshift/core/release"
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
	// Steps is those of the attempt under way. The last is the promotion or the rollback.
	Steps      []StepSummary `json:"steps,omitempty"`
	WaitingFor string        `json:"waitingFor,omitempty"`
	// Runs is those of the attempt under way, or of the one that was just aborted.
	Runs []RunSummary `json:"runs,omitempty"`
}

// StepSummary is one step, and whether the release has come to it.
type StepSummary struct {
	Description string    `json:"description"`
	State       StepState `json:"state"`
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
	return &ReleaseSummary{
		Phase:      plain(status.Phase),
		Reason:     plain(status.Reason),
		Stable:     plain(status.Stable),
		Candidate:  plain(status.Candidate),
		Target:     plain(status.Target),
		Attempt:    status.Attempt,
		Step:       status.Step,
		Steps:      stepsOf(status),
		WaitingFor: plain(a.waitingFor(status, stacks)),
		Runs:       a.runs(status),
	}
}

func stepsOf(status *v1.ReleaseStatus) []StepSummary {
	if status.Plan == nil {
		return nil
	}
	steps := make([]StepSummary, len(status.Plan.Steps)+1)
	for i := range steps {
		switch {
		case i < len(status.Plan.Steps):
			steps[i].Description = plain(describeStep(&status.Plan.Steps[i]))
		case status.Rollback:
			steps[i].Description = "rollback"
		default:
			steps[i].Description = "promotion"
		}
		number := int32(i) + 1
		switch {
		case number > status.Step:
			steps[i].State = StepAhead
		case number < status.Step || status.Phase == v1.PhaseSettling:
			steps[i].State = StepPassed
		case status.Phase == v1.PhaseAborting:
			steps[i].State = StepAborted
		default:
			steps[i].State = StepCurrent
		}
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

// waitingFor completes "waiting for". It is empty if the release is at rest.
func (a *App) waitingFor(status *v1.ReleaseStatus, stacks []StackSummary) string {
	switch status.Phase {
	case v1.PhaseStable:
		return ""
	case v1.PhasePending:
		return "the release of " + status.Target + " to start"
	case v1.PhaseAborted, v1.PhaseRolledBack:
		return "a retry of " + status.Target + ", or another version"
	case v1.PhaseAborting:
		return "the traffic to return to " + status.Stable
	case v1.PhaseSettling:
		var unit Unit
		if stable := a.Index(status.Stable); stable >= 0 {
			unit = a.unitOf(a.Stacks[stable])
		}
		return fmt.Sprintf("all %s of %s to be updated and ready", unit, status.Stable)
	case v1.PhasePaused:
		return pausedFor(status)
	default:
		return a.stepWaitsFor(status, stacks)
	}
}

func pausedFor(status *v1.ReleaseStatus) string {
	if run := UndecidedRun(status); run != nil {
		return fmt.Sprintf("resume, approve or abort, as %s is %s", run.Experiment, run.Phase)
	}
	switch status.Reason {
	case v1.ReasonAwaitingApproval:
		return fmt.Sprintf("approval of attempt %d, step %d", status.Attempt, status.Step)
	case v1.ReasonOverridden:
		return "resume, as spec.traffic overrides the release"
	case v1.ReasonPlanChanged:
		return "resume with the old plan or retry with the new, as spec.release was edited"
	default:
		return "resume or abort, as the release is paused"
	}
}

func (a *App) stepWaitsFor(status *v1.ReleaseStatus, stacks []StackSummary) string {
	if status.Reason == v1.ReasonAnalysing {
		return awaitedRun(status)
	}
	if end, waits := release.EndOfWait(status); waits {
		return "the step's wait to end at " + end.UTC().Format(time.RFC3339)
	}
	if i := a.Index(status.Candidate); i >= 0 && stacks[i].State != Ready && stacks[i].Message != "" {
		return status.Candidate + " to be ready: " + stacks[i].Message
	}
	return status.Candidate + " to get the step's size and routes"
}
