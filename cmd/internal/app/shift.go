package app

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// noise is the largest difference between percentages that floating point alone explains.
const noise = 1e-9

// Assignment asks for a percentage for one Stack.
type Assignment struct {
	Stack  string
	Weight v1.Weight
}

// ParseWeight reads a percentage, with or without its sign.
func ParseWeight(text string) (v1.Weight, error) {
	weight, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if valid := err == nil && weight >= 0 && weight <= 100; !valid {
		return 0, Refuse("the weight is %q: use a number from 0 to 100", text)
	}
	return v1.Weight(weight), nil
}

// Shift gives each named Stack its weight. The others share the rest in the proportions
// that they had: from 60, 30 and 10, giving the third 40 leaves 40, 20 and 40.
func (a *App) Shift(assignments []Assignment) (Shares, error) {
	if err := a.checkSwitchable(); err != nil {
		return nil, err
	}
	if a.Set.Spec.Release != nil && a.Set.Status.Release == nil {
		return nil, a.errReleaseUnseen()
	}
	shares, others := make(Shares, len(a.Stacks)), a.startingShares()
	named := make([]bool, len(a.Stacks))
	for _, assignment := range assignments {
		i, err := a.Find(assignment.Stack)
		switch {
		case err != nil:
			return nil, err
		case named[i]:
			return nil, Refuse("Stack %s is given two weights: name it once", assignment.Stack)
		case assignment.Weight > 0 && a.Stacks[i].Foreign:
			return nil, Refuse("Stack %s is not owned by StackSet %s: use one that is", assignment.Stack, a.Set.Name)
		case assignment.Weight > 0 && !a.Stacks[i].Eligible():
			return nil, Refuse("Stack %s is being deleted: use another", assignment.Stack)
		}
		named[i], shares[i], others[i] = true, assignment.Weight, 0
	}
	switch rest, before := 100-shares.sum(), others.sum(); {
	case rest < -noise:
		return nil, Refuse("the weights add up to %.10g: make them add up to 100 or less", shares.sum())
	case rest > noise && before == 0:
		return nil, Refuse("no other Stack has weight, so the remaining %.10g%% has nowhere to go: set the weight of the Stack that is to get it", rest)
	case rest > noise:
		for i, other := range others {
			shares[i] += other * rest / before
		}
	}
	return shares, nil
}

// startingShares prefers the actual weights to equal shares, which would send traffic to idle Stacks that nobody named.
func (a *App) startingShares() Shares {
	shares := a.Asked()
	if shares.sum() > 0 && a.Set.Spec.Release == nil && a.trafficCounts() {
		return shares
	}
	if shares = a.sharesOf(a.actualWithoutArms()); shares.sum() > 0 {
		return shares
	}
	return a.AskedOrEqual()
}

// ShiftExactly is Shift with the result rounded as the controller would round it.
// It refuses a weight that the rounding would change.
func (a *App) ShiftExactly(assignments []Assignment) (Shares, error) {
	shares, err := a.Shift(assignments)
	if err != nil {
		return nil, err
	}
	precision := traffic.PrecisionOf(a.Set)
	for _, assignment := range assignments {
		weight := traffic.FromPercent(assignment.Weight)
		if !near(weight.AsPercent(), assignment.Weight) {
			return nil, Refuse("the weight %v has more than %d decimals: round it", assignment.Weight, traffic.Finest)
		}
		if needed := precision.Fitting(weight); needed > precision {
			return nil, Refuse("the weight %v is finer than the steps of %v%% that StackSet %s has: round it, or set spec.trafficPrecision to %d",
				weight, precision.Unit(), a.Set.Name, needed)
		}
	}
	for i, weight := range traffic.Normalise(shares, precision) {
		shares[i] = weight.AsPercent()
	}
	return shares, nil
}

// Entries returns shares in the form of spec.traffic, and whether that asks for anything new.
func (a *App) Entries(shares Shares) (entries []v1.DesiredTraffic, changed bool) {
	entries = a.entries(shares)
	if status := a.Set.Status.Release; status != nil && (!status.Overridden || a.Set.Spec.Release == nil) && status.TrafficHash == model.Hash(entries) {
		entries = a.reworded(entries, shares)
	}
	return entries, !slices.EqualFunc(shares, a.Asked(), near) || len(a.Strays()) > 0 || !a.trafficCounts()
}

// reworded asks for the same weights in other words, as a release ignores the spec.traffic that it has recorded.
func (a *App) reworded(entries []v1.DesiredTraffic, shares Shares) []v1.DesiredTraffic {
	if len(entries) > 1 {
		slices.Reverse(entries)
		return entries
	}
	// The controller ignores an entry without weight, whatever it names.
	idle := a.Set.Name
	if i := slices.Index(shares, 0); i >= 0 {
		idle = a.Stacks[i].Name
	}
	return append(entries, v1.DesiredTraffic{StackName: idle})
}

func (a *App) entries(shares Shares) (entries []v1.DesiredTraffic) {
	for i, share := range shares {
		if share > 0 {
			entries = append(entries, v1.DesiredTraffic{StackName: a.Stacks[i].Name, Weight: share})
		}
	}
	return entries
}

func near(x, y v1.Weight) bool { return math.Abs(float64(x-y)) <= noise }
