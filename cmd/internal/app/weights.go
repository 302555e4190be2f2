package app

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shares has an unrounded percentage for each Stack. They add up to 100, or are all zero.
type Shares []v1.Weight

func (s Shares) sum() (sum v1.Weight) {
	for _, share := range s {
		sum += share
	}
	return sum
}

// scaled turns relative amounts into shares.
func scaled(amounts Shares) Shares {
	shares := make(Shares, len(amounts))
	if sum := amounts.sum(); sum > 0 {
		for i, amount := range amounts {
			shares[i] = amount * 100 / sum
		}
	}
	return shares
}

// Asked returns what spec.traffic asks for. As for the controller, the last entry
// for a Stack counts, and a negative weight voids the list.
func (a *App) Asked() Shares {
	amounts := make(Shares, len(a.Stacks))
	if !a.negativeWeights() {
		for _, entry := range a.Set.Spec.Traffic {
			if i := a.index(entry.StackName); i >= 0 && a.Stacks[i].Eligible() {
				amounts[i] = entry.Weight
			}
		}
	}
	return scaled(amounts)
}

// AskedOrEqual is Asked, or equal shares for the existing Stacks if nothing is asked for.
// While a release sets the weights, it is those.
func (a *App) AskedOrEqual() Shares {
	shares := a.Asked()
	if !a.trafficCounts() {
		shares = a.sharesOf(a.Desired())
	}
	if shares.sum() > 0 {
		return shares
	}
	for i, s := range a.Stacks {
		if s.Eligible() && !s.Planned {
			shares[i] = 1
		}
	}
	return scaled(shares)
}

// Actual returns the weights in status.traffic.
func (a *App) Actual() traffic.Weights {
	weights := make(traffic.Weights, len(a.Stacks))
	for _, entry := range a.Set.Status.Traffic {
		if i := a.behind(entry.ServiceName); i >= 0 {
			weights[i] = traffic.FromPercent(entry.Weight)
		}
	}
	return weights
}

// Desired returns the weights that the controller works towards. If nothing is asked for, it keeps the actual ones.
func (a *App) Desired() traffic.Weights {
	switch asked, counts := a.Asked(), a.trafficCounts(); {
	case counts && asked.sum() > 0:
		return traffic.Normalise(asked, traffic.PrecisionOf(a.Set))
	case !counts && a.Set.Spec.Release != nil:
		weights := make(traffic.Weights, len(a.Stacks))
		for i, s := range a.Stacks {
			if s.Eligible() {
				weights[i] = traffic.FromPercent(s.Status.DesiredTrafficWeight)
			}
		}
		return weights
	}
	return a.Actual()
}

// trafficCounts reports whether the controller follows spec.traffic. From when spec.release is
// set, and even after it is removed, the controller follows only a change of that field.
func (a *App) trafficCounts() bool {
	status, releasing := a.Set.Status.Release, a.Set.Spec.Release != nil
	if status == nil {
		return !releasing
	}
	edited := status.TrafficHash != release.TrafficHash(a.Set)
	if !releasing {
		return edited
	}
	return status.Overridden || edited && a.Asked().sum() > 0
}

// sharesOf leaves out the Stacks that may not be given weight.
func (a *App) sharesOf(weights traffic.Weights) Shares {
	shares := make(Shares, len(a.Stacks))
	for i, weight := range weights {
		if a.Stacks[i].Eligible() {
			shares[i] = weight.AsPercent()
		}
	}
	return shares
}

// Strays returns the names that have weight in spec.traffic but are no Stack that can take it.
func (a *App) Strays() []string {
	var names []string
	for _, entry := range a.Set.Spec.Traffic {
		names = slices.DeleteFunc(names, func(name string) bool { return name == entry.StackName })
		if i := a.index(entry.StackName); entry.Weight != 0 && (i < 0 || !a.Stacks[i].Eligible()) {
			names = append(names, entry.StackName)
		}
	}
	return names
}

// negativeWeights can be true only under a CRD that has no minimum for them.
func (a *App) negativeWeights() bool {
	return slices.ContainsFunc(a.Set.Spec.Traffic, func(entry v1.DesiredTraffic) bool { return entry.Weight < 0 })
}
