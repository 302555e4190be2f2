package sharedservice

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/seeded"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestMain(m *testing.M) { seeded.Run(m, 2000) }

func TestNearestCounts(t *testing.T) {
	type pods = []int32
	for name, c := range map[string]struct {
		percents, ready pods
		least           int32
		want            pods
	}{
		"a quarter of four":                {pods{75, 25}, pods{4, 1}, 4, pods{3, 1}},
		"a tenth takes all that there is":  {pods{90, 10}, pods{4, 4}, 4, pods{4, 1}},
		"the most pods of equal shares":    {pods{50, 50}, pods{4, 3}, 4, pods{3, 3}},
		"capacity before precision":        {pods{50, 50}, pods{10, 1}, 10, pods{9, 1}},
		"fewer pods than are needed":       {pods{50, 50}, pods{2, 1}, 10, pods{2, 1}},
		"no weight, no pod":                {pods{60, 0, 40}, pods{5, 5, 5}, 5, pods{3, 0, 2}},
		"a Stack without a ready pod":      {pods{75, 25}, pods{4, 0}, 4, pods{4, 0}},
		"the least weight still has a pod": {pods{99, 1}, pods{2, 2}, 2, pods{2, 1}},
		"no ready pod at all":              {pods{50, 50}, pods{0, 0}, 2, pods{0, 0}},
	} {
		if got := nearestCounts(traffic.Normalise(c.percents, 0), c.ready, c.least); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestCountsKeepTheirBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := traffic.Normalise(rapid.SliceOfN(rapid.Int32Range(0, 100), 4, 4).Draw(t, "amounts"), traffic.Finest)
		ready := rapid.SliceOfN(rapid.Int32Range(0, 30), 4, 4).Draw(t, "ready")
		least := rapid.Int32Range(0, 60).Draw(t, "least")

		var total, available int32
		for i, count := range nearestCounts(weights, ready, least) {
			if takesPart := weights[i] > 0 && ready[i] > 0; takesPart != (count > 0) || count > ready[i] {
				t.Fatalf("Stack %d has %d pods", i, count)
			} else if takesPart {
				total, available = total+count, available+ready[i]
			}
		}
		if total < min(least, available) {
			t.Fatalf("%d pods are too few", total)
		}
	})
}

func TestNoOtherCountsOfTwoStacksComeNearer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weight := traffic.Weight(rapid.IntRange(1, int(traffic.Total)-1).Draw(t, "weight"))
		weights := traffic.Weights{weight, traffic.Total - weight}
		ready := rapid.SliceOfN(rapid.Int32Range(1, 12), 2, 2).Draw(t, "ready")
		least := rapid.Int32Range(0, ready[0]+ready[1]).Draw(t, "least")

		got := nearestCounts(weights, ready, least)

		for a := int32(1); a <= ready[0]; a++ {
			for b := max(least-a, 1); b <= ready[1]; b++ {
				if missOf(weights, []int32{a, b}, a+b) < missOf(weights, got, got[0]+got[1])-1e-9 {
					t.Fatalf("%d and %d come nearer than %v", a, b, got)
				}
			}
		}
	})
}
