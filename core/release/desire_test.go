package release_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestDesire(t *testing.T) {
	sized := func(mode desired.Mode, replicas int32) desired.Size {
		return desired.Size{Mode: mode, Replicas: replicas}
	}
	kept := func(mode desired.Mode, replicas int32) desired.Size {
		return desired.Size{Mode: mode, Replicas: replicas, NoShrink: true}
	}
	hold := func(a *app) { a.Set.Status.Release.Plan.Autoscaling = v1.AutoscalingHold }
	surge := func(a *app) {
		a.Set.Status.Release.Plan.MaxSurge = new(intstr.FromInt32(1))
		routed(0)(a)
		a.Stacks[earlier].Run(0, 0)
		a.Stacks[candidate].Run(1, 1)
		a.Stacks[unreleased].Run(0, 0)
	}
	nothing, base := together(), sized(desired.AtLeast, 4)
	for name, c := range map[string]struct {
		state release.State
		cause cause
		// final and next are the candidate's percents. The stable Stack has the rest.
		final, next       traffic.Weight
		stable, candidate desired.Size
	}{
		"idle":                 {release.Idle, nothing, 0, 0, desired.Size{}, desired.Size{}},
		"a step":               {release.Stepping, nothing, 10, 10, base, sized(desired.Instead, 1)},
		"the second step":      {release.Stepping, atLastStep, 50, 50, base, sized(desired.Instead, 2)},
		"an unready candidate": {release.Stepping, ready(candidate, 0), 10, 5, base, sized(desired.Instead, 1)},
		"an unready stable":    {release.Stepping, ready(stable, 0), 10, 10, base, sized(desired.Instead, 1)},
		"a step down":          {release.Stepping, routed(50), 10, 10, base, kept(desired.Instead, 1)},
		"held autoscalers":     {release.Stepping, hold, 10, 10, sized(desired.Hold, 4), sized(desired.Hold, 1)},
		"weights by hand":      {release.Stepping, overridden, 75, 75, base, sized(desired.Instead, 3)},
		"promoting":            {release.Promoting, nothing, 100, 100, base, kept(desired.Instead, 4)},
		"a round of maxSurge":  {release.Promoting, surge, 100, 25, sized(desired.Hold, 4), sized(desired.Hold, 1)},
		"watching":             {release.Watching, hold, 100, 100, sized(desired.Hold, 4), kept(desired.AtLeast, 4)},
		"rolling back":         {release.RollingBack, nothing, 100, 100, base, kept(desired.AtLeast, 4)},
		"settling":             {release.Settling, nothing, 100, 100, base, kept(desired.Instead, 4)},
		"aborting":             {release.Aborting, nothing, 0, 0, base, sized(desired.Retire, 0)},
		"no way back for now":  {release.Aborting, ready(stable, 0), 0, 5, base, sized(desired.Retire, 0)},
		"the traffic has gone": {release.Aborting, routed(0), 0, 0, base, sized(desired.Retire, 0)},
	} {
		a := recordedIn(c.state)
		c.cause(a)
		scope, o := a.Observe()
		got := release.Desire(scope.Builder(), o, fixtures.Percents(0, 25, 75, 0))
		fixtures.Expect(t, name+": the final weight", got.Stacks[candidate].Weight, c.final*traffic.Percent)
		fixtures.Expect(t, name+": the next weights", got.Next, fixtures.Percents(0, 100-c.next, c.next, 0))
		fixtures.Expect(t, name+": the stable Stack's size", got.Stacks[stable].Size, c.stable)
		fixtures.Expect(t, name+": the candidate's size", got.Stacks[candidate].Size, c.candidate)
	}
}

func TestNoTrafficMovesOnAStatusThatFailedToBeReplaced(t *testing.T) {
	a := recordedIn(release.Promoting)
	scope, o := a.Observe()
	scope.Failed = []model.Key{model.KeyOf(a.Set)}
	fixtures.Expect(t, "the next weights", release.Desire(scope.Builder(), o, nil).Next, fixtures.Percents(0, 95, 5, 0))
}

func TestNoCandidateGrowsOnAStatusThatFailedToBeReplaced(t *testing.T) {
	a := recordedIn(release.Promoting)
	a.Stacks[candidate].Run(1, 1)
	scope, o := a.Observe()
	scope.Failed = []model.Key{model.KeyOf(a.Set)}
	size := release.Desire(scope.Builder(), o, nil).Stacks[candidate].Size
	fixtures.Expect(t, "the candidate's size", size, desired.Size{Mode: desired.Hold, Replicas: 1})
}
