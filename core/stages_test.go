package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestSpecTraffic(t *testing.T) {
	type entries = []v1.DesiredTraffic
	entry := func(stack string, weight v1.Weight) v1.DesiredTraffic {
		return v1.DesiredTraffic{StackName: stack, Weight: weight}
	}
	for name, c := range map[string]struct {
		spec      entries
		second    traffic.Weight
		writeBack bool
		findings  string
	}{
		"shares":            {entries{entry("app-v1", 1), entry("app-v2", 3)}, 75, true, ""},
		"the last counts":   {entries{entry("app-v1", 9), entry("app-v2", 1), entry("app-v1", 1)}, 50, true, ""},
		"nothing":           {nil, 40, true, "app Warning WeightsKept"},
		"a negative weight": {entries{entry("app-v1", -1), entry("app-v2", 1)}, 40, false, "app Stalled InvalidWeights"},
		"an unknown Stack":  {entries{entry("gone", 1), entry("app-v2", 1)}, 100, false, "app Stalled UnknownStack"},
	} {
		app := fixtures.NewApp(fixtures.Version{Percent: 60, Pods: 1}, fixtures.Version{Percent: 40, Pods: 1})
		app.Set.Spec.Traffic = c.spec
		scope, o := app.Observe()
		got, found := desire(scope, o, false)
		fixtures.Expect(t, name, got.Next, fixtures.Percents(100-c.second, c.second))
		fixtures.Expect(t, name+": written back", got.WriteBack, c.writeBack)
		fixtures.Expect(t, name+": the findings", fixtures.Summary(found), c.findings)
	}
}

// app-v1 serves. The others are scaled down, and the newer ones have been idle for longer. app-v4 still has a pod.
func TestExcessStacks(t *testing.T) {
	for limit, want := range map[int32]string{3: "", 2: "", 1: "delete Stack app-v3", 0: "delete Stack app-v3"} {
		idle := fixtures.Version{}
		app := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 1}, idle, idle, fixtures.Version{Pods: 1})
		app.Set.Spec.StackLifecycle.Limit = &limit
		for i, s := range app.Stacks {
			s.Status.NoTrafficSince = fixtures.Ago(time.Duration(i) * time.Hour)
		}
		scope, o := app.Observe()
		weighted := new(desired.Weighted(fixtures.Percents(100, 0, 0, 0)))
		got := removeExcess(scope, o, weighted, sizing.PlanSizes(scope, o, weighted, sizing.Floors{}, nil))
		fixtures.Expect(t, fmt.Sprint("a limit of ", limit), fixtures.Summary(got), want)
	}
}

func TestOnlyAStoredStackIsPlanned(t *testing.T) {
	for _, result := range []change.Result{change.Applied, change.Refused, change.Unknown} {
		app := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 1})
		app.Set.Spec.StackTemplate.Spec.Version = "v2"
		first := Plan(app.Container(), fixtures.Now)
		fixtures.Expect(t, "the first plan is one preliminary write", first.Preliminary && len(first.Writes) == 1, true)

		next := first.Next([]change.Outcome{{Result: result, Object: first.Writes[0].Want}}, fixtures.Now)
		runsIt := slices.ContainsFunc(next.Writes, func(w change.Write) bool { return w.Key().Name == "app-v2" })
		fixtures.Expect(t, string(result)+": writes for the new Stack", runsIt, result == change.Applied)
		fixtures.Expect(t, string(result)+": preliminary", next.Preliminary, false)
		fixtures.Expect(t, string(result)+": a third plan", next.Next(nil, fixtures.Now), nil)
	}
}
