package traffic_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestNormalise(t *testing.T) {
	for name, test := range map[string]struct {
		amounts   []float64
		precision traffic.Precision
		want      traffic.Weights
	}{
		"scaled up":                  {[]float64{30, 10}, 0, traffic.Weights{7500, 2500}},
		"the larger remainder first": {[]float64{10, 20, 40}, 0, traffic.Weights{1400, 2900, 5700}},
		"then the larger weight":     {[]float64{12.5, 87.5}, 0, traffic.Weights{1200, 8800}},
		"then the earlier name":      {[]float64{1, 1, 1}, 0, traffic.Weights{3400, 3300, 3300}},
		"half a percent is lost":     {[]float64{99.5, 0.5}, 0, traffic.Weights{10000, 0}},
		"unless there is a decimal":  {[]float64{99.5, 0.5}, 1, traffic.Weights{9950, 50}},
		"two decimals":               {[]float64{1, 1, 1}, 2, traffic.Weights{3334, 3333, 3333}},
		"floating-point noise": {
			[]float64{28.999999999999996, 7.000000000000001, 64}, 2, traffic.Weights{2900, 700, 6400},
		},
		"a tie that binary fractions hide":  {[]float64{0.145, 0.855}, 0, traffic.Weights{1400, 8600}},
		"a sum beyond the range of a float": {[]float64{math.MaxFloat64, math.MaxFloat64}, 0, traffic.Weights{5000, 5000}},
		"the smallest float alone":          {[]float64{0, math.SmallestNonzeroFloat64}, 0, traffic.Weights{0, 10000}},
		"the smallest float beside the most": {
			[]float64{math.SmallestNonzeroFloat64, math.MaxFloat64}, 2, traffic.Weights{0, 10000},
		},
		"nothing positive": {[]float64{0, -1}, 0, traffic.Weights{0, 0}},
		"no Stacks":        {nil, 0, traffic.Weights{}},
	} {
		if got := traffic.Normalise(test.amounts, test.precision); !slices.Equal(got, test.want) {
			t.Errorf("%s: Normalise(%v, %d) = %v, want %v", name, test.amounts, test.precision, got, test.want)
		}
	}
}

// exactShares is the method of largest remainders, in rational numbers.
func exactShares(amounts []int64, step traffic.Weight) traffic.Weights {
	var sum int64
	for _, amount := range amounts {
		sum += amount
	}
	weights, fractions := make(traffic.Weights, len(amounts)), make([]*big.Rat, len(amounts))
	if sum == 0 {
		return weights
	}
	for i, amount := range amounts {
		share := new(big.Rat).Mul(big.NewRat(amount, sum), big.NewRat(int64(traffic.Total), int64(step)))
		whole := new(big.Int).Quo(share.Num(), share.Denom())
		weights[i], fractions[i] = traffic.Weight(whole.Int64())*step, share.Sub(share, new(big.Rat).SetInt(whole))
	}
	for weights.Sum() < traffic.Total {
		best := 0
		for i := range fractions {
			if order := fractions[i].Cmp(fractions[best]); order > 0 || order == 0 && weights[i] > weights[best] {
				best = i
			}
		}
		weights[best], fractions[best] = weights[best]+step, big.NewRat(-1, 1)
	}
	return weights
}

func TestNormaliseIsExactForDecimals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Small amounts make ties.
		most := rapid.SampledFrom([]int64{4, 200, 999_999_999}).Draw(t, "most")
		digits := rapid.SliceOfN(rapid.Int64Range(0, most), 1, 12).Draw(t, "digits")
		exponent := rapid.IntRange(-40, 40).Draw(t, "exponent")
		precision := rapid.IntRange(0, 2).Draw(t, "precision")
		amounts := make([]float64, len(digits))
		for i := range digits {
			if _, err := fmt.Sscan(fmt.Sprintf("%de%d", digits[i], exponent), &amounts[i]); err != nil {
				t.Fatal(err)
			}
		}
		got, want := traffic.Normalise(
			amounts,
			traffic.Precision(precision),
		), exactShares(
			digits,
			[]traffic.Weight{100, 10, 1}[precision],
		)
		if !slices.Equal(got, want) {
			t.Fatalf("Normalise(%v) = %v, want %v", amounts, got, want)
		}
	})
}

func TestNormaliseGivesTheWholeForAnyFloats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOfN(rapid.Float64Range(0, math.MaxFloat64), 0, 30).Draw(t, "amounts")
		amounts = append(amounts, rapid.Float64Range(math.SmallestNonzeroFloat64, math.MaxFloat64).Draw(t, "positive"))
		precision := traffic.Precision(rapid.IntRange(0, 2).Draw(t, "precision"))
		weights := traffic.Normalise(amounts, precision)
		if weights.Sum() != traffic.Total {
			t.Fatalf("%v add up to %v", weights, weights.Sum())
		}
		stored := make([]v1.Weight, len(weights))
		for i, weight := range weights {
			if stored[i] = weight.AsPercent(); weight < 0 || amounts[i] == 0 && weight != 0 {
				t.Fatalf("the amount %v gets the weight %v", amounts[i], weight)
			}
		}
		// Otherwise writing spec.traffic back would never end.
		if again := traffic.Normalise(stored, precision); !slices.Equal(again, weights) {
			t.Fatalf("%v become %v when they are stored and read again", weights, again)
		}
	})
}

func TestFromPercent(t *testing.T) {
	for _, test := range []struct {
		percent float64
		want    traffic.Weight
	}{
		{28.999999999999996, 2900}, {7.000000000000001, 700}, {0.01, 1}, {-5, 0}, {math.NaN(), 0}, {250, 10000},
		{math.Inf(1), 10000},
	} {
		if got := traffic.FromPercent(v1.Weight(test.percent)); got != test.want {
			t.Errorf("FromPercent(%v) = %v, want %v", test.percent, got, test.want)
		}
	}
	for weight := range traffic.Total + 1 {
		if got := traffic.FromPercent(weight.AsPercent()); got != weight {
			t.Fatalf("%v is read back as %v", weight, got)
		}
	}
}
