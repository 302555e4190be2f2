package measure

import (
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
}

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
