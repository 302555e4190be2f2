package display

import (
	"testing"
	"time"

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
