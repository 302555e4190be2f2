package display

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func secondStep(phase v1.Phase, state app.StepState) *app.ReleaseSummary {
	return &app.ReleaseSummary{
		Phase: phase, Attempt: 4, Step: 2, Stable: "shop-v9", Candidate: "shop-v10", WaitingFor: "pods",
		Steps: []app.StepSummary{{Description: "one", State: app.StepPassed}, {Description: "two", State: state}, {Description: "promotion", State: app.StepAhead}},
	}
}

func TestSteps(t *testing.T) {
	equal(t, steps(secondStep(v1.PhaseProgressing, app.StepCurrent), false), `
Release  Progressing  attempt 4, stable shop-v9, candidate shop-v10
  ✓ 1  one
  ▸ 2  two
       waiting for pods
  · 3  promotion
`)
	equal(t, steps(secondStep(v1.PhaseAborting, app.StepAborted), false), `
Release  Aborting  attempt 4, stable shop-v9, candidate shop-v10
  ✓ 1  one
  ✗ 2  two
  · 3  promotion
  waiting for pods
`)
}

func TestListWithARelease(t *testing.T) {
	releasing := switching
	releasing.Release = secondStep(v1.PhasePaused, app.StepCurrent)
	equal(t, List([]app.Summary{switching, releasing}, false, time.Unix(1030, 0)), `
NAME   VERSION   STACKS   TRAFFIC                        STATE     PHASE    STEP   AGE
shop   v10       3        v10=0%->30.5%,v9=100%->69.5%   Waiting   -        -      30s
shop   v10       3        v10=0%->30.5%,v9=100%->69.5%   Waiting   Paused   2/2    30s
`)
}
