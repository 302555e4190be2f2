package dashboard

import (
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// version is a Stack or an arm, with its place in the bar of traffic.
type version struct {
	view.StackSummary
	Role role
	// Shade tells Stacks without a role apart.
	Shade int
	// Offset is the weight of those before it.
	Offset v1.Weight
}

type role string

const (
	stable    role = "stable"
	candidate role = "candidate"
	arm       role = "arm"

	shades = 3
)

// versionsOf puts the stable Stack first and the candidate next, so that the bar reads alike in every release.
func versionsOf(s *view.Summary) []version {
	byRole := map[role][]version{}
	for _, stack := range s.Stacks {
		r := roleOf(s.Release, stack.Name)
		byRole[r] = append(byRole[r], version{StackSummary: stack, Role: r, Shade: len(byRole[r]) % shades})
	}
	for _, a := range s.Arms {
		a.Version = a.Arm
		byRole[arm] = append(byRole[arm], version{StackSummary: a.StackSummary, Role: arm})
	}
	var versions []version
	var offset v1.Weight
	for _, r := range [...]role{stable, candidate, arm, ""} {
		for _, v := range byRole[r] {
			v.Offset = offset
			offset += v.ActualWeight
			versions = append(versions, v)
		}
	}
	return versions
}

func roleOf(release *view.ReleaseSummary, stack string) role {
	switch {
	case release == nil:
		return ""
	case stack == release.Stable:
		return stable
	case stack == release.Candidate:
		return candidate
	}
	return ""
}
