package display

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func secondStep(phase v1.Phase, state view.StepState) *view.ReleaseSummary {
	return &view.ReleaseSummary{
		Phase: phase, Attempt: 4, Step: 2, Stable: "shop-v9", Candidate: "shop-v10", WaitingFor: "pods",
		Steps: []view.StepSummary{
			{Description: "one", State: view.StepPassed}, {Description: "two", State: state},
			{Description: "promotion", State: view.StepAhead},
		},
	}
}

func TestSteps(t *testing.T) {
	equal(t, steps(secondStep(v1.PhaseProgressing, view.StepCurrent), false), `
Release  Progressing  attempt 4, stable shop-v9, candidate shop-v10
  ✓ 1  one
  ▸ 2  two
       waiting for pods
  · 3  promotion
`)
	equal(t, steps(secondStep(v1.PhaseAborting, view.StepAborted), false), `
Release  Aborting  attempt 4, stable shop-v9, candidate shop-v10
  ✓ 1  one
  ✗ 2  two
  · 3  promotion
  waiting for pods
`)
}

func TestListWithARelease(t *testing.T) {
	releasing := switching
	releasing.Release = secondStep(v1.PhasePaused, view.StepCurrent)
	equal(t, List([]view.Summary{switching, releasing}, false, time.Unix(1030, 0)), `
NAME   VERSION   STACKS   TRAFFIC                        STATE     PHASE    STEP   AGE
shop   v10       3        v10=0%->30.5%,v9=100%->69.5%   Waiting   -        -      30s
shop   v10       3        v10=0%->30.5%,v9=100%->69.5%   Waiting   Paused   2/2    30s
`)
}

func TestWatchAndLosses(t *testing.T) {
	watched, unhealthy := viewtest.MidRelease(viewtest.Watching), viewtest.MidRelease(viewtest.Unhealthy)
	equal(t, steps(watched.Summary().Release, false), `
Release  Watching  attempt 2, stable app-b, candidate app-c
  ✓ 1  weight 25%, approval
  ✓ 2  weight 50%
  ✓ 3  promotion
  ▸ 4  watch 60m, analysis errors
       waiting for the watch to end at 1970-01-01T01:01:00Z
`)
	equal(t, steps(unhealthy.Summary().Release, false), `
Release  Progressing  attempt 2, stable app-b, candidate app-c
  ▸ 1  weight 25%, approval
       waiting for app-c to recover by 1970-01-01T00:11:00Z
  · 2  weight 50%
  · 3  promotion
  losses of health: 1, with 2 allowed
`)
	equal(t, History(watched.History()[2:]), `
ATTEMPT   VERSION   OUTCOME       STARTED   FINISHED   EXISTS   MESSAGE
0         c         Progressing   -         -          yes      it is watched until 1970-01-01T01:01:00Z
`)
	early := viewtest.MidRelease(viewtest.Watching, func(f *viewtest.Fixture) {
		f.Set.Status.Release.Phase, f.Set.Status.Release.Step = v1.PhaseProgressing, 2
	})
	equal(t, List([]view.Summary{watched.Summary(), early.Summary()}, false, time.Time{}), `
NAME   VERSION   STACKS   TRAFFIC   STATE     PHASE         STEP    AGE   NOTE
app    c         3        c=100%    Waiting   Watching      watch   0s    app-c is watched until 1970-01-01T01:01:00Z
app    c         3        c=100%    Waiting   Progressing   2/2     0s    -
`)
}
