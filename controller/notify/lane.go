package notify

import (
	"cmp"
	"time"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// maxInFlight is how many tries one receiver gets at once.
	maxInFlight = 4
	// burst is how many messages may go out at once before a receiver's pace applies.
	burst = 3
	// The pause of a whole lane doubles from firstPause to lastPause, with each task that fails in an outage.
	firstPause = 50 * time.Millisecond
	lastPause  = 10 * time.Second
	// maxRetryAfter bounds what a receiver can ask for, so that one wrong header does not silence it for days.
	maxRetryAfter = time.Hour
)

// lane decides which of one receiver's tasks is tried when. It is given the time, and the pool's mutex guards it.
type lane struct {
	name string
	// receiver is nil once it has left the operator's file.
	receiver Receiver
	known    model.Receivers
	tasks    map[model.Owner]*task
	inFlight int
	timer    *time.Timer

	// lastTurns has the number of each namespace's latest turn, out of turns.
	lastTurns map[string]int
	turns     int

	// outage is the failures since the receiver last took or refused a message. It counts tasks and not tries,
	// so that one message on which a receiver chokes does not slow the others. outageNumber counts from 1.
	outage       failure
	outageNumber int
	// No try starts before any of these: the end of a Retry-After, the end of a pause, and the next of the pace.
	heldUntil, pausedUntil, pacedUntil time.Time
}

func newLane(name string) *lane {
	return &lane{name: name, tasks: map[model.Owner]*task{}, lastTurns: map[string]int{}}
}

// use changes the receiver, and ends every wait that the old one has caused.
func (l *lane) use(r Receiver) {
	l.receiver, l.known, l.heldUntil = r, nil, time.Time{}
	if r != nil {
		l.known = model.Receivers{l.name: r.Known()}
	}
	l.endOutage()
	for _, t := range l.tasks {
		t.dueAt, t.failure.count = t.queuedAt, 0
	}
}

func (l *lane) endOutage() {
	l.outage, l.pausedUntil = failure{}, time.Time{}
	l.outageNumber++
}

func (l *lane) stopTimer() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

// want replaces an owner's delivery, or withdraws it for nil. It reports whether that has changed anything.
func (l *lane) want(owner model.Owner, delivery *model.Delivery, now time.Time) bool {
	t := l.tasks[owner]
	switch {
	case delivery == nil && t == nil:
		return false
	case delivery == nil:
		t.delivery = nil
		l.sweep(t)
		return true
	case t == nil:
		t = &task{owner: owner}
		l.tasks[owner] = t
	case t.delivery != nil && t.delivery.ID == delivery.ID:
		t.delivery = delivery
		return false
	}
	if !t.open() {
		t.progress = progress{queuedAt: now, dueAt: now}
	}
	t.delivery = delivery
	return true
}

// sweep forgets a task that is neither wanted nor in flight.
func (l *lane) sweep(t *task) {
	if t.delivery == nil && !t.sending {
		delete(l.tasks, t.owner)
	}
	if len(l.tasks) == 0 {
		clear(l.lastTurns)
	}
}

// waits reports whether a task lacks only its time and its turn. The namespace is checked
// here too, as an edit of the file must bind before the StackSet has been planned again.
func (l *lane) waits(t *task) bool {
	return t.open() && !t.sending && l.known.Allows(l.name, t.owner.Namespace)
}

func (l *lane) opensAt() time.Time {
	return model.Later(l.heldUntil, model.Later(l.pausedUntil, l.pacedUntil))
}

// take starts a try for the namespace whose last turn is longest ago, and there
// for the task that has been due longest. It returns nil if none may start.
func (l *lane) take(now time.Time) *task {
	if l.inFlight >= maxInFlight || now.Before(l.opensAt()) {
		return nil
	}
	var next *task
	for _, t := range l.tasks {
		if l.waits(t) && !now.Before(t.dueAt) && (next == nil || l.goesBefore(t, next)) {
			next = t
		}
	}
	if next == nil {
		return nil
	}
	next.sending = true
	l.inFlight++
	l.turns++
	l.lastTurns[next.owner.Namespace] = l.turns
	pace := l.receiver.Pace()
	l.pacedUntil = model.Later(l.pacedUntil, now.Add(-(burst-1)*pace)).Add(pace)
	return next
}

func (l *lane) goesBefore(a, b *task) bool {
	turns := cmp.Compare(l.lastTurns[a.owner.Namespace], l.lastTurns[b.owner.Namespace])
	return cmp.Or(turns, a.dueAt.Compare(b.dueAt)) < 0
}

// finish books a try of a notification at a receiver, and reports whether it has ended the task's delivery.
func (l *lane) finish(t *task, tried Receiver, id model.NotificationID, result receiver.Result, now time.Time) bool {
	t.sending = false
	l.inFlight--
	defer l.sweep(t)
	if result.Accepted() || result.Final {
		l.endOutage()
		wanted := t.delivery != nil && t.delivery.ID == id
		if wanted {
			t.end(result)
		}
		return wanted
	}
	// The failure of a receiver that has been edited since says nothing of the new one.
	if tried == l.receiver {
		l.fail(t, result, now)
	}
	return false
}

func (l *lane) fail(t *task, result receiver.Result, now time.Time) {
	t.failure.note(result.Problem, now)
	t.failure.count++
	t.dueAt = now.Add(t.failure.backOff(firstRetry, lastRetry))

	l.outage.note(result.Problem, now)
	if t.outageNumber != l.outageNumber {
		t.outageNumber = l.outageNumber
		l.outage.count++
	}
	l.pausedUntil = now.Add(l.outage.backOff(firstPause, lastPause))
	l.heldUntil = model.Later(l.heldUntil, now.Add(min(result.RetryAfter, maxRetryAfter)))
}

// warn gives a receipt to each task that has failed for long enough, and reports whether any has one now.
func (l *lane) warn(now time.Time, changed func(model.Owner)) (failing bool) {
	for _, t := range l.tasks {
		if at, problem := t.nextWarning(l.outage); !at.IsZero() && !now.Before(at) {
			t.outcome, t.problem, t.warnedAt = model.DeliveryFailing, problem, now
			changed(t.owner)
		}
		failing = failing || t.open() && t.outcome == model.DeliveryFailing
	}
	return failing
}

// nextEvent returns when time alone next lets a try start or a warning fall due, or zero.
func (l *lane) nextEvent(now time.Time) (next time.Time) {
	consider := func(at time.Time) {
		if at.After(now) {
			next = model.Sooner(next, at)
		}
	}
	for _, t := range l.tasks {
		if l.waits(t) {
			consider(model.Later(t.dueAt, l.opensAt()))
		}
		at, _ := t.nextWarning(l.outage)
		consider(at)
	}
	return next
}
