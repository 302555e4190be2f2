package steer

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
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
		wantError(t, err, failure.Refused, "use a number from 0 to 100")
	}
}

func TestShiftExactly(t *testing.T) {
	type to = []Assignment
	precision := func(decimals int32) func(*viewtest.Fixture) {
		return func(f *viewtest.Fixture) { f.Set.Spec.TrafficPrecision = decimals }
	}
	for name, test := range map[string]struct {
		from    view.Shares
		edit    func(*viewtest.Fixture)
		ask     to
		want    view.Shares
		refusal string
	}{
		"the others keep their proportions": {
			from: view.Shares{60, 30, 10}, ask: to{{"app-c", 40}}, want: view.Shares{40, 20, 40},
		},
		"weights are relative": {
			from: view.Shares{6, 3, 1}, ask: to{{"app-c", 40}}, want: view.Shares{40, 20, 40},
		},
		"all to one": {
			from: view.Shares{60, 30, 10}, ask: to{{"app-b", 100}}, want: view.Shares{0, 100, 0},
		},
		"none to one": {
			from: view.Shares{60, 20, 20}, ask: to{{"app-c", 0}}, want: view.Shares{75, 25, 0},
		},
		"the rest is rounded": {
			from: view.Shares{60, 30, 10}, ask: to{{"app-c", 50}}, want: view.Shares{33, 17, 50},
		},
		"to the precision": {
			from: view.Shares{60, 30, 10}, edit: precision(2), ask: to{{"app-c", 50}}, want: view.Shares{33.33, 16.67, 50},
		},
		"a fine weight": {
			from: view.Shares{100, 0, 0}, edit: precision(1), ask: to{{"app-b", 0.1}}, want: view.Shares{99.9, 0.1, 0},
		},
		"several take all": {
			from: view.Shares{100, 0, 0}, ask: to{{"app-b", 29}, {"app-c", 71}}, want: view.Shares{0, 29, 71},
		},
		"several leave a rest": {
			from: view.Shares{100, 0, 0}, ask: to{{"app-b", 10}, {"app-c", 5}}, want: view.Shares{85, 10, 5},
		},
		"an empty spec starts from what serves": {
			from: view.Shares{100, 0, 0}, edit: func(f *viewtest.Fixture) { f.Set.Spec.Traffic = nil },
			ask: to{{"app-b", 10}}, want: view.Shares{90, 10, 0},
		},
		"so does a void one": {
			from: view.Shares{100, 0, 0}, edit: func(f *viewtest.Fixture) { f.Ask("app-c", -1) }, ask: to{{"app-b", 10}},
			want: view.Shares{90, 10, 0},
		},
		"the last entry counts": {
			from: view.Shares{50, 50, 0}, edit: func(f *viewtest.Fixture) { f.Ask("app-a", 0) }, ask: to{{"app-c", 10}},
			want: view.Shares{0, 90, 10},
		},
		"a version whose Stack is due": {
			from: view.Shares{100, 0, 0}, edit: func(f *viewtest.Fixture) { f.Set.Spec.StackTemplate.Spec.Version = "d" },
			ask: to{{"app-d", 10}}, want: view.Shares{90, 0, 0, 10},
		},
		"a version whose Stack was deleted": {
			from: view.Shares{100, 0, 0}, edit: func(f *viewtest.Fixture) { f.Stacks = f.Stacks[:2] },
			ask: to{{"app-c", 10}}, refusal: "use one of app-a, app-b",
		},
		"lowering the only one": {
			from: view.Shares{100, 0, 0}, ask: to{{"app-a", 70}}, refusal: "the remaining 30% has nowhere to go",
		},
		"too much": {
			from: view.Shares{100, 0, 0}, ask: to{{"app-a", 70}, {"app-b", 40}}, refusal: "add up to 110",
		},
		"twice": {from: view.Shares{100, 0, 0}, ask: to{{"app-b", 7}, {"app-b", 4}}, refusal: "name it once"},
		"too fine": {
			from: view.Shares{100, 0, 0}, ask: to{{"app-b", 0.5}}, refusal: "set spec.trafficPrecision to 1",
		},
		"finer than any": {
			from: view.Shares{100, 0, 0}, edit: precision(2), ask: to{{"app-b", 0.001}}, refusal: "more than 2 decimals",
		},
		"unrouted": {
			from: view.Shares{0, 0, 0}, edit: func(f *viewtest.Fixture) { f.Set.Spec.Ingress = nil },
			ask: to{{"app-b", 100}}, refusal: "give it spec.ingress",
		},
		"leaving": {
			from: view.Shares{100, 0, 0},
			edit: func(f *viewtest.Fixture) { f.Stacks[1].DeletionTimestamp = &metav1.Time{} }, ask: to{{"app-b", 1}},
			refusal: "being deleted",
		},
		"foreign": {
			from: view.Shares{100, 0, 0}, edit: func(f *viewtest.Fixture) { f.Stacks[1].OwnerReferences = nil },
			ask: to{{"app-b", 1}}, refusal: "not owned",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := ShiftExactly(viewtest.New(test.from, test.from).App(test.edit), test.ask)
			if test.refusal != "" {
				wantError(t, err, failure.Refused, test.refusal)
			} else if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %v, %v, want %v", got, err, test.want)
			}
		})
	}
}

func TestRoundingNeverTouchesTheNamedStack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Map(rapid.IntRange(1, 10000), func(n int) v1.Weight { return v1.Weight(n) / 7 })
		from := view.Shares(rapid.SliceOfN(amount, 3, 3).Draw(t, "from"))
		precision := traffic.Precision(rapid.Int32Range(0, 2).Draw(t, "precision"))
		want := precision.Unit() * traffic.Weight(rapid.Int32Range(0, int32(traffic.Total/precision.Unit())).Draw(t, "steps"))
		a := viewtest.New(from, from).App(func(f *viewtest.Fixture) { f.Set.Spec.TrafficPrecision = int32(precision) })

		shares, err := ShiftExactly(a, []Assignment{{"app-b", want.AsPercent()}})
		if err != nil {
			t.Fatal(err)
		}
		a.Set.Spec.Traffic, _ = Entries(a, shares)
		if shares[1] != want.AsPercent() || a.Desired()[1] != want || !near(shares.Sum(), 100) {
			t.Fatalf("asked for %v, got %v, which the controller reads as %v", want, shares, a.Desired())
		}
		if _, changed := Entries(a, shares); changed {
			t.Fatalf("%v would be written twice", shares)
		}
	})
}

func TestEntriesReplaceAStray(t *testing.T) {
	a := viewtest.New(
		view.Shares{100, 0, 0}, view.Shares{100, 0, 0},
	).App(func(f *viewtest.Fixture) { f.Ask("app-typo", 5) })
	if entries, changed := Entries(a, a.Asked()); !changed || !slices.Equal(
		entries, []v1.DesiredTraffic{{StackName: "app-a", Weight: 100}},
	) {
		t.Errorf("got %v, changed %v", entries, changed)
	}
}

func TestOverride(t *testing.T) {
	overridden := func(f *viewtest.Fixture) { f.Set.Status.Release.Overridden = true }
	for name, test := range map[string]struct {
		assignment Assignment
		edits      edits
		want       string
	}{
		"starts from the actual weights": {Assignment{"app-a", 20}, nil, "[{app-a 20} {app-b 60} {app-c 20}] true"},
		"differs from what is recorded":  {Assignment{"app-b", 100}, nil, "[{app-b 100} {app-a 0}] true"},
		"is in force already":            {Assignment{"app-b", 100}, edits{overridden}, "[{app-b 100}] false"},
	} {
		a := viewtest.MidRelease(test.edits...)
		shares, err := ShiftExactly(a, []Assignment{test.assignment})
		if got := fmt.Sprint(Entries(a, shares)); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v, want %s", name, got, err, test.want)
		}
	}
	_, err := Shift(viewtest.MidRelease(viewtest.Unseen), []Assignment{{"app-b", 100}})
	wantError(t, err, failure.Declined, "no controller has acted")
}

func TestTheWeightOfArmsReturnsToStable(t *testing.T) {
	a := viewtest.MidRelease(viewtest.WithArm)
	if shares, err := ShiftExactly(a, []Assignment{{"app-a", 20}}); err != nil || fmt.Sprint(shares) != "[20 60 20]" {
		t.Errorf("the override is %v, %v", shares, err)
	}
	if got := fmt.Sprint(NewHandback(a).Traffic); got != "[{app-b 75} {app-c 25}]" {
		t.Errorf("the handback is %s", got)
	}
}
