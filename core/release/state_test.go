package release_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var states = []release.State{
	release.Idle, release.Stepping, release.Promoting, release.Watching, release.RollingBack, release.Settling,
	release.Aborting,
}

func TestStateOf(t *testing.T) {
	type status = v1.ReleaseStatus
	plan := twoSteps()
	for name, c := range map[string]struct {
		status *status
		want   release.State
	}{
		"no status":               {nil, release.Idle},
		"no plan":                 {&status{Phase: v1.PhaseAborting, Step: 1}, release.Idle},
		"the first step":          {&status{Plan: plan, Step: 1}, release.Stepping},
		"paused at the last":      {&status{Plan: plan, Step: 2, Phase: v1.PhasePaused}, release.Stepping},
		"past the steps":          {&status{Plan: plan, Step: 3}, release.Promoting},
		"paused past the steps":   {&status{Plan: plan, Step: 3, Phase: v1.PhasePaused}, release.Promoting},
		"after the promotion":     {&status{Plan: &v1.Release{Watch: &v1.Watch{}}, Step: 2}, release.Watching},
		"a rollback":              {&status{Plan: &v1.Release{}, Step: 1, Rollback: true}, release.RollingBack},
		"a rollback that is done": {&status{Plan: plan, Step: 3, Rollback: true, Phase: v1.PhaseSettling}, release.Settling},
		"aborted at a step":       {&status{Plan: plan, Step: 1, Phase: v1.PhaseAborting}, release.Aborting},
	} {
		fixtures.Expect(t, name, release.StateOf(c.status), c.want)
	}
}

// pair is one arrow's start and label.
type pair struct {
	from release.State
	on   release.Trigger
}

func TestTransitionsAreDeterministic(t *testing.T) {
	seen := map[pair]bool{}
	for _, transition := range release.Transitions() {
		for _, from := range transition.From {
			if seen[pair{from, transition.On}] {
				t.Errorf("%s has two rows for %q", from, transition.On)
			}
			seen[pair{from, transition.On}] = true
		}
	}
}

// reachable returns the states to which one or more transitions lead from a state.
func reachable(from release.State) map[release.State]bool {
	reached := map[release.State]bool{}
	for queue := []release.State{from}; len(queue) > 0; queue = queue[1:] {
		for _, transition := range release.Transitions() {
			if slices.Contains(transition.From, queue[0]) && !reached[transition.To] {
				reached[transition.To] = true
				queue = append(queue, transition.To)
			}
		}
	}
	return reached
}

func TestEveryStateIsReachedFromIdleAndLeadsBack(t *testing.T) {
	fromIdle := slices.Sorted(maps.Keys(reachable(release.Idle)))
	fixtures.Expect(t, "the states after Idle", fromIdle, slices.Sorted(slices.Values(states)))
	for _, state := range states {
		fixtures.Expect(t, string(state)+" leads to Idle", reachable(state)[release.Idle], true)
	}
}
