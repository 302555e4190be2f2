package traffic_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestApportion(t *testing.T) {
	for name, c := range map[string]struct {
		units   int32
		weights traffic.Weights
		want    []int32
	}{
		"exactly":                     {10, traffic.Weights{7000, 3000}, []int32{7, 3}},
		"rounded down":                {4, traffic.Weights{7000, 3000}, []int32{3, 1}},
		"rounded up":                  {4, traffic.Weights{6000, 4000}, []int32{2, 2}},
		"a tie":                       {5, traffic.Weights{5000, 5000}, []int32{3, 2}},
		"the least weight":            {4, traffic.Weights{9999, 1}, []int32{3, 1}},
		"no weight":                   {3, traffic.Weights{0, 5000, 5000}, []int32{0, 2, 1}},
		"several small ones":          {4, traffic.Weights{100, 9800, 100}, []int32{1, 2, 1}},
		"fewer units than weights":    {1, traffic.Weights{7500, 2500}, []int32{1, 1}},
		"a negative size":             {-1 << 31, traffic.Weights{5000, 5000}, []int32{1, 1}},
		"nothing has weight":          {4, traffic.Weights{0, 0}, []int32{0, 0}},
		"the most that a size can be": {1<<31 - 1, traffic.Weights{10000, 0}, []int32{1<<31 - 1, 0}},
	} {
		if got := traffic.Apportion(c.units, c.weights); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestNoOtherPartsAreNearerToTheWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOfN(rapid.Int32Range(0, 1000), 0, 5).Draw(t, "amounts")
		weights := traffic.Normalise(append(amounts, rapid.Int32Range(1, 1000).Draw(t, "last")), traffic.Finest)
		units := rapid.Int32Range(1, 200).Draw(t, "units")
		parts := traffic.Apportion(units, weights)

		surplus := func(i int) int64 { return int64(parts[i])*int64(traffic.Total) - int64(units)*int64(weights[i]) }
		var sum int32
		for from, part := range parts {
			sum += part
			if (part > 0) != (weights[from] > 0) {
				t.Fatalf("%v gives %d to the weight %v", parts, part, weights[from])
			}
			for to := range parts {
				if part > 1 && weights[to] > 0 && surplus(from)-surplus(to) > int64(traffic.Total) {
					t.Fatalf("%v is nearer with a unit moved from %d to %d", parts, from, to)
				}
			}
		}
		if want := max(units, int32(weights.Count())); sum != want {
			t.Fatalf("%v adds up to %d, want %d", parts, sum, want)
		}
	})
}
