// Package traffic is the arithmetic of traffic: weights, segments and prescaling, all in integers.
package traffic

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Weight is a share of the traffic, in hundredths of a percent.
type Weight int32

const (
	// Percent is one hundredth of the traffic.
	Percent Weight = 100
	// Total is all of the traffic.
	Total Weight = 100 * Percent
)

// FromPercent reads a stored percentage. It forgives floating-point noise and clamps nonsense.
func FromPercent(percent v1.Weight) Weight {
	if !(percent > 0) {
		return 0
	}
	return Weight(math.Round(min(float64(percent), 100) * float64(Percent)))
}

// AsPercent returns the weight as the API stores it.
func (w Weight) AsPercent() v1.Weight { return v1.Weight(w) / v1.Weight(Percent) }

// String returns the percentage, with as few decimals as it needs.
func (w Weight) String() string { return strconv.FormatFloat(float64(w.AsPercent()), 'f', -1, 64) }

// Precision is the number of decimals that a percentage has.
type Precision int32

// Finest is the precision of Weight itself.
const Finest Precision = 2

// PrecisionOf returns the precision that a StackSet asks for.
func PrecisionOf(set *v1.StackSet) Precision {
	return min(max(Precision(set.Spec.TrafficPrecision), 0), Finest)
}

// Unit is the smallest weight of this precision.
func (p Precision) Unit() Weight { return Percent / Weight(math.Pow10(int(p))) }

// Fitting returns the coarsest precision, no coarser than p, that holds the weights exactly.
func (p Precision) Fitting(weights ...Weight) Precision {
	for _, w := range weights {
		for w%p.Unit() != 0 {
			p++
		}
	}
	return p
}

// Weights has one weight for each Stack of a container, in the order of their names.
type Weights []Weight

// Sum adds the weights up.
func (ws Weights) Sum() (sum Weight) {
	for _, w := range ws {
		sum += w
	}
	return sum
}

// Count returns how many of the weights are above zero.
func (ws Weights) Count() (count int) {
	for _, w := range ws {
		if w > 0 {
			count++
		}
	}
	return count
}

// Unit returns the largest of 1%, 0.1% and 0.01% of which all the weights are whole multiples.
func (ws Weights) Unit() Weight { return Precision(0).Fitting(ws...).Unit() }

// Normalise scales relative amounts to weights that add up to Total. Each is rounded down
// to the precision; the units left over go to the larger remainders, then to the larger
// weights, then to the earlier Stacks. Amounts must be finite. If none is positive, all weights are zero.
func Normalise[Amount ~float64 | ~int32](amounts []Amount, precision Precision) Weights {
	weights := make(Weights, len(amounts))
	if len(amounts) == 0 || slices.Max(amounts) <= 0 {
		return weights
	}
	// Twelve significant decimal digits keep ties exact and drop floating-point noise.
	// The power is applied in halves, as it may be beyond the range of a float itself.
	power := 11 - int(math.Floor(math.Log10(max(float64(slices.Max(amounts)), 1e-300))))
	remainders := make([]int64, len(amounts))
	var sum int64
	for i, amount := range amounts {
		if amount > 0 {
			remainders[i] = max(1, int64(math.Round(float64(amount)*math.Pow10(power/2)*math.Pow10(power-power/2))))
			sum += remainders[i]
		}
	}
	unit := precision.Unit()
	for i, amount := range remainders {
		scaled := amount * int64(Total/unit)
		weights[i], remainders[i] = Weight(scaled/sum)*unit, scaled%sum
	}
	if missing := (Total - weights.Sum()) / unit; missing > 0 {
		order := make([]int, len(amounts))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Or(cmp.Compare(remainders[b], remainders[a]), cmp.Compare(weights[b], weights[a]))
		})
		for _, i := range order[:missing] {
			weights[i] += unit
		}
	}
	return weights
}
