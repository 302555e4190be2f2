// Package viewtest builds the applications that the tests of the view and of the command-line tools look at.
package viewtest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Fixture is the StackSet "app" at generation 2, with Stacks app-a, app-b and app-c of two ready pods each.
type Fixture struct {
	Set    *v1.StackSet
	Stacks []*v1.Stack
}

// New has no conditions, as under an old CRD.
func New(desired, actual view.Shares) *Fixture {
	f := &Fixture{Set: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app", UID: "set", Generation: 2}}}
	f.Set.Spec.Ingress = &v1.Ingress{}
	f.Set.Spec.StackTemplate.Spec.Version, f.Set.Status.ObservedStackVersion, f.Set.Status.Stacks = "c", "c", 3
	for i, name := range []string{"app-a", "app-b", "app-c"} {
		stack := &v1.Stack{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Generation: 1, OwnerReferences: []metav1.OwnerReference{model.Reference(f.Set)},
			},
		}
		stack.Status = v1.StackStatus{
			DesiredReplicas: 2, ReadyReplicas: 2, UpdatedReplicas: 2, LabelSelector: "stackset=app",
			DesiredTrafficWeight: desired[i], ActualTrafficWeight: actual[i],
		}
		if desired[i] == 0 && actual[i] == 0 {
			stack.Status.NoTrafficSince = &metav1.Time{}
		}
		f.Stacks = append(f.Stacks, stack)
		f.Ask(name, desired[i])
		f.Set.Status.Traffic = append(
			f.Set.Status.Traffic, v1.ActualTraffic{StackName: name, ServiceName: name, Weight: actual[i]},
		)
	}
	return f
}

// Ask adds an entry to spec.traffic.
func (f *Fixture) Ask(name string, weight v1.Weight) {
	f.Set.Spec.Traffic = append(f.Set.Spec.Traffic, v1.DesiredTraffic{StackName: name, Weight: weight})
}

// App returns the application after an edit, which may be nil.
func (f *Fixture) App(edit func(*Fixture)) *view.App {
	if edit != nil {
		edit(f)
	}
	return view.New(f.Set, f.Stacks)
}

// Observed returns the conditions that the controller writes for a state.
func Observed(generation int64, kind string, reason v1.Reason, message string) v1.Observation {
	holds := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: string(reason), Message: message}
	conditions := []metav1.Condition{holds}
	if kind != v1.ConditionReady {
		conditions = append(
			conditions,
			metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: holds.Reason, Message: message},
		)
	}
	return v1.Observation{ObservedGeneration: generation, Conditions: conditions}
}

// MidRelease has app-c waiting for approval at attempt 2, step 1, with 25%. app-b is stable, and has replaced app-a.
// spec.traffic is from before the releases.
func MidRelease(edits ...func(*Fixture)) *view.App {
	f := New(view.Shares{0, 75, 25}, view.Shares{0, 75, 25})
	f.Set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "app-b", Weight: 100}}
	f.Set.Spec.Release = &v1.Release{
		Steps: []v1.Step{{Weight: new(v1.Weight(25)), Approve: true}, {Weight: new(v1.Weight(50))}},
	}
	f.Set.Status.Observation = Observed(2, v1.ConditionPaused, v1.ReasonAwaitingApproval, "it waits")
	status := &v1.ReleaseStatus{
		Phase: v1.PhasePaused, Reason: v1.ReasonAwaitingApproval, Stable: "app-b", Candidate: "app-c", Target: "app-c",
		Attempt: 2, Step: 1, Plan: f.Set.Spec.Release, TrafficHash: release.TrafficHash(f.Set),
	}
	for i, outcome := range []v1.Outcome{v1.OutcomeReplaced, v1.OutcomeStable, v1.OutcomeProgressing} {
		stack := f.Stacks[i]
		stack.UID = types.UID(stack.Name)
		status.History = append(
			status.History,
			v1.ReleaseRecord{Stack: stack.Name, UID: stack.UID, ReleaseResult: v1.ReleaseResult{Outcome: outcome}},
		)
	}
	f.Set.Status.Release = status
	for _, edit := range edits {
		edit(f)
	}
	return f.App(nil)
}

// Carry sets the actual weights.
func (f *Fixture) Carry(actual view.Shares) {
	for i, weight := range actual {
		f.Set.Status.Traffic[i].Weight = weight
	}
}

// Promoted makes app-c stable.
func Promoted(f *Fixture) {
	status := f.Set.Status.Release
	status.Phase, status.Reason = v1.PhaseStable, ""
	status.Stable, status.Candidate = "app-c", ""
	status.Step, status.Plan = 0, nil
	status.History[1].Outcome, status.History[2].Outcome = v1.OutcomeReplaced, v1.OutcomeStable
	f.Set.Status.Observation = Observed(2, v1.ConditionReady, v1.ReasonReady, "")
	f.Carry(view.Shares{0, 0, 100})
}

// Failed ends the attempt of app-c with an outcome.
func Failed(outcome v1.Outcome, reason v1.Reason) func(*Fixture) {
	return func(f *Fixture) {
		status := f.Set.Status.Release
		status.Phase, status.Plan = v1.Phase(outcome), nil
		status.History[2].ReleaseResult = v1.ReleaseResult{Outcome: outcome, Reason: reason, Message: "the cause"}
		f.Set.Status.Observation = Observed(2, v1.ConditionStalled, reason, "it failed")
		f.Carry(view.Shares{0, 100, 0})
	}
}

// InPhase sets the release's phase.
func InPhase(phase v1.Phase, reason v1.Reason) func(*Fixture) {
	return func(f *Fixture) { f.Set.Status.Release.Phase, f.Set.Status.Release.Reason = phase, reason }
}

// Reports gives the StackSet a true condition.
func Reports(kind string, reason v1.Reason) func(*Fixture) {
	return func(f *Fixture) { f.Set.Status.Observation = Observed(2, kind, reason, "the finding") }
}

// Names puts a version into the spec, and makes it the target.
func Names(version string) func(*Fixture) {
	return func(f *Fixture) {
		f.Set.Spec.StackTemplate.Spec.Version, f.Set.Status.Release.Target = version, "app-"+version
	}
}

// Commanded puts a command on the candidate.
func Commanded(text string) func(*Fixture) {
	return func(f *Fixture) { f.Stacks[2].Annotations = map[string]string{v1.AnnotationCommand: text} }
}

// Answered records a command of the candidate as dealt with.
func Answered(text, refusal string) func(*Fixture) {
	return func(f *Fixture) {
		record := &f.Set.Status.Release.History[2]
		record.Command, record.CommandRefusal = text, refusal
	}
}

// Edited makes the status stale.
func Edited(f *Fixture) { f.Set.Generation++ }

// WithoutRelease removes spec.release.
func WithoutRelease(f *Fixture) { f.Set.Spec.Release = nil }

// Unseen removes status.release.
func Unseen(f *Fixture) { f.Set.Status.Release = nil }

// Analysing gives the step the run "now".
func Analysing(phase v1.Verdict, message string) func(*Fixture) {
	return func(f *Fixture) {
		status := f.Set.Status.Release
		status.Phase, status.Reason = v1.PhaseProgressing, v1.ReasonAnalysing
		status.StepRun = &v1.Run{Experiment: "now", UID: "now", Phase: phase, Message: message}
	}
}

// InBackground gives the release the background run "beside".
func InBackground(phase v1.Verdict) func(*Fixture) {
	return func(f *Fixture) { f.Set.Status.Release.BackgroundRun = &v1.Run{Experiment: "beside", Phase: phase} }
}

// OverriddenRun marks the step's run as approved over.
func OverriddenRun(f *Fixture) { f.Set.Status.Release.StepRun.Overridden = true }

// WithArm gives 5 of the stable Stack's 75 percent to an arm.
func WithArm(f *Fixture) {
	arm := f.Stacks[1].DeepCopy()
	arm.Name, arm.UID, arm.Annotations = "app-x", "app-x", map[string]string{v1.AnnotationArm: "baseline"}
	arm.OwnerReferences = []metav1.OwnerReference{
		model.Reference(&v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{Name: "now", UID: "now"}}),
	}
	arm.Status.DesiredTrafficWeight, f.Stacks[1].Status.DesiredTrafficWeight = 5, 70
	f.Stacks = append(f.Stacks, arm)
	f.Set.Status.Traffic = append(f.Set.Status.Traffic, v1.ActualTraffic{StackName: arm.Name, ServiceName: arm.Name})
	f.Carry(view.Shares{0, 70, 25, 5})
}

// Hashed makes app-c a second Stack of version b.
func Hashed(f *Fixture) {
	name, status := "app-b-"+model.Hash("template"), f.Set.Status.Release
	f.Set.Spec.StackTemplate.OnChange, f.Set.Spec.StackTemplate.Spec.Version = v1.OnChangeNewStack, "b"
	f.Stacks[2].Name, f.Set.Status.Traffic[2].ServiceName, status.History[2].Stack, status.Target = name, name, name, name
	f.Set.Status.ObservedStackVersion = name[len("app-"):]
	if status.Stable == "app-c" {
		status.Stable = name
	}
}
