package steer

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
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
	if err == nil && weight >= 0 && weight <= 100 {
		return v1.Weight(weight), nil
	}
	return 0, failure.Refuse("the weight is %q: use a number from 0 to 100", text)
}

// Shift gives each named Stack its weight. The others share the rest in the proportions
// that they had: from 60, 30 and 10, giving the third 40 leaves 40, 20 and 40.
func Shift(a *view.App, assignments []Assignment) (view.Shares, error) {
	if err := cmp.Or(CheckSwitchable(a), checkReleaseSeen(a)); err != nil {
		return nil, err
	}
	shares, others, awaited := make(view.Shares, len(a.Stacks)), startingShares(a), a.SharesOf(a.Desired())
	for at, assignment := range assignments {
		i, err := receiver(a, assignment, assignments[:at])
		if err != nil {
			return nil, err
		}
		shares[i], others[i], awaited[i] = assignment.Weight, 0, 0
	}
	// In an abort that is stuck, the stable Stack may have no weight yet.
	if others.Sum() == 0 {
		others = awaited
	}
	rest, before := 100-shares.Sum(), others.Sum()
	switch {
	case rest < -noise:
		return nil, failure.Refuse("the weights add up to %.10g: make them add up to 100 or less", shares.Sum())
	case rest > noise && before == 0:
		return nil, failure.Refuse("no other Stack has weight, so the remaining %.10g%% has nowhere to go: "+
			"set the weight of the Stack that is to get it", rest)
	case rest > noise:
		for i, other := range others {
			shares[i] += other * rest / before
		}
	}
	return shares, nil
}

// receiver returns the position of the Stack that an assignment names, if it can take the weight.
func receiver(a *view.App, assignment Assignment, earlier []Assignment) (int, error) {
	name := assignment.Stack
	i, err := Find(a, name)
	switch {
	case err != nil:
		return 0, err
	case slices.ContainsFunc(earlier, func(other Assignment) bool { return other.Stack == name }):
		return 0, failure.Refuse("Stack %s is given two weights: name it once", name)
	case assignment.Weight > 0 && a.Stacks[i].Foreign:
		return 0, failure.Refuse("Stack %s is not owned by StackSet %s: use one that is", name, a.Set.Name)
	case assignment.Weight > 0 && !a.Stacks[i].Eligible():
		return 0, failure.Refuse("Stack %s is being deleted: use another", name)
	}
	return i, nil
}

// startingShares prefers the actual weights to equal shares, which would send traffic to idle Stacks that nobody named.
func startingShares(a *view.App) view.Shares {
	// Under a release the actual weights count, unless those may hold a share that is only lent.
	byHand := (a.Set.Spec.Release == nil || a.Set.Spec.Failover) && release.FollowsSpecTraffic(a.Set)
	if asked := a.Asked(); asked.Sum() > 0 && byHand {
		return asked
	}
	if actual := a.SharesOf(a.ActualWithoutArms()); actual.Sum() > 0 {
		return actual
	}
	return a.AskedOrEqual()
}

// ShiftExactly is Shift with the result rounded as the controller would round it.
// It refuses a weight that the rounding would change.
func ShiftExactly(a *view.App, assignments []Assignment) (view.Shares, error) {
	shares, err := Shift(a, assignments)
	if err != nil {
		return nil, err
	}
	precision := traffic.PrecisionOf(a.Set)
	for _, assignment := range assignments {
		weight := traffic.FromPercent(assignment.Weight)
		if !near(weight.AsPercent(), assignment.Weight) {
			return nil, failure.Refuse("the weight %v has more than %d decimals: round it",
				assignment.Weight, traffic.Finest)
		}
		if needed := precision.Fitting(weight); needed > precision {
			return nil, failure.Refuse("the weight %v is finer than the steps of %v%% that StackSet %s has: "+
				"round it, or set spec.trafficPrecision to %d", weight, precision.Unit(), a.Set.Name, needed)
		}
	}
	for i, weight := range traffic.Normalise(shares, precision) {
		shares[i] = weight.AsPercent()
	}
	return shares, nil
}

// Entries returns shares in the form of spec.traffic, and whether that asks for anything new.
func Entries(a *view.App, shares view.Shares) (entries []v1.DesiredTraffic, changed bool) {
	edited := *a.Set
	edited.Spec.Traffic = entriesOf(a, shares)
	if edited.Status.Release != nil && !release.FollowsSpecTraffic(&edited) {
		edited.Spec.Traffic = reworded(a, edited.Spec.Traffic, shares)
	}
	inForce := release.FollowsSpecTraffic(a.Set) && slices.EqualFunc(shares, a.Asked(), near)
	return edited.Spec.Traffic, !inForce || len(a.UnknownNames()) > 0
}

// reworded asks for the same weights in other words, as a release ignores the spec.traffic that it has recorded.
func reworded(a *view.App, entries []v1.DesiredTraffic, shares view.Shares) []v1.DesiredTraffic {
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

func entriesOf(a *view.App, shares view.Shares) []v1.DesiredTraffic {
	var entries []v1.DesiredTraffic
	for i, share := range shares {
		if share > 0 {
			entries = append(entries, v1.DesiredTraffic{StackName: a.Stacks[i].Name, Weight: share})
		}
	}
	return entries
}

func near(x, y v1.Weight) bool { return math.Abs(float64(x-y)) <= noise }
