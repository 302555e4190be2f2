package app

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestParseWeight(t *testing.T) {
	for text, want := range map[string]v1.Weight{"0": 0, "100": 100, "12.5": 12.5, "30%": 30} {
		if got, err := ParseWeight(text); got != want || err != nil {
			t.Errorf("%q reads as %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "NaN", "Inf", "-1", "100.01", "1e999", "half", "1,5"} {
		_, err := ParseWeight(text)
		wantError(t, err, Refused, "use a number from 0 to 100")
	}
}

func TestShiftExactly(t *testing.T) {
	type to = []Assignment
	precision := func(decimals int32) func(*fixture) {
		return func(f *fixture) { f.set.Spec.TrafficPrecision = decimals }
	}
	for name, test := range map[string]struct {
		from    Shares
		edit    func(*fixture)
		ask     to
		want    Shares
		refusal string
	}{
		"the others keep their proportions": {from: Shares{60, 30, 10}, ask: to{{"app-c", 40}}, want: Shares{40, 20, 40}},
		"weights are relative":              {from: Shares{6, 3, 1}, ask: to{{"app-c", 40}}, want: Shares{40, 20, 40}},
		"all to one":                        {from: Shares{60, 30, 10}, ask: to{{"app-b", 100}}, want: Shares{0, 100, 0}},
		"none to one":                       {from: Shares{60, 20, 20}, ask: to{{"app-c", 0}}, want: Shares{75, 25, 0}},
		"the rest is rounded":               {from: Shares{60, 30, 10}, ask: to{{"app-c", 50}}, want: Shares{33, 17, 50}},
		"to the precision":                  {from: Shares{60, 30, 10}, edit: precision(2), ask: to{{"app-c", 50}}, want: Shares{33.33, 16.67, 50}},
		"a fine weight":                     {from: Shares{100, 0, 0}, edit: precision(1), ask: to{{"app-b", 0.1}}, want: Shares{99.9, 0.1, 0}},
		"several take all":                  {from: Shares{100, 0, 0}, ask: to{{"app-b", 29}, {"app-c", 71}}, want: Shares{0, 29, 71}},
		"several leave a rest":              {from: Shares{100, 0, 0}, ask: to{{"app-b", 10}, {"app-c", 5}}, want: Shares{85, 10, 5}},
		"an empty spec starts from what serves": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.set.Spec.Traffic = nil }, ask: to{{"app-b", 10}}, want: Shares{90, 10, 0},
		},
		"so does a void one": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.ask("app-c", -1) }, ask: to{{"app-b", 10}}, want: Shares{90, 10, 0},
		},
		"the last entry counts": {
			from: Shares{50, 50, 0}, edit: func(f *fixture) { f.ask("app-a", 0) }, ask: to{{"app-c", 10}}, want: Shares{0, 90, 10},
		},
		"a version whose Stack is due": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.set.Spec.StackTemplate.Spec.Version = "d" }, ask: to{{"app-d", 10}}, want: Shares{90, 0, 0, 10},
		},
		"a version whose Stack was deleted": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.stacks = f.stacks[:2] }, ask: to{{"app-c", 10}}, refusal: "use one of app-a, app-b",
		},
		"lowering the only one": {from: Shares{100, 0, 0}, ask: to{{"app-a", 70}}, refusal: "the remaining 30% has nowhere to go"},
		"too much":              {from: Shares{100, 0, 0}, ask: to{{"app-a", 70}, {"app-b", 40}}, refusal: "add up to 110"},
		"twice":                 {from: Shares{100, 0, 0}, ask: to{{"app-b", 7}, {"app-b", 4}}, refusal: "name it once"},
		"too fine":              {from: Shares{100, 0, 0}, ask: to{{"app-b", 0.5}}, refusal: "set spec.trafficPrecision to 1"},
		"finer than any":        {from: Shares{100, 0, 0}, edit: precision(2), ask: to{{"app-b", 0.001}}, refusal: "more than 2 decimals"},
		"unrouted": {
			from: Shares{0, 0, 0}, edit: func(f *fixture) { f.set.Spec.Ingress = nil }, ask: to{{"app-b", 100}}, refusal: "give it spec.ingress",
		},
		"leaving": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.stacks[1].DeletionTimestamp = &metav1.Time{} }, ask: to{{"app-b", 1}}, refusal: "being deleted",
		},
		"foreign": {
			from: Shares{100, 0, 0}, edit: func(f *fixture) { f.stacks[1].OwnerReferences = nil }, ask: to{{"app-b", 1}}, refusal: "not owned",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := newFixture(test.from, test.from).app(test.edit).ShiftExactly(test.ask)
			if test.refusal != "" {
				wantError(t, err, Refused, test.refusal)
			} else if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %v, %v, want %v", got, err, test.want)
			}
		})
	}
}

func TestRoundingNeverTouchesTheNamedStack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Map(rapid.IntRange(1, 10000), func(n int) v1.Weight { return v1.Weight(n) / 7 })
		from := Shares(rapid.SliceOfN(amount, 3, 3).Draw(t, "from"))
		precision := traffic.Precision(rapid.Int32Range(0, 2).Draw(t, "precision"))
		want := precision.Unit() * traffic.Weight(rapid.Int32Range(0, int32(traffic.Total/precision.Unit())).Draw(t, "steps"))
		a := newFixture(from, from).app(func(f *fixture) { f.set.Spec.TrafficPrecision = int32(precision) })

		shares, err := a.ShiftExactly([]Assignment{{"app-b", want.AsPercent()}})
		if err != nil {
			t.Fatal(err)
		}
		a.Set.Spec.Traffic, _ = a.Entries(shares)
		if shares[1] != want.AsPercent() || a.Desired()[1] != want || !near(shares.sum(), 100) {
			t.Fatalf("asked for %v, got %v, which the controller reads as %v", want, shares, a.Desired())
		}
		if _, changed := a.Entries(shares); changed {
			t.Fatalf("%v would be written twice", shares)
		}
	})
}

func TestEntriesReplaceAStray(t *testing.T) {
	a := newFixture(Shares{100, 0, 0}, Shares{100, 0, 0}).app(func(f *fixture) { f.ask("app-typo", 5) })
	if entries, changed := a.Entries(a.Asked()); !changed || !slices.Equal(entries, []v1.DesiredTraffic{{StackName: "app-a", Weight: 100}}) {
		t.Errorf("got %v, changed %v", entries, changed)
	}
}
