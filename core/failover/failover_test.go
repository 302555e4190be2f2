package failover_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/controller/testing/seeded"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/failover"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestMain(m *testing.M) { seeded.Run(m, 2000) }

// TestLendKeepsTheWhole draws weights and pods. Whatever is lent, all traffic
// has a Stack, no Stack gains without a ready pod, and no dead one keeps what another could take.
func TestLendKeepsTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 5).Draw(t, "Stacks")
		weights := rapid.Custom(func(t *rapid.T) traffic.Weights {
			amounts := rapid.SliceOfN(rapid.Int32Range(0, 9), count, count).Draw(t, "amounts")
			amounts[rapid.IntRange(0, count-1).Draw(t, "weighted")]++
			return traffic.Normalise(amounts, traffic.Precision(rapid.Int32Range(0, 2).Draw(t, "precision")))
		})
		present, asked := weights.Draw(t, "present"), weights.Draw(t, "asked")
		ready := rapid.SliceOfN(rapid.Int32Range(0, 2), count, count).Draw(t, "ready")

		a := fixtures.NewApp(slices.Repeat([]fixtures.Version{{Pods: 2}}, count)...)
		hasTaker := false
		for i := range count {
			a.Stacks[i].Run(2, ready[i])
			a.Set.Status.Traffic[i].Weight = present[i].AsPercent()
			hasTaker = hasTaker || asked[i]+present[i] > 0 && ready[i] > 0
		}
		scope, o := a.Observe()
		want := failover.Lend(scope.Builder(), o, desired.Weighted(asked))
		if want.Next.Sum() != traffic.Total || !slices.Equal(want.Weights(), asked) {
			t.Fatalf("the next weights are %v, on the way to %v", want.Next, want.Weights())
		}
		admitted := gate.Admit(scope, o, &want, sizing.Floors{}).Weights
		if admitted == nil {
			admitted = present
		}
		for i, weight := range admitted {
			if ready[i] == 0 && (weight > present[i] || weight > 0 && hasTaker) || weight > 0 && asked[i]+present[i] == 0 {
				t.Fatalf("Stack %d has %v of %v", i, weight, admitted)
			}
		}
	})
}
