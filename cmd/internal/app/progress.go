package app

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Goal is the weights above zero that somebody waits for, by Stack name.
type Goal map[string]traffic.Weight

// Goal returns the desired weights in a form that outlasts Stacks coming and going.
func (a *App) Goal() Goal {
	goal := Goal{}
	for i, weight := range a.Desired() {
		if weight > 0 {
			goal[a.Stacks[i].Name] = weight
		}
	}
	return goal
}

// Progress says what a switch still waits for, which is nothing once the routes carry the goal.
// An error means that waiting is of no use. A nil goal stands for whatever is desired now.
func (a *App) Progress(goal Goal) (pending string, err error) {
	if err := a.checkSwitchable(); err != nil {
		if goal != nil {
			return "", Fail(Superseded, "%v", err)
		}
		return "", err
	}
	if goal != nil && !maps.Equal(goal, a.Goal()) {
		return "", Fail(Superseded, "the desired weights of StackSet %s have changed meanwhile, by another edit or the loss of a Stack", a.Set.Name)
	}
	summary := a.Summary()
	// Neither success nor a stall counts before the controller has seen this spec.
	if stale(a.Set, &a.Set.Status.Observation) {
		return summary.Message, nil
	}
	if obstacle := a.obstacle(summary.Stacks); obstacle != "" {
		return "", Fail(Stuck, "the switch is stalled: %s", obstacle)
	}
	if a.carried() {
		return "", nil
	}
	var reasons []string
	for _, s := range summary.Stacks {
		if s.DesiredWeight > s.ActualWeight && s.State == Waiting {
			reasons = append(reasons, s.Name+": "+s.Message)
		}
	}
	switch {
	case reasons != nil:
		return strings.Join(reasons, "; "), nil
	case summary.State == Waiting:
		return summary.Message, nil
	}
	return "the routes do not carry the desired weights yet", nil
}

// carried asks the Stacks too. Their desired weights are the only sign of a current status where
// the CRD prunes the generation, and only noTrafficSince tells that no overlapping route is left.
func (a *App) carried() bool {
	desired := a.Desired()
	for i, s := range a.Stacks {
		if s.Eligible() && !s.Planned && (traffic.FromPercent(s.Status.DesiredTrafficWeight) != desired[i] ||
			desired[i] == 0 && s.Status.NoTrafficSince == nil && s.Status.LabelSelector != "" && !a.neverIdle(s)) {
			return false
		}
	}
	return desired.Sum() > 0 && slices.Equal(desired, a.Actual())
}

// neverIdle reports whether a release keeps a Stack from getting noTrafficSince.
func (a *App) neverIdle(s Stack) bool {
	status := a.release()
	return status != nil && (s.Name == status.Stable || s.Name == status.Candidate)
}

// obstacle says what needs a person before the switch can end. A StackSet is also Stalled
// for reasons that hold nothing up, such as the broken version that a rollback is leaving.
func (a *App) obstacle(stacks []StackSummary) string {
	if problem := a.weightsProblem(); problem != "" {
		return problem
	}
	for _, s := range a.Stacks {
		stall := holding(&s.Status.Observation, v1.ConditionStalled)
		if stall != nil && s.Status.NoTrafficSince == nil && refusesRoute(stall.Message, s.Name+skipper.SegmentSuffix) && !a.carried() {
			return stall.Message
		}
	}
	stall := holding(&a.Set.Status.Observation, v1.ConditionStalled)
	if stall == nil {
		return ""
	}
	for i, s := range stacks {
		switch {
		case s.DesiredWeight <= s.ActualWeight:
		case s.State == Stalled:
			return s.Name + ": " + s.Message
		case a.Stacks[i].Planned && v1.Reason(stall.Reason) != v1.ReasonStackStalled,
			v1.Reason(stall.Reason) == v1.ReasonUnreadable, refusesRoute(stall.Message, a.Set.Name):
			return stall.Message
		}
	}
	return ""
}

// refusesRoute reports whether a Stalled message is about a refused change to the named route.
// The reason cannot tell: it is the same for every kind of object, and belongs to the first finding only.
func refusesRoute(message, name string) bool {
	return slices.ContainsFunc([]model.Kind{skipper.KindIngress, skipper.KindRouteGroup, gateway.KindHTTPRoute}, func(kind model.Kind) bool {
		return strings.Contains(message, "cannot update "+string(kind)+" "+name+":")
	})
}
