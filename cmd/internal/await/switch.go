package await

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Weights is the weights above zero that somebody waits for, by Stack name.
type Weights map[string]traffic.Weight

// DesiredWeights returns the desired weights in a form that outlasts Stacks coming and going.
func DesiredWeights(a *view.App) Weights {
	weights := Weights{}
	for i, weight := range a.Desired() {
		if weight > 0 {
			weights[a.Stacks[i].Name] = weight
		}
	}
	return weights
}

// Switch waits for the routes to carry some weights. Nil stands for whatever is desired at the time.
func Switch(weights Weights) Condition {
	return func(a *view.App) (string, error) {
		err := steer.CheckSwitchable(a)
		switch {
		case err != nil && weights == nil:
			return "", err
		case err != nil:
			return superseded("%v", err)
		case weights != nil && !maps.Equal(weights, DesiredWeights(a)):
			return superseded("the desired weights of StackSet %s have changed meanwhile, "+
				"by another edit or the loss of a Stack", a.Set.Name)
		}
		return switchProgress(a)
	}
}

func switchProgress(a *view.App) (string, error) {
	summary := a.Summary()
	// Neither success nor a stall counts before the controller has seen this spec.
	if a.Stale() {
		return summary.Message, nil
	}
	if obstacle := cmp.Or(a.WeightsProblem(), refusedWeights(a), stalledReceiver(a, summary)); obstacle != "" {
		return stuck("the switch is stalled: %s", obstacle)
	}
	if carried(a) {
		return "", nil
	}
	return withWarning(a, switchWaitsFor(summary), v1.ReasonCapacityShort, v1.ReasonFailedOver, v1.ReasonUnhealthy), nil
}

// withWarning adds the StackSet's warning to what is pending, if it has one of some reasons.
func withWarning(a *view.App, pending string, reasons ...v1.Reason) string {
	if warning := warningFor(a, reasons...); warning != "" {
		return pending + "; " + warning
	}
	return pending
}

func warningFor(a *view.App, reasons ...v1.Reason) string {
	warning := view.Holding(&a.Set.Status.Observation, v1.ConditionWarning)
	if warning == nil || !slices.Contains(reasons, v1.Reason(warning.Reason)) {
		return ""
	}
	return warning.Message
}

func switchWaitsFor(summary view.Summary) string {
	var reasons []string
	for _, s := range summary.Stacks {
		if s.Gains() && s.State == view.Waiting {
			reasons = append(reasons, s.Name+": "+s.Message)
		}
	}
	switch {
	case reasons != nil:
		return strings.Join(reasons, "; ")
	case summary.State == view.Waiting:
		return summary.Message
	}
	return view.RoutesBehind
}

// carried asks the Stacks too. Their desired weights are the only sign of a current status where
// the CRD prunes the generation, and only noTrafficSince tells that no overlapping route is left.
func carried(a *view.App) bool {
	desired := a.Desired()
	for i, s := range a.Stacks {
		outdated := traffic.FromPercent(s.Status.DesiredTrafficWeight) != desired[i]
		if s.Live() && (outdated || desired[i] == 0 && mayStillServe(a, s)) {
			return false
		}
	}
	return desired.Sum() > 0 && slices.Equal(desired, a.Actual())
}

// mayStillServe reports whether a Stack without weight has yet to get noTrafficSince.
// A release's stable Stack and its candidate never get it.
func mayStillServe(a *view.App, s view.Stack) bool {
	if status := a.Release(); status != nil && (s.Name == status.Stable || s.Name == status.Candidate) {
		return false
	}
	return s.Reported() && s.Status.NoTrafficSince == nil
}

// refusedWeights returns the API server's refusal of a route that the switch has to change, if any.
func refusedWeights(a *view.App) string {
	if carried(a) {
		return ""
	}
	desired := a.Desired()
	for i, s := range a.Stacks {
		// A Stack's status is written after the StackSet's, and may still tell of an earlier switch.
		current := traffic.FromPercent(s.Status.DesiredTrafficWeight) == desired[i]
		refusal := view.Holding(&s.Status.Observation, v1.ConditionWeightsRefused)
		if refusal != nil && current && s.Status.NoTrafficSince == nil {
			return refusal.Message
		}
	}
	if refusal := view.Holding(&a.Set.Status.Observation, v1.ConditionWeightsRefused); refusal != nil {
		return refusal.Message
	}
	return ""
}

// stalledReceiver says what needs a person before a Stack can gain its traffic. A StackSet is also
// Stalled for reasons that hold nothing up, such as the broken version that a rollback is leaving.
func stalledReceiver(a *view.App, summary view.Summary) string {
	stall := view.Holding(&a.Set.Status.Observation, v1.ConditionStalled)
	if stall == nil {
		return ""
	}
	reason := v1.Reason(stall.Reason)
	for i, s := range summary.Stacks {
		cannotBeCreated := a.Stacks[i].Planned && reason != v1.ReasonStackStalled
		switch {
		case !s.Gains():
		case s.State == view.Stalled:
			return s.Name + ": " + s.Message
		case cannotBeCreated || reason == v1.ReasonUnreadable:
			return stall.Message
		}
	}
	return ""
}
