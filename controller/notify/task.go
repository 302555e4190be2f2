package notify

import (
	"time"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// A task's back-off doubles from firstRetry to lastRetry.
	firstRetry = 250 * time.Millisecond
	lastRetry  = time.Minute
	// warnAfter is how long a delivery must have failed for its StackSet to be told.
	warnAfter = time.Minute
	// rewordAfter is how long a warning keeps its words, as each change of them is a write.
	rewordAfter = 5 * time.Minute
)

// task is what one owner has for one receiver. It has one try in flight at most, even while its
// delivery is replaced or withdrawn, which is what keeps the owner's notifications in order.
type task struct {
	owner model.Owner
	// delivery is nil if it was withdrawn while a try was in flight.
	delivery *model.Delivery
	sending  bool
	progress
}

// progress outlasts a delivery that is replaced before it has ended, so that an overflow resets no back-off or warning.
type progress struct {
	// queuedAt is when the task began to wait, and dueAt when it may next be tried.
	queuedAt, dueAt time.Time
	// failure is the task's own.
	failure failure
	// outageNumber is that of the lane's outage in which the task last failed, or 0.
	outageNumber int

	// These are the receipt, if outcome is set.
	outcome         model.DeliveryOutcome
	problem, thread string
	warnedAt        time.Time
}

// failure is an unbroken run of failed tries. It is zero if there is none.
type failure struct {
	since time.Time
	count int
	// problem is that of the latest try.
	problem string
}

func (f *failure) note(problem string, now time.Time) {
	if f.since.IsZero() {
		f.since = now
	}
	f.problem = problem
}

// backOff returns a wait that doubles with the count.
func (f *failure) backOff(first, last time.Duration) time.Duration {
	const enoughDoublings = 16
	return min(first<<min(f.count-1, enoughDoublings), last)
}

func (t *task) ended() bool {
	return t.outcome == model.Delivered || t.outcome == model.DeliveryRefused
}

func (t *task) open() bool { return t.delivery != nil && !t.ended() }

func (t *task) receipt() model.Receipt {
	return model.Receipt{
		ID: t.delivery.ID, Receiver: t.delivery.Receiver, Outcome: t.outcome, Thread: t.thread, Problem: t.problem,
	}
}

// end takes the result of a try that was accepted, or refused for good.
func (t *task) end(result receiver.Result) {
	t.progress = progress{outcome: model.Delivered, thread: result.Thread}
	if !result.Accepted() {
		t.progress = progress{outcome: model.DeliveryRefused, problem: result.Problem}
	}
}

// nextWarning returns when the receipt is due to tell of a problem, or zero if it has nothing new to tell.
// The lane's outage counts for a task too, which in a long line may wait for hours for a try of its own.
func (t *task) nextWarning(outage failure) (at time.Time, problem string) {
	cause := t.failure
	if !outage.since.IsZero() {
		cause.problem = outage.problem
		if since := model.Later(outage.since, t.queuedAt); cause.since.IsZero() || since.Before(cause.since) {
			cause.since = since
		}
	}
	switch {
	case !t.open() || cause.since.IsZero() || cause.problem == t.problem:
		return time.Time{}, ""
	case t.outcome == model.DeliveryFailing:
		return t.warnedAt.Add(rewordAfter), cause.problem
	}
	return cause.since.Add(warnAfter), cause.problem
}
