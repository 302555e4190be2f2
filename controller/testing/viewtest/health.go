package viewtest

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Want sets the desired weights that the Stacks report.
func (f *Fixture) Want(desired view.Shares) {
	for i, weight := range desired {
		f.Stacks[i].Status.DesiredTrafficWeight = weight
	}
}

// Watching has app-c in a watch of an hour, which began a minute into 1970.
func Watching(f *Fixture) {
	status := f.Set.Status.Release
	status.Plan.Watch = &v1.Watch{
		Duration: metav1.Duration{Duration: time.Hour}, Analysis: []v1.AnalysisRef{{Template: "errors"}},
	}
	status.Phase, status.Reason = v1.PhaseWatching, v1.ReasonWatching
	status.Step, status.StepRoutedAt = 4, new(metav1.Unix(60, 0))
	Reports(v1.ConditionReconciling, v1.ReasonWatching)(f)
	f.Want(view.Shares{0, 0, 100})
	f.Carry(view.Shares{0, 0, 100})
}

// Unhealthy has app-c lose its health and its traffic for the first time, a minute into 1970.
func Unhealthy(f *Fixture) {
	status := f.Set.Status.Release
	status.Phase, status.Reason = v1.PhaseProgressing, v1.ReasonUnhealthy
	status.Health = &v1.HealthStatus{
		Losses: 1, Lost: []v1.Loss{{Stack: "app-c", Since: metav1.Unix(60, 0), Cause: v1.LossByFailure}},
	}
	Reports(v1.ConditionReconciling, v1.ReasonUnhealthy)(f)
	f.Stacks[2].Status.ReadyReplicas = 0
	f.Want(view.Shares{0, 100, 0})
	f.Carry(view.Shares{0, 100, 0})
}

// StuckAbort aborts app-c, which keeps some percent as app-b is short of pods.
func StuckAbort(kept v1.Weight) func(*Fixture) {
	return func(f *Fixture) {
		InPhase(v1.PhaseAborting, v1.ReasonAbortedByCommand)(f)
		f.Set.Status.Release.History[2].Outcome = v1.OutcomeAborted
		Reports(v1.ConditionReconciling, v1.ReasonAbortedByCommand)(f)
		Warns(v1.ReasonCapacityShort)(f)
		f.Stacks[1].Status.ReadyReplicas = 1
		f.Want(view.Shares{0, 100, 0})
		f.Carry(view.Shares{0, 100 - kept, kept})
	}
}

// AwaitsFirst leaves app-c as the only Stack, which has never been ready and has no route.
func AwaitsFirst(f *Fixture) {
	Promoted(f)
	status := f.Set.Status.Release
	status.History[2].Reason, status.History[2].NeverReady = v1.ReasonServing, true
	f.Stacks[2].Status.ReadyReplicas = 0
	f.Want(view.Shares{0, 0, 100})
	f.Stacks, status.History, f.Set.Status.Traffic = f.Stacks[2:], status.History[2:], nil
	Reports(v1.ConditionReconciling, v1.ReasonTrafficWaiting)(f)
}

// Warns adds a warning to the StackSet's conditions.
func Warns(reason v1.Reason) func(*Fixture) {
	return func(f *Fixture) {
		f.Set.Status.Conditions = append(f.Set.Status.Conditions, metav1.Condition{
			Type: v1.ConditionWarning, Status: metav1.ConditionTrue, Reason: string(reason), Message: "the warning",
		})
	}
}
