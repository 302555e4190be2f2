package measure

import (
	"cmp"
	"context"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// account is what the pool holds for one owner.
type account struct {
	owner model.Owner
	tasks map[model.MeasurementID]*task
	// running includes cancelled tasks that have not returned yet.
	running int
	// unseen means that a reading has arrived since the readings were last taken.
	unseen bool
}

// task is one measurement. It waits for its timer, then for its turn, runs, and ends with a reading.
type task struct {
	account *account
	request model.MeasurementRequest
	timer   *time.Timer
	// cancel is set once the task has started, and its request no longer changes.
	cancel  context.CancelFunc
	reading *model.Reading
	// lane is set once the task is due.
	lane *lane
	// suspect means that the endpoint's last measurement had timed out when this one started.
	suspect bool
	// throttledSince is when the endpoint first put the measurement off, and retryAt until when it last did.
	throttledSince, retryAt time.Time
}

// maxThrottling is for how long an endpoint may put one measurement off before that counts as an error.
const maxThrottling = 5 * time.Minute

// retryFor returns the task that takes the measurement again when a reading asks for it, or nil if the reading stands.
func (t *task) retryFor(reading *model.Reading) *task {
	now := time.Now()
	retry := &task{
		account: t.account, request: t.request,
		throttledSince: cmp.Or(t.throttledSince, now), retryAt: now.Add(reading.RetryAfter),
	}
	if reading.RetryAfter <= 0 || retry.retryAt.Sub(retry.throttledSince) > maxThrottling {
		return nil
	}
	return retry
}

func (t *task) throttled() bool { return !t.retryAt.IsZero() }

func (t *task) due() bool { return t.lane != nil }

func (t *task) started() bool { return t.cancel != nil }

// wanted is false for a task that was dropped, which its timer or its measurement may learn too late.
func (t *task) wanted() bool { return t.account.tasks[t.request.ID] == t }

// keepsPlaceFor reports whether a task that has not started can take on
// a newer form of its request, and still keep its timer or its place in line.
func (t *task) keepsPlaceFor(newer *model.MeasurementRequest) bool {
	stillDue := t.due() && !newer.NotBefore.After(time.Now())
	sameTime := t.request.NotBefore.Equal(newer.NotBefore)
	return t.request.Endpoint == newer.Endpoint && (stillDue || sameTime)
}
