package release_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRetreat(t *testing.T) {
	lost := func(a *app) {
		a.Set.Status.Release.Health = &v1.HealthStatus{Lost: []v1.Loss{{Stack: "app-v3", Since: *fixtures.Ago(0)}}}
	}
	forced := func(a *app) { a.Set.Status.Release.Forced = true }
	noService := func(a *app) { a.Stacks[stable].Service = nil }
	for name, c := range map[string]struct {
		state release.State
		cause cause
		// giver and refuge are the ready pods, of four, of the candidate with 90% and of the stable Stack.
		giver, refuge int32
		want          traffic.Weight
		admission     desired.Admission
	}{
		"an abort to a whole Stack":       {release.Aborting, together(), 4, 4, 100, desired.WhenReady},
		"an abort to a healthy one":       {release.Aborting, together(), 4, 2, 100, desired.AsRefuge},
		"an abort to an unhealthy one":    {release.Aborting, together(), 4, 1, 25, desired.AsRefuge},
		"an abort from a dead Stack":      {release.Aborting, together(), 0, 1, 100, desired.AsRefuge},
		"an abort to a dead one":          {release.Aborting, together(), 0, 0, 10, desired.WhenReady},
		"an abort to one with no Service": {release.Aborting, noService, 0, 4, 10, desired.WhenReady},
		"a forced abort":                  {release.Aborting, forced, 4, 0, 100, desired.ByForce},
		"a withdrawal to a whole Stack":   {release.Stepping, lost, 1, 4, 100, desired.WhenReady},
		"a withdrawal to a short one":     {release.Stepping, lost, 1, 3, 75, desired.AsRefuge},
		"a withdrawal from a dead Stack":  {release.Stepping, lost, 0, 1, 100, desired.AsRefuge},
		"a step down is no retreat":       {release.Stepping, together(), 4, 3, 10, desired.WhenReady},
	} {
		a := recordedIn(c.state)
		together(routed(90), ready(candidate, c.giver), ready(stable, c.refuge), c.cause)(a)
		scope, o := a.Observe()
		got := release.Desire(scope.Builder(), o, nil)
		fixtures.Expect(t, name, got.Next, fixtures.Percents(0, c.want, 100-c.want, 0))
		fixtures.Expect(t, name+": the admission", got.Stacks[stable].Admission, c.admission)
	}
}

func TestARollbackWhoseTargetIsGoneLeavesTheTrafficWithTheStableStack(t *testing.T) {
	a := recordedIn(release.RollingBack)
	a.Set.Status.Release.Health = &v1.HealthStatus{Lost: []v1.Loss{{Stack: "app-v3"}}}
	deleted(candidate)(a)
	scope, o := a.Observe()
	fixtures.Expect(t, "the next weights", release.Desire(scope.Builder(), o, nil).Next, fixtures.Percents(0, 100, 0))
}
