package sizing_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type version = fixtures.Version

// The drain time is 10s and the TTL 300s. A stored time may stand for the end of its second.
func TestTeardown(t *testing.T) {
	const s = time.Second
	idle := fixtures.Ago
	retired, inUse, down := desired.Retired(), needs{InUse: true}, needs{ScaledDown: true}
	retired.Size = desired.Size{}
	for name, c := range map[string]struct {
		idleSince, routeChanged *metav1.Time
		desired                 desired.Stack
		admitted                traffic.Weights
		empty, unreadable       bool
		want                    needs
		recheckIn               time.Duration
	}{
		"not yet seen idle":       {want: inUse},
		"draining":                {idleSince: idle(10 * s), want: inUse, recheckIn: s},
		"drained":                 {idleSince: idle(11 * s), recheckIn: 289 * s},
		"just within the TTL":     {idleSince: idle(299 * s), recheckIn: s},
		"past the TTL":            {idleSince: idle(300 * s), want: down},
		"no TTL, but draining":    {idleSince: idle(4 * s), desired: retired, want: inUse, recheckIn: 7 * s},
		"no TTL, and drained":     {idleSince: idle(11 * s), desired: retired, want: down},
		"no pods to drain":        {idleSince: idle(0), desired: retired, empty: true, want: down},
		"a route changed lately":  {idleSince: idle(time.Hour), routeChanged: idle(3 * s), want: inUse, recheckIn: 7 * s},
		"a route may yet change":  {idleSince: idle(time.Hour), unreadable: true},
		"reserved":                {idleSince: idle(time.Hour), desired: desired.Stack{Reserved: true}},
		"to have traffic":         {idleSince: idle(time.Hour), desired: desired.Stack{Weight: 1}},
		"admitted to have it now": {idleSince: idle(time.Hour), admitted: fixtures.Percents(50, 50), want: inUse},
	} {
		app := fixtures.NewApp(version{Percent: 100, Pods: 3}, version{Pods: 3})
		app.Stacks[1].Status.NoTrafficSince = c.idleSince
		if c.empty {
			app.Stacks[1].Run(0, 0)
		}
		if c.unreadable {
			app.Unsettled = []model.Key{{Kind: "Ingress", Namespace: app.Set.Namespace, Name: "app"}}
		}
		scope, o := app.Observe()
		if c.routeChanged != nil {
			o.Routes.Shares[1].ChangedAt = c.routeChanged.Time
		}
		want := &desired.State{Stacks: []desired.Stack{{}, c.desired}}
		got := sizing.PlanSizes(scope, o, want, sizing.Floors{}, c.admitted).Stacks
		fixtures.Expect(t, name+": the serving Stack", got[0].Needs, inUse)
		fixtures.Expect(t, name, got[1].Needs, c.want)
		fixtures.Expect(t, name+": the next deadline", max(scope.Clock.NextDeadline().Sub(fixtures.Now), 0), c.recheckIn)
	}
}

func TestSizesTellOfTheirLimits(t *testing.T) {
	app := fixtures.NewApp(version{Percent: 100, Pods: 3}, version{Pods: 3})
	app.Stacks[0].Spec.Replicas = new(int32(0))
	app.Stacks[1].Spec.Autoscaler = threeToTen()
	scope, o := app.Observe()
	want := &desired.State{Stacks: []desired.Stack{{}, {Size: asked(desired.Instead, 11)}}}
	got := fixtures.Summary(sizing.PlanSizes(scope, o, want, sizing.Floors{}, nil).Changes)
	fixtures.Expect(t, "the findings", got, "app-v1 Stalled SizeLimited; app-v2 Warning SizeLimited")
}

// Twenty pods carry all traffic, so each carries 5%.
func TestFloors(t *testing.T) {
	type floor = v1.PrescalingStatus
	of := func(replicas int32, percent v1.Weight, age time.Duration) floor {
		return floor{Active: true, Replicas: replicas, DesiredTrafficWeight: percent, LastTrafficIncrease: fixtures.Ago(age)}
	}
	for name, c := range map[string]struct {
		percent        traffic.Weight
		recorded, want floor
		autoscaler     *v1.Autoscaler
		size           desired.Size
		findings       string
	}{
		"no gain":                  {},
		"in proportion":            {percent: 25, want: of(5, 25, 0)},
		"rounded up":               {percent: 26, want: of(6, 26, 0)},
		"kept for the same weight": {percent: 25, recorded: of(7, 25, time.Second), want: of(7, 25, time.Second)},
		"renewed while waiting":    {percent: 25, recorded: of(7, 25, 10*time.Second), want: of(7, 25, 0)},
		"raised for more weight":   {percent: 50, recorded: of(5, 25, time.Second), want: of(10, 50, 0)},
		"kept after the gain":      {recorded: of(5, 25, 9*time.Minute), want: of(5, 25, 9*time.Minute)},
		"reset after ten minutes":  {recorded: of(5, 25, 10*time.Minute)},
		"not under a desired size": {percent: 25, size: asked(desired.Hold, 1)},
		"at the maximum":           {percent: 50, autoscaler: threeToTen(), want: of(10, 50, 0)},
		"cut to the maximum": {
			percent: 75, autoscaler: threeToTen(), want: of(10, 75, 0), findings: "app-v2 Warning SizeLimited",
		},
	} {
		app := fixtures.NewApp(version{Percent: 100, Pods: 20}, version{Pods: 1})
		app.Stacks[1].Status.Prescaling = c.recorded
		app.Stacks[1].Spec.Autoscaler = c.autoscaler
		want := desired.Weighted(fixtures.Percents(100-c.percent, c.percent))
		want.Stacks[1].Size = c.size
		scope, o := app.Observe()
		fixtures.Expect(t, name+": without prescaling", sizing.PlanFloors(scope, o, &want).Status(1), floor{})

		app.Set.Annotations = map[string]string{v1.AnnotationPrescale: "yes"}
		scope, o = app.Observe()
		got := sizing.PlanFloors(scope, o, &want)
		fixtures.Expect(t, name, got.Status(1), c.want)
		fixtures.Expect(t, name+": the loser's floor", got.Of(0), 0)
		fixtures.Expect(t, name+": the findings", fixtures.Summary(got.Changes), c.findings)
	}
}
