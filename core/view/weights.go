package view

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shares has an unrounded percentage for each Stack. They add up to 100, or are all zero.
type Shares []v1.Weight

// Sum adds the shares up.
func (s Shares) Sum() v1.Weight {
	var sum v1.Weight
	for _, share := range s {
		sum += share
	}
	return sum
}

// scaled turns relative amounts into shares.
func scaled(amounts Shares) Shares {
	shares := make(Shares, len(amounts))
	if sum := amounts.Sum(); sum > 0 {
		for i, amount := range amounts {
			shares[i] = amount * 100 / sum
		}
	}
	return shares
}

func (a *App) readSpecTraffic() (traffic.Spec, error) {
	return traffic.ReadSpec(a.Set.Spec.Traffic, len(a.Stacks), func(name string) int {
		meant := a.StackMeant(name)
		return slices.IndexFunc(a.Stacks, func(s Stack) bool { return s.Name == meant && s.Eligible() })
	})
}

// Asked returns what spec.traffic asks for.
func (a *App) Asked() Shares {
	spec, err := a.readSpecTraffic()
	if err != nil {
		return make(Shares, len(a.Stacks))
	}
	return scaled(spec.Amounts)
}

// UnknownNames returns the names that have weight in spec.traffic, but are no Stack that can take it.
func (a *App) UnknownNames() []string {
	spec, _ := a.readSpecTraffic() // A void list names nothing.
	return spec.Unknown
}

// WeightsProblem says why spec.traffic cannot be met as it stands. It is empty if it can, or is not followed.
func (a *App) WeightsProblem() string {
	spec, err := a.readSpecTraffic()
	switch {
	case !release.FollowsSpecTraffic(a.Set):
		return ""
	case err != nil:
		return err.Error()
	case len(spec.Unknown) > 0:
		return fmt.Sprintf("spec.traffic names %q, but the StackSet has no such Stack: correct or remove the entry",
			spec.Unknown)
	}
	return ""
}

// AskedOrEqual is Asked, or equal shares for the existing Stacks if nothing is asked for.
// While a release sets the weights, it is those.
func (a *App) AskedOrEqual() Shares {
	shares := a.Asked()
	if !release.FollowsSpecTraffic(a.Set) {
		shares = a.SharesOf(a.Desired())
	}
	if shares.Sum() > 0 {
		return shares
	}
	for i, s := range a.Stacks {
		if s.Live() {
			shares[i] = 1
		}
	}
	return scaled(shares)
}

// Actual returns the weights in status.traffic.
func (a *App) Actual() traffic.Weights {
	weights := make(traffic.Weights, len(a.Stacks))
	for i, s := range a.Stacks {
		weights[i] = a.actualWeight(s.Stack)
	}
	return weights
}

// actualWeight goes by the Service, as the controller does. That has the Stack's own name
// if the Stack runs as the default workload, whatever its spec asks for by now.
func (a *App) actualWeight(stack *v1.Stack) traffic.Weight {
	service := builtin.Workloads().ForStack(stack).ServiceName(stack.Name)
	for _, entry := range a.Set.Status.Traffic {
		if entry.ServiceName == service || entry.ServiceName == stack.Name {
			return traffic.FromPercent(entry.Weight)
		}
	}
	return 0
}

// Desired returns the weights that the controller works towards. If nothing is asked for, it keeps the actual ones.
func (a *App) Desired() traffic.Weights {
	asked, followed := a.Asked(), release.FollowsSpecTraffic(a.Set)
	switch {
	case followed && asked.Sum() > 0:
		return traffic.Normalise(asked, traffic.PrecisionOf(a.Set))
	case !followed && a.Set.Spec.Release != nil:
		return a.desiredByRelease()
	}
	return a.Actual()
}

func (a *App) desiredByRelease() traffic.Weights {
	weights := make(traffic.Weights, len(a.Stacks))
	for i, s := range a.Stacks {
		if s.Eligible() {
			weights[i] = traffic.FromPercent(s.Status.DesiredTrafficWeight)
		}
	}
	return weights
}

// SharesOf returns weights as shares. It leaves out the Stacks that may not be given weight.
func (a *App) SharesOf(weights traffic.Weights) Shares {
	shares := make(Shares, len(a.Stacks))
	for i, weight := range weights {
		if a.Stacks[i].Eligible() {
			shares[i] = weight.AsPercent()
		}
	}
	return shares
}
