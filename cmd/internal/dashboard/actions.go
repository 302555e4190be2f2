package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// setWeights is the one action that is no command of a release.
const setWeights release.Verb = "weights"

const readOnlyText = "The dashboard was started with --read-only."

// permission is what the user may do.
type permission struct {
	ReadOnly bool
	cluster.Rights
}

// seen is the state on the screen, which goes back with each action so that a stale one does nothing.
type seen struct {
	UID           types.UID
	Attempt, Step int32
	// Situation identifies what can change the meaning of an action within a
	// step: spec.traffic, the version in the spec, and an analysis that has ended undecided.
	Situation string
}

func seenOf(a *view.App) seen {
	s, situation := seen{UID: a.Set.UID}, []string{release.TrafficHash(a.Set)}
	if status := a.Release(); status != nil {
		s.Attempt, s.Step, situation = status.Attempt, status.Step, append(situation, status.Target)
		if run := view.UndecidedRun(status); run != nil {
			situation = append(situation, run.Experiment)
		}
	}
	s.Situation = model.Hash(situation)
	return s
}

// actions is the row of buttons. It has the same ones in every state, so that none moves under the pointer.
type actions struct {
	Buttons []button
	// Denied says why the user may not use some or all of them.
	Denied string
}

type button struct {
	Verb  release.Verb
	Label string
	// Disabled says why the action cannot be taken, if so.
	Disabled string
	// Question is asked first, unless it is empty, and Effect says what a yes does.
	Question, Effect string
	Style            string

	// App names the application, and Path is its part of a URL.
	App, Path string
	Seen      seen
	// Choices is the Stacks of a rollback or of the weights, and Unit the weights' precision.
	Choices []choice
	Unit    traffic.Weight
}

// Forceable reports whether the action can move traffic to pods that are not ready.
func (b button) Forceable() bool { return b.Verb == release.Abort || b.Verb == release.Rollback }

type choice struct {
	Stack, Version string
	Weight         v1.Weight
}

func actionsOf(a *view.App, allowed permission) actions {
	var all actions
	for _, b := range append(commandButtons(a), weightsButton(a)) {
		b.App, b.Path, b.Seen = a.Set.Namespace+"/"+a.Set.Name, appPath(a.Set.Namespace, a.Set.Name), seenOf(a)
		denied := allowed.denies(b.Verb)
		all.Denied, b.Disabled = cmp.Or(all.Denied, denied), cmp.Or(denied, b.Disabled)
		if err := steer.CheckSwitchable(a); err != nil {
			b.Disabled = err.Error()
		}
		all.Buttons = append(all.Buttons, b)
	}
	return all
}

func (p permission) denies(verb release.Verb) string {
	switch {
	case p.ReadOnly:
		return readOnlyText
	case verb == setWeights && !p.SetWeights:
		return "You may not set weights, as that takes the right to patch StackSets."
	case verb != setWeights && !p.Steer:
		return "You may not steer the release, as that takes the right to patch Stacks."
	}
	return ""
}

func commandButtons(a *view.App) []button {
	status := a.Release()
	if status == nil {
		return nil
	}
	stable, candidate, target := a.Version(status.Stable), a.Version(status.Candidate), a.Version(status.Target)
	buttons := []button{
		approveButton(status),
		{
			Verb: release.Promote, Label: "Promote", Question: "Promote " + cmp.Or(candidate, stable) + "?",
			Effect: "It skips the remaining steps with their analyses, and gets all traffic once it is ready.",
		},
		{Verb: release.Pause, Label: "Pause"},
		{Verb: release.Resume, Label: "Resume"},
		{
			Verb: release.Abort, Label: "Abort", Style: "danger", Question: "Abort, and return to " + stable + "?",
			Effect: "It gets all traffic back. The version that loses it stays failed until it is retried.",
		},
		{
			Verb: release.Retry, Label: "Retry", Question: "Release " + target + " again?",
			Effect: "A new attempt starts from the first step, and gives it traffic as the steps say.",
		},
		{
			Verb: release.Rollback, Label: "Roll back", Style: "danger", Question: "Roll " + a.Set.Name + " back?",
			Effect:  "The earlier version gets all traffic, with no steps. The manifest goes on naming " + target + ".",
			Choices: waysBack(a),
		},
	}
	for i := range buttons {
		if !a.Offers(buttons[i].Verb) {
			buttons[i].Disabled = fmt.Sprintf("This does not apply now. The release is %s.", status.Phase)
		}
	}
	return buttons
}

// approveButton asks first if the approval is to override an analysis, or comes before the release waits for it.
func approveButton(status *v1.ReleaseStatus) button {
	b := button{Verb: release.Approve, Label: "Approve", Style: "primary"}
	if run := view.UndecidedRun(status); run != nil {
		b.Question = "Go on without a verdict?"
		b.Effect = fmt.Sprintf("The analysis %s is %s. The release goes on as if it had passed.", run.Experiment, run.Phase)
	} else if status.Phase != v1.PhasePaused && release.StateOf(status) == release.Stepping {
		b.Question, b.Style = "Approve this step in advance?", ""
		b.Effect = "The release then goes on by itself, once the step is routed, judged and waited for."
	}
	return b
}

// waysBack returns the Stacks that a rollback can be for, the usual one first.
func waysBack(a *view.App) []choice {
	var choices []choice
	for i, s := range a.Stacks {
		record, c := a.Record(s.Name), choice{Stack: s.Name, Version: a.Version(s.Name)}
		if i == a.WayBack() {
			choices = slices.Insert(choices, 0, c)
		} else if s.Live() && record != nil && record.WasStable && s.Name != a.Release().Stable {
			choices = append(choices, c)
		}
	}
	return choices
}

func weightsButton(a *view.App) button {
	b := button{
		Verb: setWeights, Label: "Set weights", Question: "Set the weights of " + a.Set.Name,
		Effect: "Traffic moves once the versions that gain are ready.",
		Unit:   traffic.PrecisionOf(a.Set).Unit(),
	}
	if a.Set.Spec.Release != nil {
		b.Effect += " This overrides the release and pauses it, until you resume."
	}
	shares := traffic.Normalise(a.AskedOrEqual(), traffic.PrecisionOf(a.Set))
	for i, s := range a.Stacks {
		if s.Live() {
			b.Choices = append(b.Choices, choice{Stack: s.Name, Version: a.Version(s.Name), Weight: shares[i].AsPercent()})
		}
	}
	if len(b.Choices) < 2 {
		b.Disabled = "There is no second version to give traffic to."
	}
	return b
}
