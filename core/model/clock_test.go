package model_test

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestClockRemembersTheEarliestDeadlineToCome(t *testing.T) {
	now := fixtures.Now
	clock := model.NewClock(now)
	fixtures.Expect(t, "the present has passed", clock.Passed(now), true)
	fixtures.Expect(t, "the deadline after those", clock.NextDeadline(), time.Time{})
	for _, ahead := range []time.Duration{2 * time.Minute, time.Minute, 3 * time.Minute} {
		fixtures.Expect(t, "the future has passed", clock.Passed(now.Add(ahead)), false)
	}
	fixtures.Expect(t, "the next deadline", clock.NextDeadline(), now.Add(time.Minute))
	fixtures.Expect(t, "a stored time", model.NewClock(now.Add(999*time.Millisecond)).Stored().Time, now)
}
