package view

import (
	"cmp"
	"fmt"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Attention is how much an application asks of people. A lower value asks more.
type Attention int

// The degrees of attention.
const (
	NeedsPerson Attention = iota
	UnderWay
	AtRest
)

// Attention sorts the application.
func (s *Summary) Attention() Attention {
	switch {
	case s.State == Stalled || s.State == Paused:
		return NeedsPerson
	case s.State == Waiting || s.State == Deleting || s.Release != nil && s.Release.Steps != nil:
		return UnderWay
	default:
		return AtRest
	}
}

// Headline says in one line what is most worth knowing. It is empty if all is well and nothing is under way.
func (s *Summary) Headline() string {
	r := s.Release
	switch {
	case r == nil || s.State == Stalled:
		return cmp.Or(s.Message, s.Warning)
	case r.Note() != "":
		return r.Note()
	case r.WaitingFor != "":
		return "waiting for " + r.WaitingFor
	default:
		return cmp.Or(s.Message, s.Warning)
	}
}

// Position returns the step that a release is at, out of those in its plan, or "watch".
// The promotion is none of them, so it is empty then.
func (r *ReleaseSummary) Position() string {
	planned := len(r.Steps) - 1
	if watch := r.Watch(); watch != nil {
		if watch.State == StepCurrent {
			return "watch"
		}
		planned--
	}
	if r.Step > 0 && int(r.Step) <= planned {
		return fmt.Sprintf("%d/%d", r.Step, planned)
	}
	return ""
}

// Offers reports whether the release gives a person cause for a command.
func (a *App) Offers(verb release.Verb) bool {
	present := a.present()
	// A command needs a Stack to carry it.
	return a.Release() != nil && len(present) > 0 && release.Offers(a.Release(), present, verb)
}

// Compared returns the two Stacks whose difference matters most: the stable one and the candidate, or else the one
// that served before and the stable one. Without a release they are the newest two. Either is empty if it is gone.
func (a *App) Compared() (from, to string) {
	status := a.Release()
	switch {
	case status == nil:
		return a.newestBefore(a.TemplateStack()), a.ifLive(a.TemplateStack())
	case status.Candidate != "" && status.Candidate != status.Stable:
		return a.ifLive(status.Stable), a.ifLive(status.Candidate)
	case status.Target != status.Stable:
		return a.ifLive(status.Stable), a.ifLive(status.Target)
	default:
		return a.ifLive(release.WayBack(status, a.present())), a.ifLive(status.Stable)
	}
}

func (a *App) ifLive(stack string) string {
	if i := a.Index(stack); i >= 0 && a.Stacks[i].Live() {
		return stack
	}
	return ""
}

func (a *App) newestBefore(stack string) string {
	newest := &v1.Stack{}
	for _, s := range a.Stacks {
		if s.Live() && s.Name != stack && !s.CreationTimestamp.Before(&newest.CreationTimestamp) {
			newest = s.Stack
		}
	}
	return newest.Name
}
